package backtest

import (
	"context"
	"errors"
	"time"

	"dayahead/adapters/sim"
	"dayahead/internal/outlook"
	"dayahead/model"
)

// logOf returns a history's jobs as a cluster would report them, each with its real start and end. It leaves out the
// jobs whose start the history does not give, and counts them.
func logOf(ctx context.Context, scenario *sim.Scenario) (log *outlook.Log, withoutStart int, err error) {
	submitted := submissions{}
	cluster, err := sim.New(scenario, sim.Options{Dispatcher: submitted})
	if err != nil {
		return nil, 0, err
	}
	fleet, err := cluster.Read(ctx, time.Time{})
	if err != nil {
		return nil, 0, err
	}
	_, last := scenario.Span()
	cluster.Advance(last)
	log = &outlook.Log{Fleet: &fleet, Floor: Floor}
	for i := range scenario.Jobs {
		job := &scenario.Jobs[i]
		if job.Started.IsZero() || job.Started.Before(job.Submitted) {
			withoutStart++
			continue
		}
		o, fits := submitted[job.ID]
		if !fits {
			// The job fits no pool, but it did run. It gets a forecast, and takes no nodes in the plays.
			o = model.Observed{
				ID: model.JobID{ID: job.ID, Submitted: job.Submitted.Truncate(time.Second)}, User: job.User, Account: job.Team,
				GPUs: job.GPUs, Nodes: 1, GPUsPerNode: job.GPUs, Limit: job.Limit,
			}
		}
		o.QOS, o.Phase, o.Started = job.QOS, model.PhaseRunning, job.Started
		if !job.Running() {
			o.Phase, o.Ended = model.PhaseEnded, job.Started.Add(max(time.Second, job.Runtime))
		}
		log.Jobs = append(log.Jobs, o)
	}
	if len(log.Jobs) == 0 {
		return nil, 0, errors.New("the history has no real starts to hold forecasts against; export it with sacct's Start, or give it a column started")
	}
	return log, withoutStart, nil
}

// submissions is a dispatcher that starts nothing. It notes each job as the simulated cluster shows it, by its ID.
type submissions map[string]model.Observed

func (s submissions) Dispatch(d sim.Desk, changed []*sim.Ticket) {
	for _, t := range changed {
		o := d.Observe(t)
		s[o.ID.ID] = o
	}
}
