package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/internal/excerpt"
)

// Kind is what a reply is expected to list.
type Kind string

// The kinds, named as their lists are in JSON.
const (
	Jobs         Kind = "jobs"
	Nodes        Kind = "nodes"
	Partitions   Kind = "partitions"
	Reservations Kind = "reservations"
	Pings        Kind = "pings"
	Associations Kind = "associations"
	QOSes        Kind = "qos"
)

// sources says where each kind comes from, for errors.
var sources = map[Kind]string{
	Jobs:         `"squeue --json", "sacct --json" or slurmrestd's /jobs`,
	Nodes:        `"scontrol --json show nodes", "sinfo --json" or slurmrestd's /nodes`,
	Partitions:   `"scontrol show partitions", with or without --json, or slurmrestd's /partitions`,
	Reservations: `"scontrol show reservations", with or without --json, or slurmrestd's /reservations`,
	Pings:        "slurmrestd's /ping",
	Associations: "slurmrestd's /associations",
	QOSes:        "slurmrestd's /qos",
}

// Refusal is an error that Slurm put in a reply.
type Refusal struct {
	Number int
	Text   string
}

func (r *Refusal) Error() string { return "Slurm reports: " + r.Text }

type envelope struct {
	Meta struct {
		Slurm struct{ Release, Cluster string }
	}
	Errors, Warnings []notice
	LastUpdate       Number `json:"last_update"`

	Jobs, Nodes, Sinfo, Partitions, Reservations, Pings, Associations, QOS []json.RawMessage
}

type notice struct {
	Description, Error string
	Number             Number `json:"error_number"`
}

// Decode reads a reply of slurmrestd or the output of a tool. The zone is for times in text, and may be nil.
func Decode(kind Kind, data []byte, zone *time.Location) (Reply, error) {
	data = bytes.TrimSpace(data)
	if bytes.HasPrefix(data, []byte("CLUSTER: ")) { // what -M puts first
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	switch {
	case bytes.HasPrefix(data, []byte("{")):
		return decodeJSON(kind, data)
	case kind == Partitions && isListing(data, "PartitionName="):
		return decodePartitionText(string(data))
	case kind == Reservations && isListing(data, "ReservationName="):
		return decodeReservationText(string(data), zone)
	case len(data) == 0:
		return Reply{}, fmt.Errorf("it is empty; expected the output of %s", sources[kind])
	}
	return Reply{}, fmt.Errorf("it begins with %q; expected the output of %s", fmt.Sprintf("%.40s", data), sources[kind])
}

func decodeJSON(kind Kind, data []byte) (Reply, error) {
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return Reply{}, explain(err, data)
	}
	if err := e.refusal(); err != nil {
		return Reply{}, err
	}
	reply := Reply{Cluster: e.Meta.Slurm.Cluster, Version: e.Meta.Slurm.Release, Updated: e.LastUpdate.Time()}
	var err error
	switch {
	case kind == Jobs && e.Jobs != nil:
		reply.Jobs, err = decodeJobs(e.Jobs)
	case kind == Nodes && e.Nodes != nil:
		reply.Nodes, err = decodeNodes(e.Nodes)
	case kind == Nodes && e.Sinfo != nil:
		reply.Nodes, reply.Partitions, err = decodeGroups(e.Sinfo)
	case kind == Partitions && e.Partitions != nil:
		reply.Partitions, err = decodeEach("partitions", e.Partitions, (*jsonPartition).record)
	case kind == Partitions && e.Sinfo != nil:
		_, reply.Partitions, err = decodeGroups(e.Sinfo)
	case kind == Reservations && e.Reservations != nil:
		reply.Reservations, err = decodeEach("reservations", e.Reservations, (*jsonReservation).record)
	case kind == Associations && e.Associations != nil:
		reply.Associations, err = decodeEach("associations", e.Associations, (*jsonAssociation).record)
	case kind == QOSes && e.QOS != nil:
		reply.QOS, err = decodeEach("qos", e.QOS, (*jsonQOS).record)
	case kind == Pings && e.Pings != nil:
	default:
		err = fmt.Errorf("it has no list of %s; expected the output of %s", kind, sources[kind])
	}
	return reply, err
}

// refusal does not go by error numbers, since slurmrestd reports some failures as number 0.
func (e *envelope) refusal() error {
	var texts []string
	for _, n := range e.Errors {
		both := strings.Trim(n.Description+": "+n.Error, ": ")
		texts = append(texts, cmp.Or(both, "an error with no text"))
	}
	if len(texts) > 0 {
		return &Refusal{Number: e.Errors[0].Number.Int(), Text: strings.Join(slices.Compact(texts), "; ")}
	}
	for _, n := range e.Warnings {
		if strings.Contains(n.Description, "update_time") {
			return fmt.Errorf("it lists only what changed (%s); ask without update_time", excerpt.Of(n.Description))
		}
	}
	return nil
}

// decodeEach decodes the entries of a list as type W, and turns each into a record.
func decodeEach[W, R any](list string, entries []json.RawMessage, convert func(*W) (R, error)) ([]R, error) {
	records := make([]R, len(entries))
	for i, entry := range entries {
		var wire W
		err := json.Unmarshal(entry, &wire)
		if err == nil {
			records[i], err = convert(&wire)
		}
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", list, i, explain(err, entry))
		}
	}
	return records, nil
}

const supported = "Dayahead reads the output of Slurm 22.05 to 25.11"

func explain(err error, data []byte) error {
	if shape, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// encoding/json puts the name of an embedded struct in the path, though the JSON has no such key.
		field := strings.ToLower(strings.TrimPrefix(shape.Field, "SacctJob."))
		return fmt.Errorf("%s has an unknown shape (%s); %s", cmp.Or(field, "the entry"), shape.Value, supported)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		if strings.Contains(syntax.Error(), "unexpected end") {
			return fmt.Errorf("line %d: the JSON is cut off; fetch it again", line)
		}
		return fmt.Errorf("line %d: not valid JSON: %w", line, err)
	}
	return err
}

func missing(field string) error { return fmt.Errorf("%s is missing; %s", field, supported) }
