package outlook

import (
	"hash/fnv"
	"strconv"
	"time"

	"dayahead/internal/forecast"
	"dayahead/internal/scheduler/play"
	"dayahead/model"
)

// workSpread is the work that a job has left, in seconds at speed 1, at each of workQuantiles.
type workSpread struct {
	at [len(workQuantiles)]float64
	// offset decides which play gets which quantile. Like jobs have the same, since they tend to run alike.
	offset int
}

// workQuantiles are the middles of equal parts of a distribution, so that each is as likely as any other.
var workQuantiles = func() (quantiles [15]float64) {
	for i := range quantiles {
		quantiles[i] = (float64(i) + 0.5) / float64(len(quantiles))
	}
	return quantiles
}()

// low, median and high are the quantiles 0.1, 0.5 and 0.9.
func (w *workSpread) low() float64    { return w.at[1] }
func (w *workSpread) median() float64 { return w.at[len(w.at)/2] }
func (w *workSpread) high() float64   { return w.at[len(w.at)-2] }

// isKnown is false for a job with neither a time limit nor a history.
func (w *workSpread) isKnown() bool { return w.median() != play.ToItsLimit }

// stride is how many quantiles apart two successive plays are. It is prime to the number of quantiles, and so large that
// a few plays already cover low and high ones.
const stride = 4

// inPlay returns the job's work in the play with a number.
func (w *workSpread) inPlay(number int) float64 {
	return w.at[(w.offset+stride*number)%len(w.at)]
}

// spreadsOf forecasts the work of each job.
func spreadsOf(jobs []play.Job, cluster *play.Cluster, runTimes *forecast.Model, now time.Time) []*workSpread {
	spreads := make([]*workSpread, len(jobs))
	known := map[forecast.Job]*workSpread{}
	for i, j := range jobs {
		var ran time.Duration
		if j.Phase != model.PhaseWaiting && !j.Started.IsZero() {
			ran = max(0, now.Sub(j.Started))
		}
		described := forecast.JobOf(j.Observed, cluster.SpeedOf(j.Observed), ran)
		if known[described] == nil {
			known[described] = newSpread(described, runTimes)
		}
		spreads[i] = known[described]
	}
	return spreads
}

// newSpread forecasts one job's work. Without a history, the job is as likely to end at any time up to its limit.
func newSpread(job forecast.Job, runTimes *forecast.Model) *workSpread {
	var estimates [len(workQuantiles)]forecast.Estimate
	runTimes.LeftAt(job, workQuantiles[:], estimates[:])
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(job.User + job.Team + job.Limit.String() + strconv.Itoa(job.GPUs))) // It never fails.
	w := &workSpread{offset: int(hash.Sum32() % uint32(len(workQuantiles)))}
	for i, estimate := range estimates {
		switch estimate.Basis {
		case forecast.History:
			w.at[i] = estimate.Quantile.Seconds()
		case forecast.Limit:
			w.at[i] = estimate.Quantile.Seconds() * workQuantiles[i]
		default:
			w.at[i] = play.ToItsLimit
		}
	}
	return w
}
