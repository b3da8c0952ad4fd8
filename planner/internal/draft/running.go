package draft

import (
	"errors"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/forecast"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/times"
)

// setRunning makes the job a gang on the nodes that it holds, or says why it is none.
func (d *Draft) setRunning() error {
	o := d.Observed
	if len(o.Holds) == 0 && o.GPUs > 0 {
		return errors.New("it runs on nodes that were not read or are not modelled")
	}
	if !slices.ContainsFunc(o.Holds, func(h model.Hold) bool { return h.GPUs > 0 }) {
		return errors.New("it uses no GPUs")
	}
	first := o.Holds[0]
	at, taken := d.maker.Fleet.PoolOf[d.Cluster.Prefix+first.Node], observed.WholeGPUs(observed.ShareOf(first))
	nodes := make([]string, len(o.Holds))
	for i, h := range o.Holds {
		nodes[i] = d.Cluster.Prefix + h.Node
		switch p := d.maker.Fleet.PoolOf[nodes[i]]; {
		case p == nil || len(o.Holds) < o.Nodes:
			return errors.New("it runs on nodes that were not read or are not modelled")
		case p != at:
			return errors.New("it runs across pools")
		case h.GPUs != first.GPUs || observed.WholeGPUs(observed.ShareOf(h)) != taken:
			return errors.New("it is spread unevenly over its nodes")
		}
	}
	d.Job.Nodes, d.Job.GPUsPerNode = len(nodes), min(max(o.GPUsPerNode, first.GPUs), taken)
	d.Job.Running = &model.Running{Pool: at.Name, Nodes: nodes}
	d.take(at.Name, taken)
	return nil
}

// FreesNodesAt returns when a job that is left alone is expected to free its nodes.
func (d *Draft) FreesNodesAt(speed float64) time.Time {
	if end, stopping := d.maker.checkpointEnd(d.Observed); stopping {
		return end
	}
	if d.Observed.Phase != model.PhaseStopping {
		left, _ := d.timeLeft(speed, forecast.Cautious)
		return times.Whole(d.maker.Fleet.SlotStart(d.Now).Add(left))
	}
	// Most jobs let go within seconds. One that has hung is given as long again, up to a cycle.
	stopping := time.Minute
	if ended := d.Observed.Ended; !ended.IsZero() {
		stopping = max(stopping, min(d.Now.Sub(ended), d.maker.CyclePeriod))
	}
	return times.Whole(d.Now.Add(stopping))
}
