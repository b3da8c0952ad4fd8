package outlook

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// playInput is a read in the form that plays start from.
type playInput struct {
	Read
	cluster *play.Cluster
	// jobs are those that have not ended, with Dayahead's actions. work has the spread of each one's work.
	jobs     []play.Job
	work     []*workSpread
	arrivals arrivals
	// until is when a play ends at the latest.
	until int64
}

func modelOf(r Read, h *history) *play.Cluster {
	setting := play.Setting{Now: r.Now, Speeds: r.Speeds}
	h.addFairShare(&setting, &r.State.Scheduling)
	return play.New(r.State, setting)
}

func newPlayInput(r Read, h *history) *playInput {
	s := &playInput{Read: r, cluster: modelOf(r, h), until: r.Now.Add(horizon).Unix()}
	s.jobs = play.JobsOf(r.State, r.Actions)
	s.work = spreadsOf(s.jobs, s.cluster, r.RunTimes, r.Now)
	s.arrivals = newArrivals(h, s)
	return s
}

// size is about how much work a play is.
func (s *playInput) size() int { return len(s.jobs) * s.cluster.Nodes() }

// workBy returns each job's work, as pick takes it from the job's spread.
func (s *playInput) workBy(pick func(*workSpread) float64) []float64 {
	work := make([]float64, len(s.work))
	for i, spread := range s.work {
		work[i] = pick(spread)
	}
	return work
}

// playDrawn returns the fates in several plays, each with its own run times and arrivals. The more jobs and nodes
// there are, the fewer plays it makes. The functions in beside are run on the same cores. cutShort says that a play
// took too much work to be finished.
func (s *playInput) playDrawn(watched []bool, beside ...func()) (fates [][]play.Fate, cutShort bool) {
	fates = make([][]play.Fate, min(max(leastPlays, playedSize/max(1, s.size())), mostPlays))
	cut := make([]bool, len(fates))
	for number := range fates {
		beside = append(beside, func() {
			work := s.workBy(func(w *workSpread) float64 { return w.inPlay(number) })
			fates[number], cut[number] = s.cluster.Play(s.jobs, play.Future{Work: work, NextArrival: s.arrivals.forPlay(number), Watched: watched, Until: s.until})
		})
	}
	sideBySide(beside)
	return fates, slices.Contains(cut, true)
}

// playMedian returns the fates if every job runs for its median time and none arrives.
func (s *playInput) playMedian(jobs []play.Job) []play.Fate {
	fates, _ := s.cluster.Play(jobs, play.Future{Work: s.workBy((*workSpread).median), Until: s.until, WithNodes: true})
	return fates
}

// playAlone is playMedian without Dayahead's actions.
func (s *playInput) playAlone() []play.Fate {
	state := *s.State
	state.Headroom = nil
	alone := *s
	alone.cluster = play.New(&state, s.cluster.Setting())
	return alone.playMedian(play.JobsOf(&state, nil))
}

// playByLimits returns the fates if every job runs to its time limit and none arrives, which is how Slurm estimates.
func (s *playInput) playByLimits(watched []bool) []play.Fate {
	work := slices.Repeat([]float64{play.ToItsLimit}, len(s.jobs))
	fates, _ := s.cluster.Play(s.jobs, play.Future{Work: work, Watched: watched, Until: s.until})
	return fates
}

// willStart reports whether a job waits, or is to be paused and queued again.
func willStart(j *play.Job) bool { return j.Phase == model.PhaseWaiting || !j.Actions.Freed.IsZero() }

// sideBySide calls the functions on all cores. A panic in one goes on in the caller's goroutine, which may recover it.
func sideBySide(calls []func()) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	panics := make([]any, len(calls))
	for i, call := range calls {
		group.Go(func() error {
			defer func() { panics[i] = recover() }()
			call()
			return nil
		})
	}
	_ = group.Wait() // No call returns an error.
	for _, cause := range panics {
		if cause != nil {
			panic(cause)
		}
	}
}
