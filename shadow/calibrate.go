package shadow

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"dayahead/adapters/sim"
)

// Calibration says how close the simulated scheduler comes to a history's real starts, before and after its settings
// are fitted to them.
type Calibration struct {
	// Jobs counts the jobs that had a real start. The figures are of those jobs alone.
	Jobs int `json:"jobs"`
	// Real is what happened, Default the scheduler before the fit, and Fitted after it.
	Real    Load `json:"real"`
	Default Load `json:"default"`
	Fitted  Load `json:"fitted"`
	// Settings are the best that the fit found, and Tried counts the settings that it replayed.
	Settings Settings `json:"settings"`
	Tried    int      `json:"tried"`
	// Warnings is empty if the fit is good.
	Warnings []string `json:"warnings"`
}

// Load is how busy a fleet was, and how long jobs waited for their first start.
type Load struct {
	// Busy is the GPU-hours that the jobs held on own nodes, as a share, from 0 to 1, of those that were up.
	Busy float64 `json:"busy"`
	// Wait covers all jobs, and WaitsBySize has an entry for each range of job sizes.
	Wait        Waits   `json:"wait"`
	WaitsBySize []Waits `json:"waits_by_size"`
}

// Settings are those of [sim.Scheduler] that a fit may change.
type Settings struct {
	// AgeWeight is the priority that a job gains by waiting for the scheduler's MaxAge, 7 days by default. SizeWeight
	// is the priority that a job as large as the fleet gains. A shorter wait or a smaller job gains in proportion.
	AgeWeight  int64 `json:"age_weight"`
	SizeWeight int64 `json:"size_weight"`
	// FairShareWeight is the priority that the user who has used least gains.
	FairShareWeight int64 `json:"fair_share_weight"`
	// Backfill says whether the scheduler backfills, and IntervalSeconds is the time between two rounds of that.
	Backfill        bool    `json:"backfill"`
	IntervalSeconds float64 `json:"interval_seconds"`
	// Depth is how many waiting jobs a round of backfill tries in each pool.
	Depth int `json:"depth"`
	// Booked is how many of those jobs may get a future start, which the jobs that pass them must not delay.
	Booked int `json:"booked"`
	// WindowSeconds is how far ahead such a start may lie. Zero means that there is no limit.
	WindowSeconds float64 `json:"window_seconds"`
}

func (s Settings) String() string {
	order := fmt.Sprintf("age weight %d, size weight %d", s.AgeWeight, s.SizeWeight)
	if s.FairShareWeight != 0 {
		order += fmt.Sprintf(", fair-share weight %d", s.FairShareWeight)
	} else if s.SizeWeight == 0 {
		order = "order of arrival"
	}
	if !s.Backfill {
		return order + ", no backfill"
	}
	text := fmt.Sprintf("%s, backfill every %.0f s to a depth of %d, with up to %d booked", order, s.IntervalSeconds, s.Depth, s.Booked)
	if s.WindowSeconds > 0 {
		text += fmt.Sprintf(" within %.0f h", s.WindowSeconds/3600)
	}
	return text
}

// fitStep changes one setting, or a few that belong together.
type fitStep = func(*sim.Scheduler)

// fitSteps returns the values to try for each setting, beginning with the setting that matters most. Fair share is
// tried only if the jobs have several owners.
func fitSteps(jobs []sim.Job) [][]fitStep {
	var booked, fairShare, order, window, depth, interval []fitStep
	for _, n := range []int{0, 1, 5, 50} {
		booked = append(booked, func(s *sim.Scheduler) {
			s.Backfill = true
			s.Booked = n
		})
	}
	booked = append(booked, func(s *sim.Scheduler) { s.Backfill = false })
	// Only the ratio of the size weight to the age weight counts, so the age weight is fixed. With a size weight of
	// 15,000, a job as large as the fleet gains as much as by waiting 15% of 7 days, or about a day. A negative size
	// weight favours small jobs.
	for _, sizeWeight := range []int64{0, -1_000_000, -15_000, -2_000, 2_000, 15_000, 1_000_000} {
		order = append(order, func(s *sim.Scheduler) { setWeights(s, sizeWeight, s.FairShareWeight) })
	}
	hasOtherOwner := func(job sim.Job) bool { return job.User != jobs[0].User || job.Team != jobs[0].Team }
	if slices.ContainsFunc(jobs, hasOtherOwner) {
		for _, weight := range []int64{0, 15_000, 1_000_000} {
			fairShare = append(fairShare, func(s *sim.Scheduler) { setWeights(s, s.SizeWeight, weight) })
		}
	}
	for _, ahead := range []time.Duration{0, 4 * time.Hour, 24 * time.Hour} {
		window = append(window, func(s *sim.Scheduler) { s.Window = ahead })
	}
	for _, n := range []int{10, 100, 500} {
		depth = append(depth, func(s *sim.Scheduler) { s.Depth = n })
	}
	for _, every := range []time.Duration{30 * time.Second, 2 * time.Minute, 10 * time.Minute} {
		interval = append(interval, func(s *sim.Scheduler) { s.Interval = every })
	}
	return [][]fitStep{booked, fairShare, order, window, depth, interval}
}

// setWeights sets the weights of size and of fair share, and that of age beside them.
func setWeights(s *sim.Scheduler, size, fairShare int64) {
	s.SizeWeight, s.FairShareWeight = size, fairShare
	s.AgeWeight = 100_000
	if size == 0 && fairShare == 0 {
		s.AgeWeight = 0 // All weights at zero are the default, which is the order of arrival.
	}
}

// fit is a search for the settings under which the scheduler comes closest to the real starts.
type fit struct {
	scenario sim.Scenario
	// progress is told which share of the fit is done, from 0 to 1.
	progress func(share float64)
	// tried holds the result of each replay so far. There may be up to maxReplays.
	tried      map[sim.Scheduler]Load
	maxReplays int
	// real is the history's own load, over the jobs that have a real start and can run. jobs counts them.
	real Load
	jobs int
}

// calibrate fits the scheduler's settings to the real starts, and returns a copy of the scenario with the fitted
// settings. If fewer than half of the jobs have a real start, it returns nil and the scenario unchanged.
func calibrate(ctx context.Context, s *sim.Scenario, progress func(float64)) (*Calibration, *sim.Scenario, error) {
	withRealStart := 0
	for i := range s.Jobs {
		if hasRealStart(&s.Jobs[i]) {
			withRealStart++
		}
	}
	if withRealStart == 0 || 2*withRealStart < len(s.Jobs) {
		return nil, s, nil
	}
	// Each replay simulates all jobs, so a longer history gets fewer replays.
	f := &fit{
		scenario: *s, progress: progress, tried: map[sim.Scheduler]Load{},
		maxReplays: max(minFitReplays, min(maxFitReplays, maxJobsOverAllReplays/len(s.Jobs))),
	}
	best, err := f.search(ctx, s.Scheduler)
	if err != nil || f.jobs == 0 {
		return nil, s, err
	}
	progress(1)
	f.scenario.Scheduler = best
	c := &Calibration{
		Jobs: f.jobs, Real: f.real, Default: f.tried[s.Scheduler], Fitted: f.tried[best], Tried: len(f.tried),
		Settings: Settings{
			AgeWeight: best.AgeWeight, SizeWeight: best.SizeWeight, FairShareWeight: best.FairShareWeight,
			Backfill: best.Backfill, Depth: best.Depth, Booked: best.Booked,
			IntervalSeconds: best.Interval.Seconds(), WindowSeconds: best.Window.Seconds(),
		},
	}
	c.Warnings = c.Fitted.warningsAgainst(c.Real)
	return c, &f.scenario, nil
}

func hasRealStart(job *sim.Job) bool {
	return !job.Started.IsZero() && !job.Started.Before(job.Submitted)
}

// search is a coordinate descent from the given settings: it tries each value of one setting at a time, keeps those
// that lower the misfit, and repeats until none does.
func (f *fit) search(ctx context.Context, best sim.Scheduler) (sim.Scheduler, error) {
	leastMisfit, err := f.misfit(ctx, best)
	for gained := true; gained && err == nil; {
		gained = false
		for _, steps := range fitSteps(f.scenario.Jobs) {
			for _, step := range steps {
				next := best
				step(&next)
				misfit, err := f.misfit(ctx, next)
				if err != nil {
					return best, err
				}
				if misfit < leastMisfit-minFitGain {
					best, leastMisfit = next, misfit
					gained = true
				}
			}
		}
	}
	return best, err
}

// misfit replays the scheduler with some settings, and returns a weighted sum of how far its figures are from the real
// ones, each in units of its tolerance. For example, Busy has a tolerance of 0.02, so 0.84 in place of 0.80 adds 2. A
// wait has a tolerance of 20%, so a p90 wait of 12 hours in place of 10 adds about 1. Once the replays are used up, new
// settings have an infinite misfit.
func (f *fit) misfit(ctx context.Context, settings sim.Scheduler) (float64, error) {
	load, known := f.tried[settings]
	if !known {
		if len(f.tried) >= f.maxReplays {
			return math.Inf(1), nil
		}
		f.progress(float64(len(f.tried)) / float64(f.maxReplays))
		f.scenario.Scheduler = settings
		r := &replay{scenario: &f.scenario, progress: func(float64) {}}
		if err := r.run(ctx, PolicyScheduler); err != nil {
			return 0, err
		}
		f.real, load = loads(&f.scenario, r.cluster.Log())
		f.tried[settings] = load
		f.jobs = load.Wait.Jobs
	}
	// waitError is 1 if one wait is longer than the other by waitTolerance. Adding waitNoise, a minute, to both keeps
	// very short waits from giving large ratios.
	waitError := func(got, want float64) float64 {
		return math.Abs(math.Log((got+waitNoise.Seconds())/(want+waitNoise.Seconds()))) / math.Log(1+waitTolerance)
	}
	misfit := math.Abs(load.Busy-f.real.Busy)/busyTolerance +
		waitError(load.Wait.P90Seconds, f.real.Wait.P90Seconds) + waitError(load.Wait.MeanSeconds, f.real.Wait.MeanSeconds)/2
	// Without the median, a scheduler with no backfill could pass for one whose long waits have other
	// causes, and any other policy would look better than it is.
	misfit += waitError(load.Wait.P50Seconds, f.real.Wait.P50Seconds) / 2
	for i, want := range f.real.WaitsBySize {
		misfit += waitError(load.WaitsBySize[i].P90Seconds, want.P90Seconds) / float64(2*len(f.real.WaitsBySize))
	}
	return misfit, nil
}

// loads returns the real and the simulated load of the jobs that have a real start and can run in the replay. A real
// run is taken to be as long as the job's run time.
func loads(s *sim.Scenario, log *sim.Log) (actual, simulated Load) {
	eval := newEvaluator(s, log)
	covered := measuredPeriod(s)
	var realWaits, simulatedWaits waitsBySize
	for job, runs := range eval.runs {
		fate := &log.Jobs[job]
		// fate.Objection is set for a job that can never run on the simulated fleet.
		if !hasRealStart(fate.Job) || fate.Objection != "" {
			continue
		}
		// fate.Gang is the number of GPUs that the job holds. fate.Started is its real start, from the history. Both
		// Busy fields sum GPU-hours here, and become shares after the loop.
		actual.Busy += float64(fate.Gang) * covered.overlap(fate.Started, fate.Started.Add(fate.Runtime)).hours()
		// A job that never started counts as waiting until the simulation was stopped.
		firstStart := log.Stopped
		for i, run := range runs {
			if i == 0 {
				firstStart = run.Start
			}
			if run.Pool.Rent == nil {
				simulated.Busy += float64(fate.Gang) * covered.overlap(run.Start, run.End).hours()
			}
		}
		// A job of the warm-up holds GPUs, but its wait began before the replay did.
		if !covered.contains(submittedSecond(fate)) {
			continue
		}
		realWaits.add(fate.Gang, fate.Started.Sub(fate.Submitted))
		// The simulation counts whole seconds, so this wait begins at fate.Submitted rounded down to a second.
		simulatedWaits.add(fate.Gang, firstStart.Sub(submittedSecond(fate)))
	}
	if up := eval.upHours(covered); up > 0 {
		actual.Busy /= up
		simulated.Busy /= up
	}
	actual.Wait, actual.WaitsBySize = realWaits.summarize()
	simulated.Wait, simulated.WaitsBySize = simulatedWaits.summarize()
	return actual, simulated
}

// warningsAgainst returns a warning for each figure of a fitted load that is further from the real one than its
// tolerance.
func (l Load) warningsAgainst(actual Load) []string {
	const distrust = "; the simulated scheduler is not like the real one, so trust small differences between the policies less"
	warnings := []string{}
	if actual.Busy > 1+busyTolerance {
		warnings = append(warnings, fmt.Sprintf("the jobs really held %.1f%% of this fleet's GPU-hours, so they ran on a larger one; check the fleet's size",
			100*actual.Busy))
	} else if math.Abs(l.Busy-actual.Busy) > busyTolerance {
		warnings = append(warnings, fmt.Sprintf("after the fit the fleet is %.1f%% busy, and was really %.1f%%%s",
			100*l.Busy, 100*actual.Busy, distrust))
	}
	got, want := l.Wait.P90Seconds, actual.Wait.P90Seconds
	if math.Abs(got-want) > max(waitTolerance*want, waitNoise.Seconds()) {
		warnings = append(warnings, fmt.Sprintf("after the fit the p90 wait is %s, and was really %s%s", Roughly(got), Roughly(want), distrust))
	}
	return warnings
}
