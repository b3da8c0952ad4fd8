package outlook

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// Forecast returns a forecast for each job of a read that waits or runs. It changes nothing.
func (f *Forecaster) Forecast(r Read) []Job {
	f.mu.RLock()
	defer f.mu.RUnlock()
	s := newScene(r, &f.history)
	var waits []play.Wait
	var alone []play.Fate
	asked := slices.Repeat([]bool{true}, len(s.jobs))
	jobs := f.forecast(s, asked, func() { alone = s.playAlone() }, func() { waits = s.cluster.Reasons(s.jobs) })
	for i := range jobs {
		jobs[i].Reason, jobs[i].Ahead = waits[i].Reason, waits[i].Ahead.Jobs
		jobs[i].notBefore(timeOf(waits[i].Opening))
		if fate := alone[i]; fate.Start != play.Never && !jobs[i].Running {
			jobs[i].Alone = Run{fate.Pool, fate.Nodes, timeOf(fate.Start), timeOf(fate.End)}
		}
	}
	return jobs
}

// forecast returns the times of the asked jobs, in their order. beside is work that may share the plays' cores.
func (f *Forecaster) forecast(s *scene, asked []bool, beside ...func()) []Job {
	// A play goes on until the asked jobs have started, and those that could be preempted have ended.
	watched := make([]bool, len(s.jobs))
	var indexes []int
	for i := range s.jobs {
		if j := &s.jobs[i]; asked[i] {
			watched[i] = willStart(j) || j.Phase == model.PhaseRunning && s.cluster.MayBePreempted(j.Observed) && s.work[i].isKnown()
			indexes = append(indexes, i)
		}
	}
	var r reader
	r.fates = s.playDrawn(watched, append(beside, func() {
		r.census, r.corrector = newCensus(s, &f.history), f.correction.at(s.Now.Unix())
	})...)
	jobs := make([]Job, len(indexes))
	var parts []func()
	for first := 0; first < len(jobs); first += jobsInAPart {
		parts = append(parts, func() {
			for k := first; k < min(first+jobsInAPart, len(jobs)); k++ {
				jobs[k] = r.job(indexes[k])
			}
		})
	}
	sideBySide(parts)
	return jobs
}

// reader reads the forecasts off the plays.
type reader struct {
	*census
	corrector *corrector
	// fates has the jobs' fates in each play.
	fates [][]play.Fate
}

// job returns the forecast for the scene's job i.
func (r *reader) job(i int) Job {
	o := r.jobs[i].Observed
	j := Job{
		ID: o.ID.ID, Name: o.Name, User: o.User, Team: o.Account, Queues: o.Queues, GPUs: cmp.Or(o.GPUs, gpusOf(o)),
		Submitted: o.ID.Submitted, Running: o.Phase != model.PhaseWaiting, Serial: o.Serial, Steered: r.Actions != nil, key: keyOf(o),
	}
	if !j.Running {
		j.SchedulerStart = o.ExpectedStart
	}
	if willStart(&r.jobs[i]) {
		r.addStart(&j, i)
	} else if o.Phase == model.PhaseRunning {
		now := r.Now.Truncate(time.Second).UTC()
		j.End = r.endAfter(Range{now, now, now}, i)
		j.Preemption = r.riskOf(i)
	}
	return j
}

// addStart gives a job its start and its end, or says why the start is not known.
func (r *reader) addStart(j *Job, i int) {
	o := r.jobs[i].Observed
	if !j.Running && !play.Competes(o) {
		j.Unknown = "Dayahead does not model what it waits for"
		return
	}
	starts := make([]int64, len(r.fates))
	for number, fates := range r.fates {
		starts[number] = fates[i].Start
	}
	slices.Sort(starts)
	j.guess = &guess{Features: r.featuresOf(o, starts), User: o.User, At: r.Now.Unix()}
	if starts[len(starts)/2] == play.Never && !r.Always {
		j.Unknown = r.whyNoStart(o)
		return
	}
	waits := r.corrector.waits(&j.guess.Features, o.User)
	now := r.Now.Truncate(time.Second).UTC()
	j.Start = Range{now.Add(r.scale.wait(waits[0])), now.Add(r.scale.wait(waits[1])), now.Add(r.scale.wait(waits[2]))}
	j.End = r.endAfter(j.Start, i)
	j.notBefore(r.jobs[i].Actions.Freed)
}

// notBefore keeps the correction from taking a job's start before a time at which it cannot start, and its end with it.
func (j *Job) notBefore(first time.Time) {
	if j.Start.IsZero() {
		return
	}
	ends := []*time.Time{&j.End.Earliest, &j.End.Expected, &j.End.Latest}
	for i, start := range []*time.Time{&j.Start.Earliest, &j.Start.Expected, &j.Start.Latest} {
		delay := max(0, first.Sub(*start).Truncate(time.Second))
		*start = start.Add(delay)
		if !j.End.IsZero() {
			*ends[i] = ends[i].Add(delay)
		}
	}
}

// whyNoStart says why a job does not start in most plays.
func (r *reader) whyNoStart(o *model.Observed) string {
	endless := 0
	for i, j := range r.jobs {
		if j.Phase == model.PhaseRunning && gpusOf(j.Observed) > 0 && !r.work[i].isKnown() {
			endless++
		}
	}
	if endless > 0 && !o.NotBefore.After(r.Now) {
		return fmt.Sprintf("%d of the running jobs have no time limit, and too few jobs have ended to tell how long they run", endless)
	}
	return fmt.Sprintf("as things stand, it does not start within %.0f days", horizon.Hours()/24)
}

// endAfter returns when a job ends if it works from a start on, or the zero range if that is not known. The start and
// the run time are taken to vary independently.
func (r *reader) endAfter(start Range, i int) Range {
	work := r.work[i]
	if !work.isKnown() {
		return Range{}
	}
	speed := r.cluster.SpeedOf(r.jobs[i].Observed)
	duration := func(seconds float64) time.Duration { return time.Duration(math.Round(seconds)) * time.Second }
	expected := start.Expected.Add(duration(work.median() / speed))
	sooner := math.Hypot(start.Expected.Sub(start.Earliest).Seconds(), (work.median()-work.low())/speed)
	later := math.Hypot(start.Latest.Sub(start.Expected).Seconds(), (work.high()-work.median())/speed)
	return Range{expected.Add(-duration(sooner)), expected, expected.Add(duration(later))}
}

// riskOf returns a running job's risk of preemption, or nil if no job may preempt it.
func (r *reader) riskOf(i int) *Risk {
	o := r.jobs[i].Observed
	if !r.cluster.MayBePreempted(o) {
		return nil
	}
	preempted := 0
	for _, fates := range r.fates {
		if fates[i].Preempted != play.Never {
			preempted++
		}
	}
	return &Risk{Chance: float64(preempted) / float64(len(r.fates)), Cancels: r.cluster.Cancels(o)}
}

// StartOf returns the forecast start of one job of a read, or says why that is not known. It changes nothing.
func (f *Forecaster) StartOf(r Read, id string) (start Range, unknown string) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	s := newScene(r, &f.history)
	asked := make([]bool, len(s.jobs))
	for i, j := range s.jobs {
		asked[i] = j.ID.ID == id
	}
	var waits []play.Wait
	jobs := f.forecast(s, asked, func() { waits = s.cluster.Reasons(s.jobs) })
	if len(jobs) == 0 {
		return Range{}, "its cluster does not have it"
	}
	jobs[0].notBefore(timeOf(waits[slices.Index(asked, true)].Opening))
	return jobs[0].Start, jobs[0].Unknown
}

// MedianStarts returns the start of each waiting job, by its ID, if every job runs for its median time and none arrives.
// Two calls differ only by what differs in their reads, so they show what a change does.
func (f *Forecaster) MedianStarts(r Read) map[string]time.Time {
	f.mu.RLock()
	defer f.mu.RUnlock()
	s := newScene(r, &f.history)
	starts := map[string]time.Time{}
	for i, fate := range s.playMedian(s.jobs) {
		if fate.Start != play.Never {
			starts[s.jobs[i].ID.ID] = timeOf(fate.Start)
		}
	}
	return starts
}

// Model returns the model of a read's cluster, with the usage that the forecaster has counted.
func (f *Forecaster) Model(r Read) *play.Cluster {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return modelOf(r, &f.history)
}
