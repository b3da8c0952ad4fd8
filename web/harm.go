package web

import (
	"context"
	"math"
	"slices"

	"dayahead/planner"
)

// harmLog is how far the server has read the journal for cases of harm: preemptions or idle reservations that followed
// a write.
type harmLog struct {
	// lastRow is the newest row that was read, or zero before any.
	lastRow int64
	// started is set after the first read.
	started bool
	// recent has the cases of the last harmNoticeFor, the oldest first.
	recent []planner.Write
}

// readHarms returns log brought up to date with the journal's new rows, and adds their cases of harm to the metrics.
// Cases from before the server started are not added to the metrics.
func (s *Server) readHarms(ctx context.Context, log harmLog) (harmLog, error) {
	page := planner.Page{After: log.lastRow, Limit: math.MaxInt32}
	if !log.started {
		// The first read takes only the journal's newest page, and not all its rows.
		page = planner.Page{}
	}
	rows, err := s.options.Planner.Journal(ctx, page)
	if err != nil {
		return log, err
	}
	recent := slices.Clone(log.recent)
	for _, w := range slices.Backward(rows) {
		log.lastRow = w.ID
		if w.Outcome != planner.WriteHarm {
			continue
		}
		recent = append(recent, w)
		if log.started {
			s.metrics.harms.WithLabelValues(w.Field).Inc() // In a row of harm, Field is the kind of harm.
		}
	}
	log.recent = slices.DeleteFunc(recent, func(w planner.Write) bool { return s.options.Now().Sub(w.At) > harmNoticeFor })
	log.started = true
	return log, nil
}
