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

// target returns the wait that an example teaches, and how much it counts. Large errors count less, so that the fit goes
// for the median. Of a job that still waits, only a lower bound is known. That teaches nothing until the bound comes near
// the prediction, and the job is then taken to wait a little longer than both.
func (r *regression) target(e *example) (wait, weight float64) {
	predicted := r.predict(&e.Features)
	wait = e.Wait
	if !e.Started {
		if wait < predicted-1 {
			return 0, 0
		}
		wait = max(wait, predicted) + waitBeyondBound
	}
	return wait, 1 / max(1, math.Abs(wait-predicted))
}

// refit makes one round of iteratively reweighted ridge regression. The rounds of successive calls add up.
func (r *regression) refit(examples []*example) {
	const terms = featureCount + 1 // The last is the intercept.
	mean, deviation := standardize(examples)
	// These are the normal equations, in standardized features.
	var left [terms][terms]float64
	var right, x, solution [terms]float64
	for _, e := range examples {
		wait, weight := r.target(e)
		for i := range e.Features {
			x[i] = (e.Features[i] - mean[i]) / deviation[i]
		}
		x[featureCount] = 1
		for i := range x {
			weighted := weight * x[i]
			right[i] += weighted * (wait - e.Features[meanWait])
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
func standardize(examples []*example) (mean, deviation features) {
	n := float64(max(1, len(examples)))
	for _, e := range examples {
		for i, value := range &e.Features {
			mean[i] += value / n
			deviation[i] += value * value / n
		}
	}
	for i := range deviation {
		deviation[i] = math.Sqrt(max(0, deviation[i]-mean[i]*mean[i])) + leastDeviation
	}
	return mean, deviation
}
