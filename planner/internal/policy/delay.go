package policy

import (
	"cmp"
	"math"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/times"
)

// setCostsOfDelay completes each job's weight, which so far has only its priority and ageing, and gives each waiting
// job its delay ratio. The solver minimises the weighted delay, and steering orders the queue by the ratio. Under budgets,
// the teams' turns decide instead.
func setCostsOfDelay(churn *model.ChurnPolicy, candidates []*candidate) {
	fullChurnCost := churn.Cost
	clusters := map[*fleet.Cluster][]*candidate{}
	for _, c := range candidates {
		clusters[c.Cluster] = append(clusters[c.Cluster], c)
	}
	for _, jobs := range clusters {
		meanGPUs, mostImpatience := 0.0, 1.0
		for _, c := range jobs {
			meanGPUs += float64(c.Job.GPUs()) / float64(len(jobs))
			mostImpatience = max(mostImpatience, c.impatience())
		}
		// The price of a change of plan shrinks with the waiting jobs' weights, or it would come to outweigh them all.
		churn.Cost = min(churn.Cost, fullChurnCost/mostImpatience)
		for _, c := range jobs {
			c.weightBeforeDelay = c.Job.Weight
			weight := *c.Job.Weight * sizeFactor(c.Job.GPUs(), meanGPUs)
			if c.Job.Running == nil {
				weight *= c.impatience()
				c.DelayRatio = c.delayRatio(weight)
				// Waiting jobs count only against each other. Otherwise a long wait would come to outweigh a deadline, or
				// the price of a pause.
				weight /= mostImpatience
			}
			c.Job.Weight = new(weight)
		}
	}
}

// sizeFactor makes each job count for a little more than its GPUs, since its owner waits however small it is. Where
// jobs have 16 GPUs on average, the factor is 3.5 for a job of 1 GPU, 1 for one of 16, and 0.84 for one of 256.
func sizeFactor(gpus int, meanGPUs float64) float64 {
	return (1 + costPerJob*meanGPUs/float64(max(1, gpus))) / (1 + costPerJob)
}

// impatience returns how many times more an hour's delay of the job costs than that of a new job on one node. It grows with
// the square of the wait: it is 3.5 at half of the job's patience, 11 at all of it, and 41 at twice as much.
// A job that runs, or could not start, has 1.
//
// Each job that passes a gang puts off the time at which its nodes are all free, often past the horizon, where the plan sees
// no cost. So a gang begins higher, at up to 3 if it needs all its home pools, and has less patience, down to a fifth.
func (c *candidate) impatience() float64 {
	share := min(1, c.gangFraction())
	patience := c.policy.Config.Patience.Hours() * (1 - gangImpatience*share)
	if patience == 0 || !c.IsFreeToStart() {
		return 1
	}
	return min(1+gangHeadStart*share+costAtPatience*math.Pow(c.Waited().Hours()/patience, 2), maxImpatience)
}

// delayRatio returns what an hour's delay of the job costs, over the GPU-hours for which the job would delay others.
// To start jobs in falling order of that ratio is Smith's rule.
func (c *candidate) delayRatio(weight float64) float64 {
	runTime := times.Scale(time.Duration(c.Job.Work), 1/c.Speed.Slowest) + runTimeAllowance
	price := max(c.policy.Config.Policy.Classes[c.Job.Class].Waiting, leastWaitingPrice)
	return weight * price / runTime.Hours()
}

// bookingWeight returns the weight by which bookings compare a waiting job with running ones.
func (c *candidate) bookingWeight() float64 { return *cmp.Or(c.weightBeforeDelay, c.Job.Weight) }
