package outlook

import "math"

// regression predicts a wait from the features, in doublings. It is the plays' mean wait, plus a linear term that is
// fitted to the past errors of that mean. The zero value adds nothing. It is saved with gob.
type regression struct {
	Intercept float64
	Slopes    features
}

func (r *regression) predict(f *features) float64 {
	wait := f[meanWait] + r.Intercept
	for i, slope := range r.Slopes {
		wait += slope * f[i]
	}
	return wait
}

// target returns the wait that a guess teaches, and how much it counts. Large errors count less, so that the fit goes
// for the median. Of a job that still waits, only a lower bound is known. That teaches nothing until the bound comes near
// the prediction, and the job is then taken to wait a little longer than both.
func (r *regression) target(g *guess) (wait, weight float64) {
	predicted := r.predict(&g.Features)
	wait = g.Wait
	if !g.Started {
		if wait < predicted-1 {
			return 0, 0
		}
		wait = max(wait, predicted) + waitBeyondBound
	}
	return wait, 1 / max(1, math.Abs(wait-predicted))
}

// refit makes one round of iteratively reweighted ridge regression. The rounds of successive calls add up.
func (r *regression) refit(guesses []*guess) {
	const terms = featureCount + 1 // The last is the intercept.
	mean, deviation := standardize(guesses)
	// These are the normal equations, in standardized features.
	var left [terms][terms]float64
	var right, x, solution [terms]float64
	for _, g := range guesses {
		wait, weight := r.target(g)
		for i := range g.Features {
			x[i] = (g.Features[i] - mean[i]) / deviation[i]
		}
		x[featureCount] = 1
		for i := range x {
			weighted := weight * x[i]
			right[i] += weighted * (wait - g.Features[meanWait])
			for k := range x {
				left[i][k] += weighted * x[k]
			}
		}
	}
	// Gauss-Seidel converges, since the ridge makes the matrix positive definite.
	for range regressionSweeps {
		for i := range solution {
			rest := right[i] + left[i][i]*solution[i]
			for k := range solution {
				rest -= left[i][k] * solution[k]
			}
			solution[i] = rest / (left[i][i] + ridge)
		}
	}
	r.Intercept = solution[featureCount]
	for i := range r.Slopes {
		r.Slopes[i] = solution[i] / deviation[i]
		r.Intercept -= r.Slopes[i] * mean[i]
	}
}

// standardize returns the mean and the standard deviation of each feature. The latter is raised by leastDeviation, so
// that a feature which has hardly varied gets no steep slope.
func standardize(guesses []*guess) (mean, deviation features) {
	n := float64(max(1, len(guesses)))
	for _, g := range guesses {
		for i, value := range &g.Features {
			mean[i] += value / n
			deviation[i] += value * value / n
		}
	}
	for i := range deviation {
		deviation[i] = math.Sqrt(max(0, deviation[i]-mean[i]*mean[i])) + leastDeviation
	}
	return mean, deviation
}
