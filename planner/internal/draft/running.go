package draft

import (
	"errors"
	"maps"
	"slices"
	"time"

	"dayahead/internal/forecast"
	"dayahead/model"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// setRunning sets the job's size and Job.Running from the nodes that it holds. A snapshot can only describe a run in one
// pool with the same GPUs on each node; for any other run, setRunning returns the reason to leave the job alone.
func (d *Draft) setRunning() error {
	o := d.Observed
	if len(o.Holds) == 0 && o.GPUs > 0 {
		return errors.New("it runs on nodes that were not read or are not modelled")
	}
	if !slices.ContainsFunc(o.Holds, func(h model.Hold) bool { return h.GPUs > 0 }) {
		return errors.New("it uses no GPUs")
	}
	first := o.Holds[0]
	pool := d.maker.Fleet.PoolOf[d.Cluster.Prefix+first.Node]
	// taken is the GPUs that the job takes up of each node. A hold's Share can make that more than its own GPUs.
	taken := observed.WholeGPUs(observed.ShareOf(first))
	nodes := make([]string, len(o.Holds))
	for i, h := range o.Holds {
		nodes[i] = d.Cluster.Prefix + h.Node
		switch p := d.maker.Fleet.PoolOf[nodes[i]]; {
		case p == nil || len(o.Holds) < o.Nodes:
			return errors.New("it runs on nodes that were not read or are not modelled")
		case p != pool:
			return errors.New("it runs across pools")
		case h.GPUs != first.GPUs || observed.WholeGPUs(observed.ShareOf(h)) != taken:
			return errors.New("it is spread unevenly over its nodes")
		}
	}
	d.Job.Nodes = len(nodes)
	d.Job.GPUsPerNode = min(max(o.GPUsPerNode, first.GPUs), taken)
	d.Job.Running = &model.Running{Pool: pool.Name, Nodes: nodes}
	d.setTakes(pool.Name, taken)
	d.setHeldResources()
	return nil
}

// setHeldResources records what the job holds beside GPUs, on each of its nodes where that differs from what it needs.
func (d *Draft) setHeldResources() {
	run := d.Job.Running
	for i, h := range d.Observed.Holds {
		if held, known := d.Observed.HeldResources[h.Node]; known && !maps.Equal(held, d.Job.Needs) {
			if run.Resources == nil {
				run.Resources = map[string]model.Resources{}
			}
			run.Resources[run.Nodes[i]] = held
		}
	}
}

// FreesNodesAt returns when a run that is outside the plan is expected to free its nodes, whose GPUs have the given speed.
// It is for a job that is left alone or is writing its checkpoint.
func (d *Draft) FreesNodesAt(speed float64) time.Time {
	if end, stopping := d.maker.checkpointEnd(d.Observed); stopping {
		return end
	}
	if d.Observed.Phase != model.PhaseStopping {
		left, _ := d.timeLeft(speed, forecast.PlanningQuantile)
		return times.WholeSecond(d.maker.Fleet.SlotStart(d.Now).Add(left))
	}
	// A job that has hung while stopping is expected to take as long again as it already has, up to the time between two
	// cycles.
	stopping := shortestStop
	if ended := d.Observed.Ended; !ended.IsZero() {
		stopping = max(stopping, min(d.Now.Sub(ended), d.maker.CyclePeriod))
	}
	return times.WholeSecond(d.Now.Add(stopping))
}
