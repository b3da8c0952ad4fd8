package solver

import (
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/solver/internal/dense"
)

// index returns what is left to decide in a snapshot, with the rules of that. Each settled job keeps its
// index, as one that has no choice and takes no more than its present nodes. Its new run is a block.
// So the cost of every plan differs from its true cost by the same amount.
func index(s model.Snapshot, rules *model.Problem) (*dense.Problem, *model.Problem, error) {
	settled := rules.Settled()
	if len(settled) == 0 {
		return dense.New(&s, rules), rules, nil
	}
	s.Jobs, s.Blocks = slices.Clone(s.Jobs), slices.Clone(s.Blocks)
	s.Caps, s.Budget = rules.Left()
	for i := range s.Blocks {
		s.Blocks[i].Drain = false
	}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		if own, ok := settled[job.ID]; ok {
			*job = inert(&s, job, own)
			if own.Block != nil {
				s.Blocks = append(s.Blocks, *own.Block)
			}
		}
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

func inert(s *model.Snapshot, job *model.Job, own model.Settled) model.Job {
	left := model.Job{
		ID: job.ID, Class: job.Class, Nodes: job.Nodes, GPUsPerNode: job.GPUsPerNode, Takes: job.Takes, Tier: job.Tier,
		Sites: []string{}, Weight: new(0.0),
	}
	switch holds := own.Frees.Sub(s.Now); {
	case job.Running == nil:
	case holds == 0:
		left.Tier = math.MaxInt32 // It now counts as waiting, and must not become the lowest tier.
	default:
		// Half a slot less keeps rounding from adding one.
		hours := holds - time.Duration(s.Policy.Slot)/2
		left.Work = model.Duration(float64(hours) * speedOf(s, job.Running.Pool))
		left.Running, left.Caps = &model.Running{Pool: job.Running.Pool, Nodes: job.Running.Nodes}, job.Caps
	}
	return left
}

func speedOf(s *model.Snapshot, pool string) float64 {
	for _, site := range s.Sites {
		if i := slices.IndexFunc(site.Pools, func(p model.Pool) bool { return p.Name == pool }); i >= 0 {
			return s.GPUTypes[site.Pools[i].GPUType].Speed
		}
	}
	return 1
}

// settledCost returns what the settled jobs add to the cost of every plan for what is left open.
func settledCost(whole *model.Snapshot, rules *model.Problem, open *dense.Problem) (more float64, err error) {
	for j := range whole.Jobs {
		if own, ok := rules.Settled()[whole.Jobs[j].ID]; ok {
			terms, _, err := rules.PriceEntry(&whole.Jobs[j], own.Entry)
			if err != nil {
				return 0, err
			}
			more += terms.Total() - open.Jobs[j].Cost(dense.Idle)
		}
	}
	return more, nil
}
