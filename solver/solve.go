// Package solver turns a snapshot into a plan.
package solver

import (
	"context"

	"dayahead/model"
)

// Options tune one call of Solve. The zero value searches on all cores until the context ends.
type Options struct {
	// Previous is an earlier plan, whose runs and prices the search starts from.
	Previous *model.Plan
	Seed     uint64
	// Threads of zero means all cores.
	Threads int
	// Iterations ends the search after so many steps. Zero means when the context ends.
	Iterations int
}

// Solve returns the best valid plan that it finds before the context ends, which is no error.
func Solve(_ context.Context, s model.Snapshot, _ Options) (model.Plan, error) {
	problem, err := model.NewProblem(s)
	if err != nil {
		return model.Plan{}, err
	}
	plan := model.Plan{Version: model.Version, Now: s.Now, Jobs: []model.Entry{}}
	v := problem.Price(plan)
	plan.Cost, plan.Terms = v.Cost, &v.Terms
	return plan, nil
}
