package web

import (
	"context"
	"math"
	"slices"
	"time"

	"dayahead/planner"
)

// harmIsNews is how long after a case of harm the webhook is still told of it.
const harmIsNews = time.Hour

// harmLog follows the journal for cases of harm.
type harmLog struct {
	// lastRow is the newest row that was read, or zero before any.
	lastRow int64
	started bool
	recent  []planner.Write
}

// readHarms returns the log with the journal's new rows, and counts their cases of harm.
// Those from before the server started are not counted.
func (s *Server) readHarms(ctx context.Context, log harmLog) (harmLog, error) {
	page := planner.Page{After: log.lastRow, Limit: math.MaxInt32}
	if !log.started {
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
			s.metrics.harms.WithLabelValues(w.Field).Inc()
		}
	}
	log.recent = slices.DeleteFunc(recent, func(w planner.Write) bool { return s.options.Now().Sub(w.At) > harmIsNews })
	log.started = true
	return log, nil
}
