package view

import (
	"cmp"
	"time"

	"dayahead/internal/outlook"
	"dayahead/planner"
)

// Forecast is what will become of a job in the present mode. Its fields up to Preemption are those of [outlook.Job], so
// they agree with the queue and with the job's explanation.
type Forecast struct {
	Start      outlook.Range `json:"start,omitzero"`
	End        outlook.Range `json:"end,omitzero"`
	Unknown    string        `json:"unknown,omitzero"`
	Reason     string        `json:"reason,omitzero"`
	Steered    bool          `json:"steered,omitzero"`
	Preemption *outlook.Risk `json:"preemption,omitzero"`

	// StartAlone and EndAlone are the job's start and end under the scheduler alone, where they are known. Unless the
	// cluster is steered, they are the expected times of Start and End. LateAlone says that the job then misses its deadline.
	StartAlone time.Time `json:"start_alone,omitzero"`
	EndAlone   time.Time `json:"end_alone,omitzero"`
	LateAlone  bool      `json:"late_alone,omitzero"`
}

// Event is what has happened to a job since the plan was made.
type Event string

// The events.
const (
	Submitted Event = "submitted"
	Started   Event = "started"
	Requeued  Event = "requeued"
	Ended     Event = "ended"
)

// addForecasts gives each job its forecast. If the forecasts are newer than the plan, it also notes what has happened
// to the jobs since, and lists the new ones.
func (t *Timeline) addForecasts(c *planner.Cycle) {
	if c.Forecasts == nil {
		return
	}
	source := c.Forecasts.SourceOf(c.Forecasts.Jobs)
	t.ForecastAt, t.Learned = source.At, source.Learned
	// unmatched loses each job that the plan knows.
	unmatched, areNewer := c.Forecasts.ByID(), c.Forecasts.At.After(c.At)
	for i := range t.Jobs {
		j := &t.Jobs[i]
		forecast := unmatched[j.ID]
		delete(unmatched, j.ID)
		if areNewer {
			j.Since = eventOf(j, forecast)
		}
		if forecast != nil {
			j.Forecast = t.forecastFor(j, forecast)
		}
	}
	if !areNewer {
		return
	}
	for _, thing := range t.LeftAlone {
		if thing.Kind == "job" {
			delete(unmatched, thing.ID)
		}
	}
	for i := range c.Forecasts.Jobs {
		if f := &c.Forecasts.Jobs[i]; unmatched[f.ID] != nil {
			j := Job{ID: f.ID, Name: f.Name, User: f.User, Team: f.Team, GPUs: f.GPUs, Submitted: f.Submitted, Since: Submitted}
			if f.Running {
				j.Since = Started
			}
			j.Forecast = t.forecastFor(&j, f)
			t.NewJobs = append(t.NewJobs, j)
		}
	}
}

// eventOf compares a job of the plan with a newer forecast, which is nil if the cluster no longer has the job.
func eventOf(j *Job, forecast *outlook.Job) Event {
	switch {
	case forecast == nil:
		return Ended
	case j.Running == nil && forecast.KeepsRunning():
		return Started
	case j.Running != nil && !forecast.Running:
		return Requeued
	}
	return ""
}

func (t *Timeline) forecastFor(j *Job, from *outlook.Job) *Forecast {
	f := &Forecast{
		Start: from.Start, End: from.End, Unknown: from.Unknown, Reason: from.Reason, Steered: from.Steered, Preemption: from.Preemption,
		StartAlone: from.StartAlone(), EndAlone: from.End.Expected,
	}
	switch {
	case !from.Steered, from.KeepsRunning():
	case from.Running && j.Running != nil: // The forecast has a pause, which the scheduler would not make.
		f.EndAlone = j.Running.End
	default:
		f.EndAlone = from.Alone.End
	}
	// A job whose end is not known is taken to end at the horizon.
	f.LateAlone = !j.Deadline.IsZero() && cmp.Or(f.EndAlone, t.Until).After(j.Deadline)
	return f
}
