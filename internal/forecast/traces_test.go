package forecast

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// These tests log the figures of docs/forecast.md.

const cycle = 30 * time.Minute

func TestThetaGPUIsCoveredAsPromised(t *testing.T) {
	jobs := theta(t)
	for name, tick := range map[string]time.Duration{"ended jobs only": 0, "running jobs too": cycle} {
		waiting, running := replay(jobs, tick)
		t.Logf("%s\nwaiting %s\nrunning %s", name, &waiting, &running)
		assert.InDelta(t, 0.8, waiting.coverage(), 0.05, name)
		assert.InDelta(t, 0.8, waiting.shortCovered/waiting.short, 0.05, name)
		assert.InDelta(t, 0.8, running.coverage(), 0.05, name)
		assert.Less(t, waiting.loss, 0.75*waiting.limitLoss, name)
	}
}

func TestPhillyIsCoveredWithoutLimitsOrUsers(t *testing.T) {
	jobs := philly(t)
	waiting, running := replay(jobs, cycle)
	endedOnly, _ := replay(jobs, 0)
	t.Logf("\nwaiting %s\nrunning %s\nwaiting, from ended jobs only %s\nthe best constant loses %.3f h", &waiting, &running, &endedOnly, constantLoss(jobs))
	assert.InDelta(t, 0.8, waiting.coverage(), 0.05)
	assert.Greater(t, running.coverage(), 0.75)
	assert.Less(t, waiting.loss/waiting.forecasts, constantLoss(jobs))
}

// constantLoss is the mean loss of the one forecast for all jobs that is best in hindsight.
func constantLoss(jobs []past) (loss float64) {
	var runtimes []time.Duration
	for _, p := range jobs {
		runtimes = append(runtimes, p.runtime)
	}
	slices.Sort(runtimes)
	for _, runtime := range runtimes {
		loss += pinball(runtimes[int(PlanningQuantile*float64(len(jobs)))], runtime)
	}
	return loss / float64(len(jobs))
}

func TestChronusLimitsAreSeenThrough(t *testing.T) {
	waiting, running := replay(chronus(t), cycle)
	t.Logf("\nwaiting %s\nrunning %s", &waiting, &running)
	for _, s := range []score{waiting, running} {
		assert.Greater(t, s.coverage(), 0.75)
		assert.Less(t, s.loss, 0.2*s.limitLoss)
	}
}
