package sim

import (
	"fmt"
	"time"

	"dayahead/model"
)

// The built-in scenarios, and a fleet that is given only by its size, have nodes and racks of these sizes.
const (
	gpusPerNode  = 8
	nodesPerRack = 8
)

// basePolicy returns the prices of the built-in scenarios. A history uses them too, where its fleet brings none.
func basePolicy() model.Policy {
	minutes := func(n int) model.Duration { return model.Duration(time.Duration(n) * time.Minute) }
	return model.Policy{
		Horizon: minutes(24 * 60), Slot: minutes(5),
		// Value prices a GPU-hour of work that is left at the horizon, and Waiting each hour until a job ends, for each
		// GPU. Late is the price of a missed deadline, and LatePerHour that of each hour past it.
		Classes: map[string]model.Class{
			"training":    {Value: 2, Waiting: 0.1, Late: 20000, LatePerHour: 500, MayRent: true},
			"fine-tuning": {Value: 2, Waiting: 0.2, Late: 5000, LatePerHour: 200, MayRent: true},
			"batch":       {Value: 1.5, Waiting: 0.05, Late: 2000, LatePerHour: 50, MayRent: true},
			"experiment":  {Value: 1, Waiting: 0.1},
			defaultClass:  {Value: 1, Waiting: 0.1},
			deadlineClass: {Value: 1, Waiting: 0.1, Late: 2000, LatePerHour: 50, MayRent: true},
		},
		Pause: model.PausePolicy{Window: minutes(120), Checkpoint: minutes(5), Restart: minutes(5), CostPerGPU: 0.25},
		Churn: model.ChurnPolicy{Cost: 5, Tolerance: minutes(15)},
	}
}

// newPool returns a pool of so many nodes, in racks of eight.
func newPool(name, gpuType string, nodes int) model.Pool {
	pool := model.Pool{Name: name, GPUType: gpuType, GPUsPerNode: gpusPerNode}
	for n := range nodes {
		if n%nodesPerRack == 0 {
			pool.Racks = append(pool.Racks, model.Rack{Name: fmt.Sprintf("%s-r%02d", name, len(pool.Racks))})
		}
		rack := &pool.Racks[len(pool.Racks)-1]
		rack.Nodes = append(rack.Nodes, fmt.Sprintf("%sn%d", rack.Name, n%nodesPerRack))
	}
	return pool
}
