package solver

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/solver/internal/dense"
)

// indexOpenPart returns the open part of a snapshot: what is left to decide. It returns that part both in the
// solver's indexes, and as a model.Problem that has its rules.
//
// A settled job has only one choice, because of a booking, an expected preemption or a drain. It keeps its index, but
// is replaced by a stand-in that has no choice and takes only its present nodes. Its new run becomes a block and an occupant. So the
// cost of every plan for the open part differs from the true cost by the same amount: settledCost.
func indexOpenPart(s model.Snapshot, rules *model.Problem) (*dense.Problem, *model.Problem, error) {
	settled := rules.Settled()
	if len(settled) == 0 {
		return dense.New(&s, rules), rules, nil
	}
	s.Jobs, s.Blocks = slices.Clone(s.Jobs), slices.Clone(s.Blocks)
	s.Occupants = slices.Clone(s.Occupants)
	s.Caps, s.Budget = rules.Left()
	// The drains have settled their jobs already, and must not settle any again.
	for i := range s.Blocks {
		s.Blocks[i].Drain = false
	}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		if own, ok := settled[job.ID]; ok {
			*job = withoutChoice(&s, job, own)
			if own.Block != nil {
				s.Blocks = append(s.Blocks, *own.Block)
				s.Occupants = append(s.Occupants, *own.Occupant)
			}
		}
		// The end of a settled predecessor is known, so it becomes a NotBefore.
		job.After = slices.DeleteFunc(slices.Clone(job.After), func(id string) bool {
			before, ok := settled[id]
			if ok && before.Ends.After(job.NotBefore) {
				job.NotBefore = before.Ends
			}
			return ok
		})
	}
	open, err := model.NewProblem(s)
	if err != nil {
		return nil, nil, err
	}
	return dense.New(&s, open), open, nil
}

// withoutChoice returns the stand-in for a settled job. It may run nowhere, its work has no value, and it ends when the
// real job vacates its present nodes.
func withoutChoice(s *model.Snapshot, job *model.Job, own model.Settled) model.Job {
	standIn := model.Job{
		ID: job.ID, Class: job.Class, Nodes: job.Nodes, GPUsPerNode: job.GPUsPerNode, Takes: job.Takes, Tier: job.Tier,
		Needs: job.Needs, RackRules: job.RackRules, Sites: []string{}, Weight: new(0.0),
	}
	untilVacated := own.Frees.Sub(s.Now)
	switch {
	case job.Running == nil: // A waiting job has no nodes to keep.
	case untilVacated == 0: // The job vacates its nodes at once.
		standIn.Tier = math.MaxInt32 // It now counts as waiting, and must not become the lowest tier.
	default:
		// Work is rounded up to whole slots. With half a slot less, a rounding error cannot add a slot.
		remaining := untilVacated - time.Duration(s.Policy.Slot)/2
		standIn.Work = model.Duration(float64(remaining) * speedOf(s, job.Running.Pool))
		standIn.Running = &model.Running{Pool: job.Running.Pool, Nodes: job.Running.Nodes, Resources: job.Running.Resources}
		standIn.Caps = job.Caps
	}
	return standIn
}

// speedOf returns the speed of a pool's GPUs, or 1 for a pool that the snapshot lacks.
func speedOf(s *model.Snapshot, pool string) float64 {
	for _, site := range s.Sites {
		if i := slices.IndexFunc(site.Pools, func(p model.Pool) bool { return p.Name == pool }); i >= 0 {
			return s.GPUTypes[site.Pools[i].GPUType].Speed
		}
	}
	return 1
}

// settledCost returns what must be added to the cost of a plan for the open part, to give its cost for the whole
// snapshot.
func settledCost(whole *model.Snapshot, rules *model.Problem, open *dense.Problem) (extra float64, err error) {
	for j := range whole.Jobs {
		if own, ok := rules.Settled()[whole.Jobs[j].ID]; ok {
			terms, _, err := rules.PriceEntry(&whole.Jobs[j], own.Entry)
			if err != nil {
				return 0, err
			}
			extra += terms.Total() - open.Jobs[j].Cost(dense.NoChange)
		}
	}
	return extra, nil
}
