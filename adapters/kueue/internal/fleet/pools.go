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

// Pool is the nodes of one site that have the same flavors, the same type of GPU and the same number of GPUs.
type Pool struct {
	Name  string
	Nodes []*Node
	// Rented says that all the pool's flavors are rented.
	Rented bool

	gpuType string
	// rackLabel is the node label that names its racks.
	rackLabel string
}

// typeLabels are the labels in which device plugins and clouds name a node's type of GPU.
var typeLabels = []string{
	"nvidia.com/gpu.product", "amd.com/gpu.product-name", "cloud.google.com/gke-accelerator",
	"karpenter.k8s.aws/instance-gpu-name", "k8s.amazonaws.com/accelerator", "gpu.nvidia.com/class",
}

// gpuModel matches the name of a data-centre GPU as a word in a text, such as h100 in "pool-h100-spot".
var gpuModel = regexp.MustCompile(`(?i)(^|[^a-z0-9])(g?[abhv][12]00|p100|a[134]0g?|a6000|l4|l40s?|t4|mi[23]\d\d[ax]?)($|[^a-z0-9])`)

// gpuType returns the node's type of GPU, or "" if nothing hints at it. It tries the typeLabels, then the DRA
// driver's name for it, then any label about GPUs whose value names a model, and then the name of the node's flavor.
func (n *Node) gpuType() string {
	for _, key := range typeLabels {
		if value := n.Labels[key]; value != "" {
			return value
		}
	}
	if n.devices.Product != "" {
		return strings.ReplaceAll(n.devices.Product, " ", "-") // as in the label nvidia.com/gpu.product
	}
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		name := strings.ToLower(key)
		aboutGPUs := strings.Contains(name, "gpu") || strings.Contains(name, "accelerator")
		if aboutGPUs && gpuModel.MatchString(n.Labels[key]) {
			return n.Labels[key]
		}
	}
	if first := n.flavors[0]; gpuModel.MatchString(first.Name) || len(first.Spec.NodeLabels) > 0 {
		return first.Name
	}
	return ""
}

// racks sets a pool's rackLabel, and returns its nodes by rack.
// A rack is named by its own label, such as "r1". If that would give two racks
// the same name, all are named with their wider levels: "block-a/r1". Nodes without the label are in the rack "all".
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
	p.rackLabel = levels[len(levels)-1]
	byFullName, byShortName := map[string][]string{}, map[string][]string{}
	for _, n := range p.Nodes {
		path := make([]string, len(levels))
		for i, level := range levels {
			path[i] = cmp.Or(n.Labels[level], "all")
		}
		long := strings.Join(path, "/")
		byFullName[long] = append(byFullName[long], n.ID)
		last := path[len(path)-1]
		byShortName[last] = append(byShortName[last], n.ID)
	}
	if len(byShortName) == len(byFullName) {
		return byShortName
	}
	return byFullName
}

// formPools groups a site's nodes into pools, and adds the site to the state. A pool is named after its flavor with
// the most labels. Of several pools with one name, the largest keeps it, and the others get a suffix such as
// "-4xH100".
func (f *Fleet) formPools(s *site) {
	var pools []*Pool
	poolByKey := map[string]*Pool{}
	for _, n := range s.nodes {
		slices.SortStableFunc(n.flavors, func(a, b *Flavor) int {
			return len(b.Spec.NodeLabels) - len(a.Spec.NodeLabels)
		})
		p := &Pool{Name: s.prefix + n.flavors[0].Name, gpuType: n.gpuType(), Rented: true}
		var flavorNames []string
		for _, flavor := range n.flavors {
			flavorNames = append(flavorNames, flavor.Name)
			p.Rented = p.Rented && flavor.Rented
		}
		key := fmt.Sprint(n.GPUs, " ", p.gpuType, " ", strings.Join(flavorNames, " "))
		if poolByKey[key] == nil {
			poolByKey[key] = p
			pools = append(pools, p)
		}
		n.Pool = poolByKey[key]
		n.Pool.Nodes = append(n.Pool.Nodes, n)
	}
	slices.SortStableFunc(pools, func(a, b *Pool) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), len(b.Nodes)-len(a.Nodes))
	})
	out := model.Site{Name: cmp.Or(s.worker, f.Cluster)}
	for i, p := range pools {
		if f.Pools[p.Name] != nil {
			p.Name += fmt.Sprintf("-%dx%s", p.Nodes[0].GPUs, cmp.Or(p.gpuType, "gpu"))
		}
		if f.Pools[p.Name] != nil {
			p.Name += fmt.Sprint("-", i+1)
		}
		f.Pools[p.Name] = p
		pool := model.Pool{Name: p.Name, GPUType: p.gpuType, GPUsPerNode: p.Nodes[0].GPUs}
		racks := f.racks(p)
		for _, name := range slices.Sorted(maps.Keys(racks)) {
			pool.Racks = append(pool.Racks, model.Rack{Name: name, Nodes: racks[name]})
		}
		out.Pools = append(out.Pools, pool)
		if p.Rented {
			f.State.Cloud = append(f.State.Cloud, p.Name)
		}
	}
	// A site without pools is left out, unless it is the home cluster and there are no MultiKueue workers.
	if len(pools) > 0 || s.worker == "" && len(f.Workers) == 0 {
		f.State.Sites = append(f.State.Sites, out)
	}
}
