package backtest

import (
	"math"
	"slices"
	"time"

	"dayahead/internal/outlook"
	"dayahead/model"
)

// Score says how near some forecasts were to the real starts. Errors are in doublings of the wait with Floor added:
// an error of 1 is a factor of two.
type Score struct {
	// Name is empty for the score of all forecasts.
	Name      string `json:"name,omitzero"`
	Forecasts int    `json:"forecasts"`
	// Error is the mean error of the expected start, and ErrorByLimits that of the estimate by time limits.
	Error         float64 `json:"error"`
	ErrorByLimits float64 `json:"error_by_limits"`
	// Off and OffByLimits are the median distances from the real start.
	Off         model.Duration `json:"off"`
	OffByLimits model.Duration `json:"off_by_limits"`
	// Held is the share of the starts that lay in their range, which should be 0.8.
	Held float64 `json:"held"`
	// Interval is the mean width of a range, plus missPenalty times the distance of a start outside it.
	Interval float64 `json:"interval"`
}

// missPenalty makes Interval the interval score of a range that should hold four times in five.
const missPenalty = 10

// waitRanges are those of Result.ByWait, each up to its longest expected wait.
var waitRanges = []struct {
	name    string
	longest time.Duration
}{{"under 1 h", time.Hour}, {"1 to 6 h", 6 * time.Hour}, {"6 to 24 h", 24 * time.Hour}, {"over 24 h", math.MaxInt64}}

// scored returns the answers after the warm-up.
func (r *Result) scored() []outlook.Answer {
	return slices.DeleteFunc(slices.Clone(r.answers), func(a outlook.Answer) bool { return a.At.Before(r.ScoredFrom) })
}

// score fills in the scores.
func (r *Result) score() {
	scored := r.scored()
	r.All, r.ByWait = scoreOf("", scored), []Score{}
	var shortest time.Duration
	for _, waits := range waitRanges {
		within := slices.DeleteFunc(slices.Clone(scored), func(a outlook.Answer) bool {
			wait := a.Start.Expected.Sub(a.At)
			return wait < shortest || wait >= waits.longest
		})
		if len(within) > 0 {
			r.ByWait = append(r.ByWait, scoreOf(waits.name, within))
		}
		shortest = waits.longest
	}
}

func scoreOf(name string, answers []outlook.Answer) Score {
	s := Score{Name: name, Forecasts: len(answers)}
	if len(answers) == 0 {
		return s
	}
	var off, offByLimits []time.Duration
	for _, a := range answers {
		doublings := func(t time.Time) float64 { return math.Log2((max(0, t.Sub(a.At)) + Floor).Seconds()) }
		started, low, high := doublings(a.Job.Started), doublings(a.Start.Earliest), doublings(a.Start.Latest)
		s.Error += math.Abs(started - doublings(a.Start.Expected))
		s.ErrorByLimits += math.Abs(started - doublings(a.ByLimits))
		s.Interval += high - low + missPenalty*(max(0, low-started)+max(0, started-high))
		if a.Start.Holds(a.Job.Started) {
			s.Held++
		}
		off = append(off, a.Start.Expected.Sub(a.Job.Started).Abs())
		offByLimits = append(offByLimits, a.ByLimits.Sub(a.Job.Started).Abs())
	}
	for _, sum := range []*float64{&s.Error, &s.ErrorByLimits, &s.Held, &s.Interval} {
		*sum /= float64(len(answers))
	}
	s.Off, s.OffByLimits = median(off), median(offByLimits)
	return s
}

// median sorts its argument, and returns the middle to the minute.
func median(durations []time.Duration) model.Duration {
	slices.Sort(durations)
	return model.Duration(durations[len(durations)/2].Round(time.Minute))
}
