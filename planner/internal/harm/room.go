package harm

import (
	"time"

	"dayahead/model"
)

// freeGPUs returns, by node, the GPUs that neither a job nor a block holds now.
// A job that takes more of a node's CPUs or memory than of its GPUs counts with that larger share.
// A hold's Share is in GPUs: half the CPUs of a node of 8 GPUs count as 4. The result is rounded down.
func freeGPUs(state *model.State, now time.Time) map[string]int {
	held := map[string]float64{}
	for i := range state.Jobs {
		if o := &state.Jobs[i]; o.Phase == model.PhaseRunning || o.Phase == model.PhaseStopping {
			for _, h := range o.Holds {
				held[h.Node] += max(h.Share, float64(h.GPUs))
			}
		}
	}
	free := map[string]int{}
	for _, site := range state.Sites {
		for _, pool := range site.Pools {
			for _, node := range pool.Nodes() {
				free[node] = int(float64(pool.GPUsPerNode) - held[node])
			}
		}
	}
	for _, b := range state.Blocks {
		// A block without an Until has no known end.
		ended := !b.Until.IsZero() && !b.Until.After(now)
		if b.From.After(now) || ended {
			continue
		}
		for _, node := range b.Nodes {
			if b.GPUs == 0 { // The block is of whole nodes.
				free[node] = 0
			} else {
				free[node] -= b.GPUs
			}
		}
	}
	return free
}
