package record

import (
	"cmp"
	"encoding/json"
	"slices"

	"dayahead/internal/hostlist"
)

// jsonNodeGroup is an entry of "sinfo --json" from 23.02: the nodes of one partition that are alike.
type jsonNodeGroup struct {
	Node                  struct{ State words }
	Nodes                 struct{ Nodes words }
	CPUs, Threads, Memory struct{ Minimum, Allocated Number }
	Sockets, Cores, Disk  struct{ Minimum Number }
	Features              struct{ Total, Active words }
	GRES                  *struct{ Total, Used string }
	Reason                struct{ Description string }
	Partition             jsonPartition
}

// decodeNodeGroups returns the nodes and the partitions of sinfo's groups. Each is listed once, though it may be in
// several groups.
func decodeNodeGroups(entries []json.RawMessage) ([]Node, []Partition, error) {
	var nodes []Node
	var listed hostNames
	indexOf := map[string]int{}
	partitions, err := decodeEach("sinfo", entries, func(g *jsonNodeGroup) (Partition, error) {
		if g.GRES == nil {
			return Partition{}, errMissing("gres")
		}
		if len(nodes) > hostlist.MaxNames {
			return Partition{}, errTooMany(hostlist.MaxNames, "nodes")
		}
		if err := listed.add(g.Nodes.Nodes.Joined()); err != nil {
			return Partition{}, err
		}
		names, err := hostlist.Expand(g.Nodes.Nodes.Joined())
		if err != nil {
			return Partition{}, err
		}
		for _, name := range names {
			if _, ok := indexOf[name]; !ok {
				indexOf[name] = len(nodes)
				nodes = append(nodes, g.node(name, len(names)))
			}
			node := &nodes[indexOf[name]]
			node.Partitions = append(node.Partitions, g.Partition.Name)
		}
		return g.Partition.record()
	})
	slices.SortStableFunc(partitions, func(a, b Partition) int { return cmp.Compare(a.Name, b.Name) })
	return nodes, slices.CompactFunc(partitions, func(a, b Partition) bool { return a.Name == b.Name }), err
}

// node returns one node of the group. sinfo gives only the sum of the allocated CPUs, so they are spread evenly.
func (g *jsonNodeGroup) node(name string, groupSize int) Node {
	return Node{
		Name:       name,
		States:     g.Node.State.Upper(),
		Features:   g.Features.Total,
		Reason:     g.Reason.Description,
		GRES:       g.GRES.Total,
		GRESUsed:   g.GRES.Used,
		CPUs:       g.CPUs.Minimum.Int(),
		Threads:    g.Threads.Minimum.Int(),
		Memory:     g.Memory.Minimum.Int(),
		CPUsUsed:   g.CPUs.Allocated.Int() / groupSize,
		MemoryUsed: g.Memory.Allocated.Int(),

		Sockets:        g.Sockets.Minimum.Int(),
		CoresPerSocket: g.Cores.Minimum.Int(),
		TmpDisk:        g.Disk.Minimum,
		ActiveFeatures: g.Features.Active,
	}
}
