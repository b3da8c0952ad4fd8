package shadow

import (
	"cmp"
	"time"

	"dayahead/adapters/sim"
	"dayahead/model"
)

// Figures say how a policy did in a stretch of time, for all jobs or for one team's.
// Shares run from 0 to 1, and docs/simulation.md defines each figure.
type Figures struct {
	// OnTime is 1 if no job had a deadline.
	OnTime     float64     `json:"on_time"`
	Busy       float64     `json:"busy"`
	RentPerDay float64     `json:"rent_per_day"`
	Cost       float64     `json:"cost"`
	Terms      model.Terms `json:"terms"`

	// Jobs were submitted in the time. Deadlines of them had one, and Missed missed it.
	Jobs      int `json:"jobs"`
	Deadlines int `json:"deadlines"`
	Missed    int `json:"missed"`
	// Done counts the jobs that ended in the time, and ExperimentsDone those of class experiment.
	Done            int     `json:"done"`
	ExperimentsDone int     `json:"experiments_done"`
	Pauses          int     `json:"pauses"`
	Lost            int     `json:"lost"`
	DataMovedGB     float64 `json:"data_moved_gb"`

	// Busy is JobHours plus InferenceHours over UpHours. All are own GPU-hours.
	JobHours       float64 `json:"job_gpu_hours"`
	InferenceHours float64 `json:"inference_gpu_hours"`
	UpHours        float64 `json:"up_gpu_hours"`

	Wait        Waits   `json:"wait"`
	WaitsBySize []Waits `json:"waits_by_size"`
}

// period is the time from one moment up to another. A closed one includes its end, and is the last.
type period struct {
	from, until time.Time
	closed      bool
}

func (p period) has(t time.Time) bool {
	return !t.Before(p.from) && (t.Before(p.until) || p.closed && t.Equal(p.until))
}

// cut returns the part of a stretch that lies in the period. A zero end is no end.
func (p period) cut(from, until time.Time) period {
	if from.After(p.from) {
		p.from = from
	}
	if !until.IsZero() && until.Before(p.until) {
		p.until = until
	}
	return p
}

func (p period) hours() float64 { return max(0, p.until.Sub(p.from).Hours()) }

// ledger computes figures from the log of a finished simulation.
type ledger struct {
	scenario *sim.Scenario
	log      *sim.Log
	// horizon is the last submission.
	horizon time.Time
	// runs and copies are by job, and outages by node.
	runs    [][]*sim.Run
	copies  [][]sim.Copy
	outages map[string][]sim.Outage
}

func newLedger(s *sim.Scenario, log *sim.Log) *ledger {
	l := &ledger{
		scenario: s, log: log, outages: map[string][]sim.Outage{},
		runs: make([][]*sim.Run, len(log.Jobs)), copies: make([][]sim.Copy, len(log.Jobs)),
	}
	_, l.horizon = s.Span()
	for i := range log.Runs {
		run := &log.Runs[i]
		l.runs[run.Job] = append(l.runs[run.Job], run)
	}
	for _, c := range log.Copies {
		l.copies[c.Job] = append(l.copies[c.Job], c)
	}
	for _, o := range log.Outages {
		l.outages[o.Node] = append(l.outages[o.Node], o)
	}
	return l
}

// figures sums up some jobs over a period. The costs of periods, and of teams, add up to the whole.
func (l *ledger) figures(p period, jobs []int, withInference bool) Figures {
	f := Figures{OnTime: 1}
	var waits waitsBySize
	for _, job := range jobs {
		fate := &l.log.Jobs[job]
		l.addRuns(&f, p, job)
		l.addJob(&f, p, job)
		if p.has(submission(fate)) && fate.Objection == "" {
			waits.add(fate.Gang, l.waited(job))
		}
	}
	f.Wait, f.WaitsBySize = waits.summarize()
	if f.UpHours = l.upHours(p); withInference {
		f.InferenceHours = l.inferenceHours(p)
	}
	if f.UpHours > 0 {
		f.Busy = min(1, (f.JobHours+f.InferenceHours)/f.UpHours)
		f.RentPerDay *= 24 / p.hours()
	}
	if f.Deadlines > 0 {
		f.OnTime = 1 - float64(f.Missed)/float64(f.Deadlines)
	}
	f.Cost = f.Terms.Total()
	return f
}

func submission(fate *sim.Fate) time.Time { return fate.Submitted.Truncate(time.Second) }

// addRuns adds what a job held, rented, paused and copied. RentPerDay is a plain sum so far.
func (l *ledger) addRuns(f *Figures, p period, job int) {
	gpus := float64(l.log.Jobs[job].Gang)
	for _, run := range l.runs[job] {
		held := gpus * p.cut(run.Start, run.End).hours()
		if rent := run.Pool.Rent; rent == nil {
			f.JobHours += held
		} else {
			f.RentPerDay += rent.PerGPUHour * held
			if p.closed { // As a cost, rent counts past the horizon too.
				held = gpus * period{from: p.from, until: run.End}.cut(run.Start, run.End).hours()
			}
			f.Terms.Rent += rent.PerGPUHour * held
		}
		if !p.has(run.End) {
			continue
		}
		switch run.Outcome {
		case sim.Paused:
			f.Pauses++
			f.Terms.Pauses += l.scenario.Policy.Pause.Cost + l.scenario.Policy.Pause.CostPerGPU*gpus
		case sim.Lost:
			f.Lost++
		case sim.Done:
			f.Done++
			if l.log.Jobs[job].Class == "experiment" {
				f.ExperimentsDone++
			}
		}
	}
	for _, c := range l.copies[job] {
		if p.has(c.At) {
			f.DataMovedGB += c.GB
			f.Terms.Data += c.Cost
		}
	}
}

// addJob adds a job's wait, its deadline if it was submitted in the period, and the work that it
// had left at the horizon if the period ends there.
func (l *ledger) addJob(f *Figures, p period, job int) {
	fate := &l.log.Jobs[job]
	class, gpus := l.scenario.Policy.Classes[fate.Class], float64(max(0, fate.Gang))
	// A job that can never run is priced as a plan prices one that it defers.
	end, left := l.horizon.Add(fate.Runtime), fate.Runtime
	for _, run := range l.runs[job] {
		if end = run.End; !run.Start.After(l.horizon) {
			left = max(0, fate.Runtime-run.Progress(l.horizon))
		}
	}
	if fate.Stuck {
		end = l.log.Stopped.Add(left)
	}
	end = cmp.Or(fate.Withdrawn, end)
	f.Terms.Waiting += class.Waiting * gpus * p.cut(submission(fate), end).hours()
	if p.closed {
		f.Terms.WorkUndone += class.Value * gpus * left.Hours()
	}
	if !p.has(submission(fate)) {
		return
	}
	if f.Jobs++; fate.Deadline.IsZero() {
		return
	}
	if f.Deadlines++; end.After(fate.Deadline) || fate.Objection != "" || !fate.Withdrawn.IsZero() {
		f.Missed++
		f.Terms.Deadlines += class.Late + class.LatePerHour*max(0, end.Sub(fate.Deadline).Hours())
	}
}

// waits returns each of a job's stretches in the queue.
func (l *ledger) waits(job int) (waits []time.Duration) {
	fate := &l.log.Jobs[job]
	since := submission(fate)
	for _, run := range l.runs[job] {
		waits, since = append(waits, run.Start.Sub(since)), run.End
	}
	if fate.Stuck || !fate.Withdrawn.IsZero() {
		waits = append(waits, cmp.Or(fate.Withdrawn, l.log.Stopped).Sub(since))
	}
	return waits
}

func (l *ledger) waited(job int) (waited time.Duration) {
	for _, wait := range l.waits(job) {
		waited += wait
	}
	return waited
}

func (l *ledger) upHours(p period) float64 {
	up := float64(l.log.OwnGPUs) * p.hours()
	for _, o := range l.log.Outages {
		up -= float64(o.GPUs) * p.cut(o.From, o.Until).hours()
	}
	return up
}

// inferenceHours leaves out the time in which a reserved node was down.
func (l *ledger) inferenceHours(p period) float64 {
	hours := 0.0
	for _, b := range l.scenario.Inference {
		held := p.cut(b.From, b.Until)
		for _, node := range b.Nodes {
			up := held.hours()
			for _, o := range l.outages[node] {
				up -= held.cut(o.From, o.Until).hours()
			}
			hours += up * float64(l.log.NodeGPUs[node])
		}
	}
	return hours
}
