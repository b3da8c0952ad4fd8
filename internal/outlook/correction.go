package outlook

import (
	"cmp"
	"math"
	"slices"
)

// example is what the plays said of a waiting job at one moment, and what became of the job. It is saved with gob.
type example struct {
	Features features
	User     string
	// At is the moment, in Unix seconds.
	At int64
	// Wait is the job's wait from then on, in doublings. Unless it has Started, that is only the wait so far.
	Wait    float64
	Started bool
	// Again is set if the job had an earlier example.
	Again bool
}

// correction turns the plays' waits into a range that holds for real starts. A regression removes the errors that the
// features explain. The range comes from the errors that are left, with those of like jobs counting most.
// It is saved with gob.
type correction struct {
	// Examples are the latest, oldest first. Dropped counts the earlier ones.
	Examples   []*example
	Dropped    int
	Regression regression
	// Widening moves both ends of a range outwards, as a probability. It grows with each first forecast that fails and
	// shrinks with each that holds, so that in the long run the share heldShare holds. This is adaptive conformal inference.
	Widening float64
}

// add records an example and returns its number. It drops the oldest if there are too many.
func (c *correction) add(e example) (number int) {
	c.Examples = append(c.Examples, &e)
	if len(c.Examples) > mostExamples {
		c.Examples[0] = nil // The array would keep the example in memory.
		c.Examples = c.Examples[1:]
		c.Dropped++
	}
	return c.Dropped + len(c.Examples) - 1
}

// numbered returns the example with a number, or nil if it was dropped.
func (c *correction) numbered(number int) *example {
	if i := number - c.Dropped; i >= 0 && i < len(c.Examples) {
		return c.Examples[i]
	}
	return nil
}

// judge learns whether a first forecast held.
func (c *correction) judge(held bool) {
	c.Widening += wideningStep * heldShare
	if held {
		c.Widening -= wideningStep
	}
	c.Widening = min(max(c.Widening, -mostNarrowing), mostWidening)
}

// residual is how much longer a job waited than the regression says, or has waited so far.
type residual struct {
	*example
	predicted, value float64
	// recency is 1 for an example of just now, and falls within hours. userRecency falls within days.
	recency, userRecency float64
}

// corrector is a correction made ready for one moment. It is safe for concurrent use.
type corrector struct {
	regression regression
	widening   float64
	// mostTrust is below 1 while too few starts are known.
	mostTrust float64
	// residuals are sorted by their value.
	residuals []residual
}

func (c *correction) at(now int64) *corrector {
	ready := &corrector{regression: c.Regression, widening: c.Widening, residuals: make([]residual, len(c.Examples))}
	starts := 0.0
	fade := func(age int64, within float64) float64 { return 1 / square(1+float64(max(0, age))/within) }
	for i, e := range c.Examples {
		predicted := c.Regression.predict(&e.Features)
		if e.Started {
			starts++
		}
		ready.residuals[i] = residual{e, predicted, e.Wait - predicted, fade(now-e.At, recentSeconds), fade(now-e.At, userRecentSeconds)}
	}
	// If most jobs still wait, the lack of starts is itself what there is to learn.
	ready.mostTrust = max(starts/startsForFullTrust, 1-2*starts/max(1, float64(len(c.Examples))))
	slices.SortFunc(ready.residuals, func(a, b residual) int { return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.At, b.At)) })
	return ready
}

func square(x float64) float64 { return x * x }

// weightFor says how much a residual tells of a job's own. It counts more the nearer its predicted wait, its size and
// its limit are, the more recent it is, and if it is the same user's.
func (r *residual) weightFor(f *features, user string, predicted float64) float64 {
	apart := func(feature int, width float64) float64 { return square((r.Features[feature] - f[feature]) / width) }
	alike := math.Exp(-apart(jobSize, sizeWidth) - apart(timeLimit, limitWidth))
	weight := math.Exp(-square((r.predicted-predicted)/waitWidth)-apart(waitedSoFar, waitedWidth)) * (unlikeWeight + alike) * (1 + recentWeight*r.recency)
	if r.User == user {
		weight *= 1 + userWeight*(1+userRecentWeight*alike*r.userRecency)
	}
	return weight
}

// waits returns a job's short, median and long wait, in doublings.
func (c *corrector) waits(f *features, user string) (waits [3]float64) {
	predicted := c.regression.predict(f)
	weights := make([]float64, len(c.residuals))
	for i := range c.residuals {
		weights[i] = c.residuals[i].weightFor(f, user, predicted)
	}
	tail := (1-heldShare)/2 - c.widening
	learned := c.quantiles(weights, [3]float64{tail, 0.5, 1 - tail})
	// With few like jobs to go by, the range is that of the plays, widened by a typical error.
	assumed := math.Hypot((f[longWait]-f[shortWait])/2, assumedError)
	trust := min(total(weights)/(total(weights)+assumptionWeight), c.mostTrust)
	for i, side := range [3]float64{-1, 0, 1} {
		waits[i] = predicted + trust*learned[i] + (1-trust)*side*assumed
	}
	return waits
}

// quantiles returns quantiles of the weighted residuals by Kaplan and Meier's estimator. It takes a job that still waits
// for what it is, a lower bound. Leaving such jobs out would favour short waits.
func (c *corrector) quantiles(weights []float64, probabilities [3]float64) (values [3]float64) {
	atRisk, surviving, found := total(weights), 1.0, 0
	// A quantile that the starts do not reach is the largest value that counts at all.
	negligible := negligibleShare * atRisk
	for i := 0; i < len(weights) && atRisk > negligible && found < len(values); i++ {
		if c.residuals[i].Started {
			surviving *= 1 - weights[i]/atRisk
		}
		atRisk -= weights[i]
		for k := found; k < len(values); k++ {
			values[k] = c.residuals[i].value
		}
		for found < len(values) && 1-surviving >= probabilities[found] {
			found++
		}
	}
	// If the median is not reached, the jobs that still wait only show that it is no lower than theirs.
	for k := found; k < len(values); k++ {
		values[k] = max(values[k], [3]float64{-assumedError, 0, assumedError}[k])
	}
	return values
}
