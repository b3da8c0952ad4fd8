package record

import (
	"cmp"
	"fmt"
	"time"
)

type jsonReservation struct {
	Name, TRES string
	Nodes      words `json:"node_list"`
	Flags      words
	Start      Number `json:"start_time"`
	End        Number `json:"end_time"`
}

func (r *jsonReservation) record() (Reservation, error) {
	if !r.Start.Set {
		return Reservation{}, missing("start_time")
	}
	return Reservation{Name: r.Name, Nodes: r.Nodes.Joined(), TRES: r.TRES, Flags: r.Flags.Upper(), Start: r.Start.Time(), End: r.End.Time()}, nil
}

func decodeReservationText(output string, zone *time.Location) (Reply, error) {
	var reply Reply
	for _, keys := range listing(output, "ReservationName") {
		name := keys["ReservationName"]
		if keys["StartTime"] == "" || keys["Duration"] == "" || keys["NodeCnt"] == "" {
			return Reply{}, fmt.Errorf("reservation %s is cut off; fetch it again", name)
		}
		starts, errStart := readings(keys["StartTime"], zone)
		ends, errEnd := readings(keys["EndTime"], zone)
		if err := cmp.Or(errStart, errEnd); err != nil {
			return Reply{}, fmt.Errorf("reservation %s: %w", name, err)
		}
		// In a repeated hour the duration tells which reading is meant. Failing that, take the widest.
		r := Reservation{Name: name, Nodes: keys["Nodes"], TRES: keys["TRES"], Flags: split(keys["Flags"]), Start: starts[0], End: ends[1]}
		length := time.Duration(textMinutes(keys["Duration"]).Value) * time.Minute
		for _, start := range starts {
			for _, end := range ends {
				if end.Sub(start) == length {
					r.Start, r.End = start, end
				}
			}
		}
		reply.Reservations = append(reply.Reservations, r)
	}
	return reply, nil
}
