package outlook

import (
	"cmp"
	"context"
	"slices"
	"time"

	"dayahead/internal/events"
	"dayahead/internal/forecast"
	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// Log is a cluster's past: its nodes and rules, and jobs with their real starts and ends.
type Log struct {
	// Fleet is a state whose jobs play no part.
	Fleet *model.State
	// Speeds and Floor are as in a [Read].
	Speeds map[string]float64
	Floor  time.Duration
	// Jobs have a zero Started if they never started, and a zero Ended if they have not ended.
	Jobs []model.Observed
}

// Question asks at some time when one of a log's jobs will start.
type Question struct {
	Job *model.Observed
	At  time.Time
}

// Answer is the forecast for a question, beside the estimate by time limits alone, as Slurm makes it.
type Answer struct {
	Question
	Start    Range
	ByLimits time.Time
}

// Questions returns one for each job that still waited some time after its submission, in the order of their times.
func (l *Log) Questions(after time.Duration) []Question {
	var questions []Question
	for i := range l.Jobs {
		o := &l.Jobs[i]
		at := o.ID.Submitted.Truncate(time.Second).Add(after)
		if left := cmp.Or(startOf(o), o.Ended); left.IsZero() || left.After(at) {
			questions = append(questions, Question{o, at})
		}
	}
	slices.SortStableFunc(questions, func(a, b Question) int { return a.At.Compare(b.At) })
	return questions
}

// replay is a pass through a log. It knows at each moment only what a read of the cluster would have shown.
type replay struct {
	log        *Log
	forecaster *Forecaster
	// fleet tells the speed of each job's GPUs.
	fleet    *play.Cluster
	runTimes forecast.Model
	events   events.Queue
	// present has the jobs that wait or run, in order of submission, and ended those that have ended since the last read.
	present []*model.Observed
	ended   []model.Observed
	// runningLearnedAt is when the forecast of run times last learned from the running jobs.
	runningLearnedAt time.Time
}

// Replay has the forecaster go through a log, learn as it goes, and answer each question at its time. answer may be nil.
// No answer depends on anything that happened after its question. The forecaster must not be in other use meanwhile.
func (f *Forecaster) Replay(ctx context.Context, log *Log, questions []Question, answer func(Answer)) error {
	r := &replay{log: log, forecaster: f, fleet: play.New(log.Fleet, play.Setting{Speeds: log.Speeds})}
	for i := range log.Jobs {
		r.schedule(&log.Jobs[i])
	}
	for len(questions) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		// The questions of one moment share their plays.
		now := questions[0].At
		asked := map[jobKey]Question{}
		for ; len(questions) > 0 && questions[0].At.Equal(now); questions = questions[1:] {
			asked[keyOf(questions[0].Job)] = questions[0]
		}
		r.answer(now, asked, answer)
	}
	return nil
}

// answer makes the forecasts for the jobs that are asked about at one moment.
func (r *replay) answer(now time.Time, questions map[jobKey]Question, answer func(Answer)) {
	f := r.forecaster
	s := newPlayInput(r.readAt(now), &f.history)
	asked := make([]bool, len(s.jobs))
	for i, j := range s.jobs {
		_, asked[i] = questions[keyOf(j.Observed)]
	}
	var byLimits []play.Fate
	jobs := f.forecast(s, asked, func() {
		if answer != nil {
			byLimits = s.playByLimits(asked)
		}
	})
	f.Remember(jobs, now)
	for i := range byLimits {
		if asked[i] {
			answer(Answer{questions[jobs[0].key], jobs[0].Start, timeOf(min(byLimits[i].Start, s.until))})
			jobs = jobs[1:]
		}
	}
}

// schedule adds a job's submission, start and end to the events.
func (r *replay) schedule(whole *model.Observed) {
	var o *model.Observed
	r.events.At(whole.ID.Submitted.Unix(), func() {
		o = new(*whole)
		o.Phase, o.LeftAlone, o.Status = model.PhaseWaiting, "", ""
		o.Started, o.Ended, o.Holds, o.HeldResources, o.After = time.Time{}, time.Time{}, nil, nil, nil
		r.present = append(r.present, o)
	})
	started := startOf(whole)
	if !started.IsZero() {
		r.events.At(max(started.Unix(), whole.ID.Submitted.Unix()), func() {
			o.Phase, o.Started, o.Holds, o.HeldResources = model.PhaseRunning, started, whole.Holds, whole.HeldResources
		})
	}
	if whole.Phase == model.PhaseEnded {
		r.events.At(max(whole.Ended.Unix(), started.Unix(), whole.ID.Submitted.Unix()), func() {
			o.Phase, o.Ended = model.PhaseEnded, whole.Ended
			r.ended = append(r.ended, *o)
		})
	}
}

// readAt goes on to a time, has the forecasts learn what has happened, and returns the cluster as it then was.
func (r *replay) readAt(now time.Time) Read {
	r.events.RunUntil(now.Unix())
	r.present = slices.DeleteFunc(r.present, func(o *model.Observed) bool { return o.Phase == model.PhaseEnded })
	state := *r.log.Fleet
	state.Jobs = make([]model.Observed, 0, len(r.ended)+len(r.present))
	state.Jobs = append(state.Jobs, r.ended...)
	for _, o := range r.present {
		state.Jobs = append(state.Jobs, *o)
	}
	r.ended = r.ended[:0]
	read := Read{State: &state, Now: now, Speeds: r.log.Speeds, Floor: r.log.Floor, RunTimes: &r.runTimes, NeverUnknown: true}
	r.learnRunTimes(read)
	r.forecaster.Learn(read, nil)
	return read
}

// learnRunTimes trains the forecast of run times on the ended jobs, and as often as cycles would on the running ones.
func (r *replay) learnRunTimes(read Read) {
	withRunning := read.Now.Sub(r.runningLearnedAt) >= learnRunningEvery
	if withRunning {
		r.runningLearnedAt = read.Now
	}
	for i := range read.State.Jobs {
		o := &read.State.Jobs[i]
		if o.Started.IsZero() || o.Phase != model.PhaseEnded && !withRunning {
			continue
		}
		at := cmp.Or(o.Ended, read.Now)
		job := forecast.JobOf(o, r.fleet.SpeedOf(o), at.Sub(o.Started))
		job.ID = o.ID.ID + " " + o.ID.Submitted.String()
		if o.Phase == model.PhaseEnded {
			r.runTimes.Ended(job, at)
		} else {
			r.runTimes.Running(job, at)
		}
	}
}
