package planner

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/forecast"
)

// shareOf returns the part of a node that a hold takes up, in GPUs. A share that is no number counts as none.
func shareOf(h model.Hold) float64 {
	share := float64(max(0, h.GPUs))
	if h.Share > share {
		share = h.Share
	}
	return min(share, mostGPUsPerNode)
}

// wholeGPUs rounds up, but not for a float's last digit.
func wholeGPUs(share float64) int { return int(math.Ceil(share - 1e-6)) }

// setRunning makes the job a gang on the nodes that it holds, or says why it is none.
func (d *draft) setRunning() error {
	o := d.observed
	if len(o.Holds) == 0 && o.GPUs > 0 {
		return errors.New("it runs on nodes that were not read or are not modelled")
	}
	if !slices.ContainsFunc(o.Holds, func(h model.Hold) bool { return h.GPUs > 0 }) {
		return errors.New("it uses no GPUs")
	}
	first := o.Holds[0]
	at, taken := d.maker.poolOf[d.cluster.prefix+first.Node], wholeGPUs(shareOf(first))
	nodes := make([]string, len(o.Holds))
	for i, h := range o.Holds {
		nodes[i] = d.cluster.prefix + h.Node
		switch p := d.maker.poolOf[nodes[i]]; {
		case p == nil || len(o.Holds) < o.Nodes:
			return errors.New("it runs on nodes that were not read or are not modelled")
		case p != at:
			return errors.New("it runs across pools")
		case h.GPUs != first.GPUs || wholeGPUs(shareOf(h)) != taken:
			return errors.New("it is spread unevenly over its nodes")
		}
	}
	d.job.Nodes, d.job.GPUsPerNode = len(nodes), min(max(o.GPUsPerNode, first.GPUs), taken)
	d.job.Running = &model.Running{Pool: at.Name, Nodes: nodes}
	d.take(at.Name, taken)
	return nil
}

// heldNodes is what the jobs that are left alone have of each node.
type heldNodes map[string][]heldShare

type heldShare struct {
	share float64
	until time.Time
}

func (held heldNodes) add(d *draft) {
	if d.observed.Phase == model.PhaseWaiting {
		return
	}
	for _, h := range d.observed.Holds {
		node := d.cluster.prefix + h.Node
		if p := d.maker.poolOf[node]; p != nil {
			held[node] = append(held[node], heldShare{shareOf(h), d.letsGo(p.gpu.Speed)})
		}
	}
}

// letsGo returns when a job that is left alone is expected to free its nodes.
func (d *draft) letsGo(speed float64) time.Time {
	if end, stopping := d.maker.checkpointEnd(d.observed); stopping {
		return end
	}
	if d.observed.Phase != model.PhaseStopping {
		left, _ := d.timeLeft(speed, forecast.Cautious)
		return whole(d.maker.slotStart(d.now).Add(left))
	}
	// Most jobs let go within seconds. One that has hung is given as long again, up to a cycle.
	stopping := time.Minute
	if ended := d.observed.Ended; !ended.IsZero() {
		stopping = max(stopping, min(d.now.Sub(ended), d.maker.cycle))
	}
	return whole(d.now.Add(stopping))
}

// blocks rounds up each node's sum, not each share: sixteen small CPU jobs may take up two GPUs, not all eight.
// Blocks add up, so each holds the GPUs that come free at its end.
func (held heldNodes) blocks(m *Maker) []model.Block {
	type step struct {
		until int64
		gpus  int
	}
	var blocks []model.Block
	index := map[step]int{}
	for _, node := range slices.Sorted(maps.Keys(held)) {
		shares := held[node]
		slices.SortStableFunc(shares, func(a, b heldShare) int { return b.until.Compare(a.until) })
		sum, blocked := 0.0, 0
		for i, h := range shares {
			sum += h.share
			gpus := min(wholeGPUs(sum), m.poolOf[node].GPUsPerNode) - blocked
			if gpus == 0 || i+1 < len(shares) && shares[i+1].until.Equal(h.until) {
				continue
			}
			blocked += gpus
			key := step{h.until.Unix(), gpus}
			if _, ok := index[key]; !ok {
				index[key] = len(blocks)
				blocks = append(blocks, model.Block{From: m.fleet.Now, Until: h.until, GPUs: gpus, Reason: "jobs that are left alone"})
			}
			blocks[index[key]].Nodes = append(blocks[index[key]].Nodes, node)
		}
	}
	slices.SortStableFunc(blocks, func(a, b model.Block) int { return cmp.Compare(a.Until.Unix(), b.Until.Unix()) })
	return blocks
}
