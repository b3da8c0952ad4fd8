package budget

import (
	"math"
	"time"

	"dayahead/model"
)

// balance is what one team can still spend, while Rank goes through its claims. A [Claim] is the GPUs and hours that one job
// asks for in the next turn. The window is the time that a budget covers.
type balance struct {
	// budget is the team's GPU-hours for the window, and left those of them that are unspent.
	budget, left float64
	// carried is the part of budget that is carried over from earlier windows.
	carried float64
	// unpausableGPUs is how many more GPUs of jobs that cannot be paused may draw on the carried hours.
	unpausableGPUs float64
	// pacedGPUs is how many more GPUs may be charged. It is infinite, unless the team has had a whole budget's hours in the
	// window, free ones included. For such a team it starts at the team's share of the GPUs. Otherwise the hours of a burst
	// would all leave the window at once, and pay for another burst that leaves no GPUs to the teams that are owed hours.
	pacedGPUs float64
}

func (b *Books) balanceOf(team *Team, budget float64, inWindow Use, terms Terms) *balance {
	// Hours that leave the window during the turn can be spent again in that turn. b.At, the time of the last read,
	// and b.window are in seconds.
	windowStartAfterTurn := b.At - b.window + int64(terms.Turn/time.Second)
	shareOfGPUs := team.Share * terms.GPUs
	bal := &balance{
		budget:         budget,
		left:           budget - b.Charged.Since(team.Account, windowStartAfterTurn),
		carried:        budget - b.baseBudget(team, terms),
		unpausableGPUs: shareOfGPUs,
		pacedGPUs:      math.Inf(1),
	}
	if inWindow.total() >= budget {
		bal.pacedGPUs = shareOfGPUs
	}
	return bal
}

// charge sets the Charge of each of a team's claims that has none. Claims that are charged already are paid first.
// The others are charged in order, up to the first that the balance does not cover. That one and all behind it are free,
// so that small jobs do not use up the budget that a large one waits for.
func (b *balance) charge(claims []*Claim) {
	for _, c := range claims {
		if c.Charge == model.Charged {
			b.spend(c)
		}
	}
	covered := b.budget > 0
	for _, c := range claims {
		if c.Charge != "" {
			continue
		}
		covered = covered && b.covers(c)
		if covered {
			c.Charge = model.Charged
			b.spend(c)
		} else {
			c.Charge = model.Free
		}
	}
}

// covers reports whether the balance can pay for a claim. It can if the GPU-hours left are at least half of the claim's
// (coveredShare), or nearly the whole budget (nearlyUnspent), and pacedGPUs is not used up.
// With 200 GPU-hours left of 1,000 and a turn of 8 hours, a job of 32 GPUs is covered, since it claims 32 × 8 = 256.
// One of 64 GPUs claims 512, and is not.
func (b *balance) covers(c *Claim) bool {
	budget, left := b.budget, b.left
	// Beyond unpausableGPUs, such a job may not draw on the carried hours.
	if c.Unpausable && c.GPUs > max(0, b.unpausableGPUs) {
		budget -= b.carried
		left -= b.carried
	}
	return b.pacedGPUs > 0 && left >= min(coveredShare*c.gpuHours(), nearlyUnspent*budget)
}

func (b *balance) spend(c *Claim) {
	b.left -= c.gpuHours()
	b.pacedGPUs -= c.GPUs
	if c.Unpausable {
		b.unpausableGPUs -= c.GPUs
	}
}
