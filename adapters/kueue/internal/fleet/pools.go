package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"dayahead/model"
)

// Pool is the nodes of one site that have the same flavors, and as many GPUs of one type.
type Pool struct {
	Name  string
	Nodes []*Node
	// Rented says that all its flavors are.
	Rented bool

	gpuType string
}

// typeLabels are where device plugins and clouds name a node's GPU.
var typeLabels = []string{
	"nvidia.com/gpu.product", "amd.com/gpu.product-name", "cloud.google.com/gke-accelerator", "karpenter.k8s.aws/instance-gpu-name",
	"k8s.amazonaws.com/accelerator", "gpu.nvidia.com/class",
}

var gpuModel = regexp.MustCompile(`(?i)(^|[^a-z0-9])(g?[abhv][12]00|p100|a[134]0g?|a6000|l4|l40s?|t4|mi[23]\d\d[ax]?)($|[^a-z0-9])`)

func isSlice(product string) bool { return strings.Contains(product, "-MIG-") }

// gpuType is empty where nothing hints at it.
func (n *Node) gpuType() string {
	for _, key := range typeLabels {
		if value := n.Labels[key]; value != "" {
			return value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		if name := strings.ToLower(key); (strings.Contains(name, "gpu") || strings.Contains(name, "accelerator")) && gpuModel.MatchString(n.Labels[key]) {
			return n.Labels[key]
		}
	}
	if first := n.flavors[0]; gpuModel.MatchString(first.Name) || len(first.Spec.NodeLabels) > 0 {
		return first.Name
	}
	return ""
}

// racks names each by its wider levels too, if that is needed to tell them apart.
func (f *Fleet) racks(p *Pool) map[string][]string {
	var levels []string
	for _, flavor := range p.Nodes[0].flavors {
		if label := flavor.RackLabel(); label != "" && levels == nil {
			levels = flavor.Levels[:slices.Index(flavor.Levels, label)+1]
		}
	}
	if levels == nil {
		levels = []string{f.RackLabel}
	}
	paths, short := map[string][]string{}, map[string][]string{}
	for _, n := range p.Nodes {
		path := make([]string, len(levels))
		for i, level := range levels {
			path[i] = cmp.Or(n.Labels[level], "all")
		}
		long, last := strings.Join(path, "/"), path[len(path)-1]
		paths[long], short[last] = append(paths[long], n.ID), append(short[last], n.ID)
	}
	if len(short) == len(paths) {
		return short
	}
	return paths
}

// formPools names a pool after its most specific flavor. Of several with one flavor, the largest has the plain name.
func (f *Fleet) formPools(s *site) {
	var pools []*Pool
	kinds := map[string]*Pool{}
	for _, n := range s.nodes {
		slices.SortStableFunc(n.flavors, func(a, b *Flavor) int { return len(b.Spec.NodeLabels) - len(a.Spec.NodeLabels) })
		p := &Pool{Name: s.prefix + n.flavors[0].Name, gpuType: n.gpuType(), Rented: true}
		key := fmt.Sprint(n.GPUs, " ", p.gpuType)
		for _, flavor := range n.flavors {
			key, p.Rented = key+" "+flavor.Name, p.Rented && flavor.Rented
		}
		if kinds[key] == nil {
			kinds[key], pools = p, append(pools, p)
		}
		n.Pool = kinds[key]
		n.Pool.Nodes = append(n.Pool.Nodes, n)
	}
	slices.SortStableFunc(pools, func(a, b *Pool) int { return cmp.Or(cmp.Compare(a.Name, b.Name), len(b.Nodes)-len(a.Nodes)) })
	out := model.Site{Name: cmp.Or(s.worker, f.Cluster)}
	for i, p := range pools {
		if f.Pools[p.Name] != nil {
			p.Name += fmt.Sprintf("-%dx%s", p.Nodes[0].GPUs, cmp.Or(p.gpuType, "gpu"))
		}
		if f.Pools[p.Name] != nil {
			p.Name += fmt.Sprint("-", i+1)
		}
		f.Pools[p.Name] = p
		pool, racks := model.Pool{Name: p.Name, GPUType: p.gpuType, GPUsPerNode: p.Nodes[0].GPUs}, f.racks(p)
		for _, name := range slices.Sorted(maps.Keys(racks)) {
			pool.Racks = append(pool.Racks, model.Rack{Name: name, Nodes: racks[name]})
		}
		if out.Pools = append(out.Pools, pool); p.Rented {
			f.State.Cloud = append(f.State.Cloud, p.Name)
		}
	}
	if len(pools) > 0 || s.worker == "" && len(f.Workers) == 0 {
		f.State.Sites = append(f.State.Sites, out)
	}
}
