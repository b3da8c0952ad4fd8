package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
)

// heldNodes is what the jobs that are left alone have of each node.
type heldNodes map[string][]heldShare

type heldShare struct {
	share float64
	until time.Time
}

func (held heldNodes) add(f *fleet.Fleet, d *draft.Draft) {
	if d.Observed.Phase == model.PhaseWaiting {
		return
	}
	for _, h := range d.Observed.Holds {
		node := d.Cluster.Prefix + h.Node
		if p := f.PoolOf[node]; p != nil {
			held[node] = append(held[node], heldShare{observed.ShareOf(h), d.FreesNodesAt(p.GPU.Speed)})
		}
	}
}

// blocks rounds up each node's sum, not each share: sixteen small CPU jobs may take up two GPUs, not all eight.
// Blocks add up, so each holds the GPUs that come free at its end.
func (held heldNodes) blocks(f *fleet.Fleet) []model.Block {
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
			gpus := min(observed.WholeGPUs(sum), f.PoolOf[node].GPUsPerNode) - blocked
			if gpus == 0 || i+1 < len(shares) && shares[i+1].until.Equal(h.until) {
				continue
			}
			blocked += gpus
			key := step{h.until.Unix(), gpus}
			if _, ok := index[key]; !ok {
				index[key] = len(blocks)
				blocks = append(blocks, model.Block{From: f.Empty.Now, Until: h.until, GPUs: gpus, Reason: "jobs that are left alone"})
			}
			blocks[index[key]].Nodes = append(blocks[index[key]].Nodes, node)
		}
	}
	slices.SortStableFunc(blocks, func(a, b model.Block) int { return cmp.Compare(a.Until.Unix(), b.Until.Unix()) })
	return blocks
}
