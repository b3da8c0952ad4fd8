package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/draft"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
)

// heldNodes lists, by node, the shares of the node that are held by runs outside the plan: those of jobs that are left
// alone, or that are writing their checkpoint.
type heldNodes map[string][]heldShare

// heldShare is the part of a node that one job takes up, in GPUs, and when the job is expected to free it.
type heldShare struct {
	share float64
	until time.Time
}

// add records the nodes that d's job holds, if any.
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

// addOccupants adds what d's job holds beside GPUs, on all its nodes but those on which the snapshot has it running.
func addOccupants(to *fleet.Occupants, f *fleet.Fleet, d *draft.Draft, planned []string) {
	o := d.Observed
	if o.Phase == model.PhaseWaiting {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(o.HeldResources)) {
		node := d.Cluster.Prefix + name
		if p := f.PoolOf[node]; p != nil && !slices.Contains(planned, node) {
			to.Add(model.Occupant{
				Nodes: []string{node}, Until: d.FreesNodesAt(p.GPU.Speed), Resources: o.HeldResources[name],
				WholeRacks: o.RackRules[strings.TrimPrefix(p.Name, d.Cluster.Prefix)].WholeRacks, Reason: "jobs outside the plan",
			})
		}
	}
}

// heldGPUs divides the runs outside the plan as Slurm does: one that is stopping still has its nodes, but its GPUs no longer
// count as in use.
type heldGPUs struct{ running, stopping heldNodes }

func (held heldGPUs) add(f *fleet.Fleet, d *draft.Draft) {
	if d.Observed.Phase == model.PhaseStopping {
		held.stopping.add(f, d)
	} else {
		held.running.add(f, d)
	}
}

func (held heldGPUs) blocks(f *fleet.Fleet) []model.Block {
	return slices.Concat(
		held.running.blocks(f, model.Block{InUse: true, Reason: "jobs that are left alone"}),
		held.stopping.blocks(f, model.Block{Reason: "jobs that are stopping"}),
	)
}

// blocks turns the held shares into blocks for the snapshot, ordered by their end. Each is a copy of kind, with times, GPUs and nodes.
//
// The sum on each node is rounded up to whole GPUs, not each share: sixteen jobs that each share an eighth of a GPU block 2 GPUs,
// not the whole node. Blocks on one node add up, so each block has the GPUs that come free at its end. Shares of 1.5 until 10:00 and 0.25
// until 12:00 give one block of 1 GPU until 10:00, and another until 12:00: 2 GPUs for 1.75, and then 1 for 0.25.
func (held heldNodes) blocks(f *fleet.Fleet, kind model.Block) []model.Block {
	// Nodes that free the same number of GPUs at the same time share one block.
	type blockKey struct {
		until int64
		gpus  int
	}
	var blocks []model.Block
	index := map[blockKey]int{}
	for _, node := range slices.Sorted(maps.Keys(held)) {
		shares := held[node]
		// The latest end comes first, so that sum is what is still held just before each end.
		slices.SortStableFunc(shares, func(a, b heldShare) int { return b.until.Compare(a.until) })
		sum := 0.0
		blocked := 0
		for i, h := range shares {
			sum += h.share
			gpus := min(observed.WholeGPUs(sum), f.PoolOf[node].GPUsPerNode) - blocked
			nextEndsAtSameTime := i+1 < len(shares) && shares[i+1].until.Equal(h.until)
			if gpus == 0 || nextEndsAtSameTime {
				continue
			}
			blocked += gpus
			key := blockKey{h.until.Unix(), gpus}
			if _, ok := index[key]; !ok {
				index[key] = len(blocks)
				block := kind
				block.From, block.Until, block.GPUs = f.SnapshotWithoutJobs.Now, h.until, gpus
				blocks = append(blocks, block)
			}
			blocks[index[key]].Nodes = append(blocks[index[key]].Nodes, node)
		}
	}
	slices.SortStableFunc(blocks, func(a, b model.Block) int { return cmp.Compare(a.Until.Unix(), b.Until.Unix()) })
	return blocks
}
