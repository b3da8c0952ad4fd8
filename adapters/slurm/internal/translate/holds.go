package translate

import (
	"cmp"
	"fmt"
	"slices"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// grant is what a job was given of one host.
type grant struct {
	record.NodeAllocation
	gres notation.Resources
}

// granted returns a job's grants. Where Slurm gives no figures by node, it spreads the totals evenly.
// With an error it still returns all that it could tell.
func granted(job *record.Job) ([]grant, error) {
	listed, err := hostlist.Expand(job.Nodes)
	total, errTotal := notation.ParseResources(job.Allocated)
	err = cmp.Or(err, errTotal)
	total = total.Distinct()
	if total.Named("gpu") == 0 { // a site need not count GPUs among its TRES
		if d, _ := demandOf(job.Request); d.gpus > 0 {
			total = append(total, notation.Resource{Name: "gpu", Type: d.gpuType, Count: int64(d.gpus)})
		}
	}
	shares := job.NodeAllocations
	if len(shares) == 0 {
		of := max(1, len(listed), total.Named("node"))
		for _, name := range listed {
			shares = append(shares, record.NodeAllocation{Node: name, CPUs: divideUp(total.Named("cpu"), of), Memory: total.Named("mem") / of})
		}
	}
	var grants []grant
	for i, share := range shares {
		// A completing job has let go of some of its nodes.
		if len(listed) > 0 && len(listed) < len(shares) && !slices.Contains(listed, share.Node) {
			continue
		}
		g := grant{share, evenly(total, i, max(len(shares), total.Named("node")))}
		if len(job.GRES) == len(shares) {
			exact, errExact := notation.ParseResources(job.GRES[i])
			if err = cmp.Or(err, errExact); errExact == nil {
				g.gres = exact
			}
		}
		grants = append(grants, g)
	}
	if err != nil {
		err = fmt.Errorf("what it holds cannot be read: %w", err)
	}
	return grants, err
}

// evenly returns one node's part of the GPUs, slices and shards in a total.
func evenly(total notation.Resources, node, of int) notation.Resources {
	var part notation.Resources
	for _, r := range total {
		if r.Name == "gpu" || r.IsShare() {
			r.Count = (r.Count + int64(of-1-node)) / int64(of)
			part = append(part, r)
		}
	}
	return part
}

// holds turns grants into holds, and returns the part of each. If they are live, the parts count them.
func (f *fleet) holds(grants []grant, live bool) (holds []model.Hold, parts []*part) {
	for _, g := range grants {
		h := f.host[g.Node]
		if h == nil {
			continue
		}
		share := f.share(h, cmp.Or(g.CPUs, g.Cores*max(1, h.Threads)), g.Memory)
		counts, shared := h.spread(g.gres), h.sharedGPUs(g.gres)
		// On a host with two types of GPU, the CPUs and memory count against the type that the job has, while they fit.
		own := 0
		for i, p := range h.parts {
			if counts[i] > 0 {
				own += p.gpus
			}
		}
		for i, p := range h.parts {
			gpus := float64(counts[i]) + shared*float64(p.gpus)/float64(h.gpus)
			var mine float64
			if counts[i] > 0 {
				mine = min(share, float64(own)) * float64(p.gpus) / float64(own)
			} else {
				mine = max(0, share-float64(own)) * float64(p.gpus) / float64(h.gpus-own)
			}
			hold := model.Hold{Node: p.name, GPUs: counts[i], Share: max(gpus, mine)}
			if hold.Share == 0 {
				continue
			}
			holds, parts = append(holds, hold), append(parts, p)
			if live {
				p.heldGPUs, p.heldShare = p.heldGPUs+gpus, p.heldShare+hold.Share
			}
		}
	}
	return holds, parts
}

// irregular says why a running job's holds are not a gang of like nodes in one pool.
func irregular(grants []grant, holds []model.Hold, parts []*part) string {
	gpus := 0
	for _, g := range grants {
		if g.gres.Sum(notation.Resource.IsSlice) > 0 {
			return "it runs on MIG slices, and a slice is not a GPU"
		}
		gpus += g.gres.Sum(notation.Resource.IsGPU)
	}
	switch {
	case gpus == 0:
		return "it uses no GPU"
	case len(holds) == 0:
		return "it runs on nodes that are not in the fleet"
	}
	for i, hold := range holds {
		if parts[i].pool != parts[0].pool {
			return fmt.Sprintf("it runs across pools (%s and %s)", parts[0].pool.name, parts[i].pool.name)
		}
		if hold.GPUs != holds[0].GPUs {
			return fmt.Sprintf("it has %d GPUs on %s but %d on %s", holds[0].GPUs, holds[0].Node, hold.GPUs, hold.Node)
		}
	}
	if len(holds) != len(grants) {
		return "it also runs on nodes that are not in the fleet"
	}
	return ""
}
