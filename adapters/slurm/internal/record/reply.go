package record

import (
	"bytes"
	"cmp"
	"encoding/json"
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
	Licenses     Kind = "licenses"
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
	Licenses:     `"scontrol show licenses" or slurmrestd's /licenses`,
	Pings:        "slurmrestd's /ping",
	Associations: "slurmrestd's /associations",
	QOSes:        "slurmrestd's /qos",
}

// ReplyError is an error that Slurm put in a reply. Number is Slurm's error number.
type ReplyError struct {
	Number int
	Text   string
}

func (r *ReplyError) Error() string { return "Slurm reports: " + r.Text }

// jsonReply is the outer object of any of Slurm's JSON replies. Only the list that was asked for is not nil.
type jsonReply struct {
	Meta struct {
		Slurm  struct{ Release, Cluster string }
		Plugin struct {
			DataParser string `json:"data_parser"`
		}
	}
	Errors, Warnings []jsonNotice
	LastUpdate       Number `json:"last_update"`

	// Sinfo is the list of "sinfo --json" from 23.02, which has groups of like nodes with their partitions.
	Jobs, Nodes, Sinfo, Partitions, Reservations, Licenses, Pings, Associations, QOS []json.RawMessage
}

// jsonNotice is an error or a warning in a reply.
type jsonNotice struct {
	Description, Error string
	Number             Number `json:"error_number"`
}

// Decode reads a reply of slurmrestd or the output of a tool. The zone is for times in text, and may be nil.
func Decode(kind Kind, data []byte, zone *time.Location) (Reply, error) {
	if err := JSONLimits.Check(data); err != nil {
		return Reply{}, err
	}
	reply, err := decodeAnyForm(kind, data, zone)
	if err != nil {
		return Reply{}, err
	}
	return reply, reply.checkSize()
}

func decodeAnyForm(kind Kind, data []byte, zone *time.Location) (Reply, error) {
	data = bytes.TrimSpace(data)
	if bytes.HasPrefix(data, []byte("CLUSTER: ")) { // A tool prints this line first if it is given --clusters.
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	switch {
	case bytes.HasPrefix(data, []byte("{")):
		return decodeJSON(kind, data)
	case len(data) > maxListingBytes:
		return Reply{}, errTooMany(maxListingBytes, "bytes that are not JSON")
	case bytes.Count(data, []byte("Name=")) > maxListed && (kind == Partitions || kind == Reservations):
		return Reply{}, errTooMany(maxListed, string(kind))
	case kind == Partitions && isListing(data, "PartitionName="):
		return decodePartitionText(string(data))
	case kind == Reservations && isListing(data, "ReservationName="):
		return decodeReservationText(string(data), zone)
	case kind == Licenses && isListing(data, "LicenseName="):
		return decodeLicenseText(string(data)), nil
	case len(data) == 0:
		return Reply{}, fmt.Errorf("it is empty; expected the output of %s", sources[kind])
	}
	return Reply{}, fmt.Errorf("it begins with %q; expected the output of %s", fmt.Sprintf("%.40s", data), sources[kind])
}

// decodeJSON reads a reply in JSON, which must have the list of the expected kind.
func decodeJSON(kind Kind, data []byte) (Reply, error) {
	var outer jsonReply
	if err := json.Unmarshal(data, &outer); err != nil {
		return Reply{}, explainJSONError(err, data)
	}
	if err := outer.err(); err != nil {
		return Reply{}, err
	}
	reply := Reply{Cluster: outer.Meta.Slurm.Cluster, Version: outer.Meta.Slurm.Release, Updated: outer.LastUpdate.Time()}
	var err error
	switch {
	case kind == Jobs && outer.Jobs != nil:
		reply.Jobs, err = decodeJobs(outer.Jobs)
		reply.ExclusiveHidden = outer.api() > LastAPIWithExclusive && len(reply.Jobs) > 0 && !reply.Jobs[0].Accounted
	case kind == Nodes && outer.Nodes != nil:
		reply.Nodes, err = decodeNodes(outer.Nodes)
	case kind == Nodes && outer.Sinfo != nil:
		reply.Nodes, reply.Partitions, err = decodeNodeGroups(outer.Sinfo)
	case kind == Partitions && outer.Partitions != nil:
		reply.Partitions, err = decodeEach("partitions", outer.Partitions, (*jsonPartition).record)
	case kind == Partitions && outer.Sinfo != nil:
		_, reply.Partitions, err = decodeNodeGroups(outer.Sinfo)
	case kind == Reservations && outer.Reservations != nil:
		reply.Reservations, err = decodeEach("reservations", outer.Reservations, (*jsonReservation).record)
	case kind == Licenses && outer.Licenses != nil:
		reply.Licenses, err = decodeEach("licenses", outer.Licenses, (*jsonLicense).record)
	case kind == Associations && outer.Associations != nil:
		reply.Associations, err = decodeEach("associations", outer.Associations, (*jsonAssociation).record)
	case kind == QOSes && outer.QOS != nil:
		reply.QOS, err = decodeEach("qos", outer.QOS, (*jsonQOS).record)
	case kind == Pings && outer.Pings != nil: // Of a ping, only the cluster and the version are used.
	default:
		err = fmt.Errorf("it has no list of %s; expected the output of %s", kind, sources[kind])
	}
	return reply, err
}

// LastAPIWithExclusive is the N of the last version of Slurm's JSON, v0.0.N, in which a job shows --exclusive.
const LastAPIWithExclusive = 44

// api returns the N of the reply's version, v0.0.N, or 0 if the reply does not tell.
func (outer *jsonReply) api() (version int) {
	_, _ = fmt.Sscanf(outer.Meta.Plugin.DataParser, "data_parser/v0.0.%d", &version)
	return version
}

// err returns the errors that the reply reports, or an error if the reply is only a partial list. It does not go by
// error numbers, since slurmrestd reports some failures as number 0.
func (outer *jsonReply) err() error {
	var texts []string
	for _, n := range outer.Errors {
		both := strings.Trim(n.Description+": "+n.Error, ": ")
		texts = append(texts, cmp.Or(both, "an error with no text"))
	}
	if len(texts) > 0 {
		return &ReplyError{Number: outer.Errors[0].Number.Int(), Text: strings.Join(slices.Compact(texts), "; ")}
	}
	for _, n := range outer.Warnings {
		if strings.Contains(n.Description, "update_time") {
			return fmt.Errorf("it lists only what changed (%s); ask without update_time", excerpt.Of(n.Description))
		}
	}
	return nil
}

// decodeEach decodes each entry of a list into the JSON struct W, and converts it to the record R. list names the
// list in an error.
func decodeEach[W, R any](list string, entries []json.RawMessage, convert func(*W) (R, error)) ([]R, error) {
	records := make([]R, len(entries))
	for i, entry := range entries {
		var decoded W
		err := json.Unmarshal(entry, &decoded)
		if err == nil {
			records[i], err = convert(&decoded)
		}
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", list, i, explainJSONError(err, entry))
		}
	}
	return records, nil
}
