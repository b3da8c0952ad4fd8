package record

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// jsonReservation is a reservation in JSON.
type jsonReservation struct {
	Name, TRES string
	Nodes      words `json:"node_list"`
	Flags      words
	Start      Number                        `json:"start_time"`
	End        Number                        `json:"end_time"`
	Cores      []struct{ Node, Core string } `json:"core_specializations"`

	Users, Accounts, Groups words
}

func (r *jsonReservation) record() (Reservation, error) {
	if !r.Start.Set {
		return Reservation{}, errMissing("start_time")
	}
	var cores map[string]string
	for _, onNode := range r.Cores {
		cores = withCores(cores, onNode.Node, onNode.Core)
	}
	return Reservation{
		Name:  r.Name,
		Nodes: r.Nodes.Joined(),
		TRES:  r.TRES,
		Flags: r.Flags.Upper(),
		Start: r.Start.Time(),
		End:   r.End.Time(),

		Cores:    cores,
		Users:    r.Users,
		Accounts: r.Accounts,
		Groups:   r.Groups,
	}, nil
}

// decodeReservationText reads the text of "scontrol show reservations". zone is for local times, and may be nil.
func decodeReservationText(output string, zone *time.Location) (Reply, error) {
	var reply Reply
	cores := coresByReservation(output)
	for _, keys := range splitListing(output, "ReservationName") {
		name := keys["ReservationName"]
		if keys["StartTime"] == "" || keys["Duration"] == "" || keys["NodeCnt"] == "" {
			return Reply{}, fmt.Errorf("reservation %s is cut off; fetch it again", name)
		}
		starts, errStart := parseTime(keys["StartTime"], zone)
		ends, errEnd := parseTime(keys["EndTime"], zone)
		if err := cmp.Or(errStart, errEnd); err != nil {
			return Reply{}, fmt.Errorf("reservation %s: %w", name, err)
		}
		// A local time in the hour that a clock change repeats has an early and a late reading. The duration tells
		// which start and end are meant. If no pair fits it, the early start and the late end are kept.
		r := Reservation{
			Name:  name,
			Nodes: keys["Nodes"],
			TRES:  keys["TRES"],
			Flags: split(keys["Flags"]),
			Start: starts.early,
			End:   ends.late,

			Cores:    cores[name],
			Users:    split(keys["Users"]),
			Accounts: split(keys["Accounts"]),
			Groups:   split(keys["Groups"]),
		}
		length := time.Duration(parseMinutes(keys["Duration"]).Value) * time.Minute
		for _, start := range []time.Time{starts.early, starts.late} {
			for _, end := range []time.Time{ends.early, ends.late} {
				if end.Sub(start) == length {
					r.Start = start
					r.End = end
				}
			}
		}
		reply.Reservations = append(reply.Reservations, r)
	}
	return reply, nil
}

// coresByReservation returns the cores of each node that each reservation keeps. The text has "NodeName=n1 CoreIDs=0-3"
// for each node, so these keys come more than once in a record.
func coresByReservation(output string) map[string]map[string]string {
	cores := map[string]map[string]string{}
	var reservation, node string
	for word := range strings.FieldsSeq(output) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "ReservationName":
			reservation = value
		case "NodeName":
			node = value
		case "CoreIDs":
			cores[reservation] = withCores(cores[reservation], node, value)
		}
	}
	return cores
}

// withCores adds a node's cores to a map, which may be nil.
func withCores(cores map[string]string, node, ids string) map[string]string {
	if cores == nil {
		cores = map[string]string{}
	}
	cores[node] = ids
	return cores
}
