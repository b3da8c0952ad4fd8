package translate

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// fleet is the cluster's nodes, with GPUs or without.
type fleet struct {
	hosts []*host
	host  map[string]*host
	pools []*pool
	// guessed says that the nodes were not read, but made up from the jobs that run on them.
	guessed bool
	// memoryIgnored says that jobs run and none has memory allocated, so Slurm does not schedule by it.
	memoryIgnored bool
}

// host is a node as Slurm knows it.
type host struct {
	record.Node
	gres, used notation.Resources
	// gpus counts whole GPUs of all types.
	gpus  int
	parts []*part
}

// part is a node of the model: a host's GPUs of one type, with as great a part of its CPUs and memory.
type part struct {
	host *host
	name string
	// gresType is Slurm's, and may be empty.
	gresType string
	gpus     int
	pool     *pool
	rack     string
	// heldGPUs and heldShare add up the holds of the jobs that have not ended.
	heldGPUs, heldShare float64
}

func (t *translator) readNodes() {
	t.host = make(map[string]*host, len(t.Nodes))
	busy, memoryUsed := false, false
	for _, node := range slices.SortedStableFunc(slices.Values(t.Nodes), func(a, b record.Node) int { return byName(a.Name, b.Name) }) {
		if node.Name == "" || t.host[node.Name] != nil { // Slurm blanks the name of a node that it hides
			continue
		}
		h := &host{Node: node}
		if reason := h.divide(); reason != "" {
			t.state.LeftAlone = append(t.state.LeftAlone, model.LeftAlone{Kind: "node", ID: h.Name, Reason: reason})
		}
		t.hosts, t.host[h.Name] = append(t.hosts, h), h
		busy, memoryUsed = busy || h.CPUsUsed > 0, memoryUsed || h.MemoryUsed > 0
	}
	t.memoryIgnored = busy && !memoryUsed
}

// divide gives the host a part for each type of whole GPU, or says why its GPUs cannot be planned.
func (h *host) divide() string {
	const mostGPUs = 1024
	var errTotal, errUsed error
	h.gres, errTotal = notation.ParseResources(h.GRES)
	h.used, errUsed = notation.ParseResources(h.GRESUsed)
	gpus := h.gres.Sum(notation.Resource.IsGPU)
	switch err := cmp.Or(errTotal, errUsed); {
	case err != nil:
		return "its GRES cannot be read: " + err.Error()
	case gpus == 0 && h.gres.Sum(notation.Resource.IsSlice) > 0:
		return "it has only MIG slices, and a slice is not a GPU"
	case gpus > mostGPUs:
		return "it claims more GPUs than a node can have"
	case gpus > 0 && hasAny(h.States, "FUTURE"):
		return "it is defined for the future"
	}
	h.gpus = gpus
	for _, r := range h.gres {
		if !r.IsGPU() || r.Count == 0 {
			continue
		}
		i := slices.IndexFunc(h.parts, func(p *part) bool { return p.gresType == r.Type })
		if i < 0 {
			i, h.parts = len(h.parts), append(h.parts, &part{host: h, name: h.Name, gresType: r.Type})
		}
		h.parts[i].gpus += int(r.Count)
	}
	if len(h.parts) > 1 {
		for _, p := range h.parts {
			p.name += ":" + cmp.Or(p.gresType, Untyped)
		}
	}
	return ""
}

// spread divides GPU counts among the host's parts. Those of no known type fill the parts in order.
func (h *host) spread(list notation.Resources) []int {
	counts := make([]int, len(h.parts))
	rest := list.Sum(notation.Resource.IsGPU)
	for i, p := range h.parts {
		counts[i] = list.Sum(func(r notation.Resource) bool { return r.IsGPU() && r.Type == p.gresType })
		rest -= counts[i]
	}
	for i, p := range h.parts {
		more := max(0, min(rest, p.gpus-counts[i]))
		counts[i], rest = counts[i]+more, rest-more
	}
	return counts
}

// sharedGPUs returns how many GPUs' worth of shards or MPS shares a list has.
func (h *host) sharedGPUs(list notation.Resources) float64 {
	worth := 0.0
	for _, name := range []string{"shard", "mps"} {
		if all := h.gres.Named(name); all > 0 {
			worth += float64(list.Named(name)*h.gpus) / float64(all)
		}
	}
	return worth
}

// share returns what so many CPUs and so much memory of a host are worth in its GPUs.
func (f *fleet) share(h *host, cpus, memory int) float64 {
	fraction := 0.0
	if h.CPUs > 0 {
		fraction = float64(cpus) / float64(h.CPUs)
	}
	if h.Memory > 0 && !f.memoryIgnored {
		fraction = max(fraction, float64(memory)/float64(h.Memory))
	}
	return min(fraction, 1) * float64(h.gpus)
}

// whole rounds a share up to GPUs.
func whole(share float64) int { return int(math.Ceil(share - 1e-9)) }

// Untyped is the type of GPUs of which Slurm says no more.
const Untyped = "gpu"

// gpuFeature matches the features by which sites with untyped GRES tell GPU models apart.
var gpuFeature = regexp.MustCompile(`(?i)^(gpu[_:-]?|nvidia[_-]?|tesla[_-]?|amd[_-]?)*([pvah]100|[ah]800|g?[hb][23]00|a[1-4]0g?|l4|l40s?|t4|mi[1-3]\d\d[ax]?|rtx\w+)([_-]\w+)?$`)

// NamesGPU reports whether a node's feature is the name of a GPU model.
func NamesGPU(feature string) bool { return gpuFeature.MatchString(feature) }

// gpuType is the model's word for the part's GPUs.
func (p *part) gpuType() string {
	if p.gresType != "" {
		return p.gresType
	}
	best := ""
	for _, feature := range p.host.Features {
		if len(feature) > len(best) && NamesGPU(feature) {
			best = feature
		}
	}
	return cmp.Or(strings.ToLower(best), Untyped)
}
