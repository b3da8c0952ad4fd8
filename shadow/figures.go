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
	// OnTime is the share of the jobs with a deadline that met it, or 1 if no job had one.
	OnTime float64 `json:"on_time"`
	// Busy is the share of the own GPU-hours that were in use: see JobHours.
	Busy float64 `json:"busy"`
	// RentPerDay is the mean rent paid in 24 hours. Cost is the sum of Terms.
	RentPerDay float64     `json:"rent_per_day"`
	Cost       float64     `json:"cost"`
	Terms      model.Terms `json:"terms"`

	// Jobs counts the jobs submitted in the time. Deadlines counts those of them with a deadline, and Missed those that
	// missed it.
	Jobs      int `json:"jobs"`
	Deadlines int `json:"deadlines"`
	Missed    int `json:"missed"`
	// Done counts the jobs that ended in the time, and ExperimentsDone those of class experiment.
	Done            int `json:"done"`
	ExperimentsDone int `json:"experiments_done"`
	// Pauses counts the runs that ended in a pause. Lost counts those that were cut short, as by a failed node.
	Pauses      int     `json:"pauses"`
	Lost        int     `json:"lost"`
	DataMovedGB float64 `json:"data_moved_gb"`

	// Busy is (JobHours + InferenceHours) / UpHours. All three are GPU-hours of the fleet's own nodes, not rented ones.
	JobHours       float64 `json:"job_gpu_hours"`
	InferenceHours float64 `json:"inference_gpu_hours"`
	UpHours        float64 `json:"up_gpu_hours"`

	// Wait covers all jobs submitted in the time, and WaitsBySize has an entry for each range of job sizes.
	Wait        Waits   `json:"wait"`
	WaitsBySize []Waits `json:"waits_by_size"`
	// WaitByGPUsSeconds is the mean wait with each job weighed by its GPUs, which no policy can lower by starving large jobs.
	WaitByGPUsSeconds  float64 `json:"wait_by_gpus_seconds"`
	LongestWaitSeconds float64 `json:"longest_wait_seconds"`
}

// evaluator computes figures from the log of a finished simulation. It names a job by its index in log.Jobs. In a job's
// [sim.Fate], Gang is the number of GPUs that it holds, and Objection is set if it can never run. Stuck means that the
// job had not ended when the simulation was stopped, and Withdrawn is when its owner gave up waiting.
type evaluator struct {
	scenario *sim.Scenario
	log      *sim.Log
	// horizon is the last submission. Work that is left at that time costs as work undone.
	horizon time.Time
	// runs and copies are by job, and outages by node.
	runs    [][]*sim.Run
	copies  [][]sim.Copy
	outages map[string][]sim.Outage
}

func newEvaluator(s *sim.Scenario, log *sim.Log) *evaluator {
	e := &evaluator{
		scenario: s, log: log, outages: map[string][]sim.Outage{},
		runs: make([][]*sim.Run, len(log.Jobs)), copies: make([][]sim.Copy, len(log.Jobs)),
	}
	_, e.horizon = s.Span()
	for i := range log.Runs {
		run := &log.Runs[i]
		e.runs[run.Job] = append(e.runs[run.Job], run)
	}
	for _, c := range log.Copies {
		e.copies[c.Job] = append(e.copies[c.Job], c)
	}
	for _, o := range log.Outages {
		e.outages[o.Node] = append(e.outages[o.Node], o)
	}
	return e
}

// allJobs returns the index of every job.
func (e *evaluator) allJobs() []int {
	jobs := make([]int, len(e.log.Jobs))
	for i := range jobs {
		jobs[i] = i
	}
	return jobs
}

// figures sums up some jobs over a period. The costs of several periods, or of several teams, add up to that of the
// whole. withInference counts the GPUs reserved for inference as busy; they belong to no team.
func (e *evaluator) figures(p period, jobs []int, withInference bool) Figures {
	f := Figures{OnTime: 1}
	var waits waitsBySize
	gpus, gpuSecondsWaited := 0.0, 0.0
	for _, job := range jobs {
		fate := &e.log.Jobs[job]
		e.addRuns(&f, p, job)
		e.addJob(&f, p, job)
		if p.contains(submittedSecond(fate)) && fate.Objection == "" {
			waited := e.waited(job)
			waits.add(fate.Gang, waited)
			gpus += float64(fate.Gang)
			gpuSecondsWaited += float64(fate.Gang) * waited.Seconds()
			f.LongestWaitSeconds = max(f.LongestWaitSeconds, waited.Seconds())
		}
	}
	f.WaitByGPUsSeconds = gpuSecondsWaited / max(1, gpus)
	f.Wait, f.WaitsBySize = waits.summarize()
	f.UpHours = e.upHours(p)
	if withInference {
		f.InferenceHours = e.inferenceHours(p)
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

// submittedSecond returns when a job was submitted in the simulation, which counts whole seconds.
func submittedSecond(fate *sim.Fate) time.Time { return fate.Submitted.Truncate(time.Second) }

// addRuns adds a job's GPU-hours, rent, ended runs and data copies in the period. It leaves the total rent in
// RentPerDay, for figures to divide by the days.
func (e *evaluator) addRuns(f *Figures, p period, job int) {
	gpus := float64(e.log.Jobs[job].Gang)
	for _, run := range e.runs[job] {
		held := gpus * p.overlap(run.Start, run.End).hours()
		if rent := run.Pool.Rent; rent == nil {
			f.JobHours += held
		} else {
			f.RentPerDay += rent.PerGPUHour * held
			// The last period ends at the horizon, and also bears the rent that is paid after it.
			if p.isLast {
				held = gpus * period{from: p.from, until: run.End}.overlap(run.Start, run.End).hours()
			}
			f.Terms.Rent += rent.PerGPUHour * held
		}
		if !p.contains(run.End) {
			continue
		}
		switch run.Outcome {
		case sim.Paused:
			f.Pauses++
			f.Terms.Pauses += e.scenario.Policy.Pause.Cost + e.scenario.Policy.Pause.CostPerGPU*gpus
		case sim.Lost:
			f.Lost++
		case sim.Done:
			f.Done++
			if e.log.Jobs[job].Class == "experiment" {
				f.ExperimentsDone++
			}
		}
	}
	for _, c := range e.copies[job] {
		if p.contains(c.At) {
			f.DataMovedGB += c.GB
			f.Terms.Data += c.Cost
		}
	}
}

// addJob adds the cost of a job's time in the system during the period, the outcome of its deadline if it was
// submitted in the period, and, in the last period, its work undone.
func (e *evaluator) addJob(f *Figures, p period, job int) {
	fate := &e.log.Jobs[job]
	class := e.scenario.Policy.Classes[fate.Class]
	gpus := float64(max(0, fate.Gang))
	// end is when the job ends, and left is its work that remains at the horizon. A job without any run is priced
	// as a plan prices a deferred job: as if it started at the horizon.
	end := e.horizon.Add(fate.Runtime)
	left := fate.Runtime
	for _, run := range e.runs[job] {
		end = run.End
		if !run.Start.After(e.horizon) {
			left = max(0, fate.Runtime-run.Progress(e.horizon))
		}
	}
	if fate.Stuck {
		end = e.log.Stopped.Add(left)
	}
	end = cmp.Or(fate.Withdrawn, end)
	f.Terms.Waiting += class.Waiting * gpus * p.overlap(submittedSecond(fate), end).hours()
	if p.isLast {
		f.Terms.WorkUndone += class.Value * gpus * left.Hours()
	}
	if !p.contains(submittedSecond(fate)) {
		return
	}
	f.Jobs++
	if fate.Deadline.IsZero() {
		return
	}
	f.Deadlines++
	if end.After(fate.Deadline) || fate.Objection != "" || !fate.Withdrawn.IsZero() {
		f.Missed++
		f.Terms.Deadlines += class.Late + class.LatePerHour*max(0, end.Sub(fate.Deadline).Hours())
	}
}

// waits returns each of a job's stretches in the queue.
func (e *evaluator) waits(job int) (waits []time.Duration) {
	fate := &e.log.Jobs[job]
	since := submittedSecond(fate)
	for _, run := range e.runs[job] {
		waits = append(waits, run.Start.Sub(since))
		since = run.End
	}
	if fate.Stuck || !fate.Withdrawn.IsZero() {
		waits = append(waits, cmp.Or(fate.Withdrawn, e.log.Stopped).Sub(since))
	}
	return waits
}

// waited returns a job's total time in the queue.
func (e *evaluator) waited(job int) (waited time.Duration) {
	for _, wait := range e.waits(job) {
		waited += wait
	}
	return waited
}

// upHours returns the own GPU-hours of the period in which nodes were not down.
func (e *evaluator) upHours(p period) float64 {
	up := float64(e.log.OwnGPUs) * p.hours()
	for _, o := range e.log.Outages {
		up -= float64(o.GPUs) * p.overlap(o.From, o.Until).hours()
	}
	return up
}

// inferenceHours returns the GPU-hours reserved for inference in the period, less the time in which a reserved node
// was down.
func (e *evaluator) inferenceHours(p period) float64 {
	hours := 0.0
	for _, b := range e.scenario.Inference {
		held := p.overlap(b.From, b.Until)
		for _, node := range b.Nodes {
			up := held.hours()
			for _, o := range e.outages[node] {
				up -= held.overlap(o.From, o.Until).hours()
			}
			hours += up * float64(e.log.NodeGPUs[node])
		}
	}
	return hours
}
