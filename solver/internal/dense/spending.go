package dense

import (
	"math"

	"dayahead/model"
)

// Unlimited stands for an absent spending limit.
const Unlimited = math.MaxInt64 / 4

// rentUnit is the share of the limit on rent that counts as 1. Rent is summed in integers, so that sums do not drift.
const rentUnit = 1e-12

// RentOf returns how much of RentBudget a run of length slots takes. place is an index in the job's Places. A run
// counts up to the job's time limit if that is longer.
func (j *Job) RentOf(place, length int) int {
	rent := j.Places[place].budgetPerSlot * float64(max(length, j.LimitSlots))
	// Twice the whole limit is as forbidden as any more, and cannot overflow.
	return int(min(rent, 2/rentUnit))
}

func (p *Problem) addBudget() {
	budget := p.Snapshot.Budget
	p.RentBudget, p.PauseBudget = Unlimited, Unlimited
	if budget.Rent != nil {
		p.RentBudget = int(1 / rentUnit)
	}
	if budget.PausedGPUs != nil {
		p.PauseBudget = *budget.PausedGPUs
	}
}

// budgetPerSlot returns how much of RentBudget one slot of a job's run in a pool takes.
func (p *Problem) budgetPerSlot(job *model.Job, pool *Pool) float64 {
	budget, rent := p.Snapshot.Budget.Rent, p.rentPerSlot(job, pool)
	if budget == nil || rent == 0 || job.SentToCloud {
		return 0
	}
	return rent / *budget / rentUnit
}
