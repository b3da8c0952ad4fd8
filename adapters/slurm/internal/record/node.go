package record

import (
	"cmp"
	"encoding/json"
	"slices"

	"dayahead/internal/hostlist"
)

type jsonNode struct {
	Name, Reason                string
	State, Features, Partitions words
	StateFlags                  words `json:"state_flags"`
	GRES                        text
	GRESUsed                    string `json:"gres_used"`
	CPUs, Threads               Number
	EffectiveCPUs               Number `json:"effective_cpus"`
	Memory                      Number `json:"real_memory"`
	SystemMemory                Number `json:"specialized_memory"`
	CPUsUsed                    Number `json:"alloc_cpus"`
	MemoryUsed                  Number `json:"alloc_memory"`
	LastBusy                    Number `json:"last_busy"`
}

func decodeNodes(entries []json.RawMessage) ([]Node, error) {
	tells := len(entries) == 0
	nodes, err := decodeEach("nodes", entries, func(n *jsonNode) (Node, error) {
		tells = tells || n.GRES.present
		return n.record()
	})
	if err == nil && !tells {
		return nil, missing("every node's gres")
	}
	return nodes, err
}

func (n *jsonNode) record() (Node, error) {
	if len(n.State) == 0 && n.Name != "" {
		return Node{}, missing("state")
	}
	return Node{
		Name: n.Name, States: append(n.State.Upper(), n.StateFlags.Upper()...), Features: n.Features, Partitions: n.Partitions,
		Reason: n.Reason, GRES: n.GRES.value, GRESUsed: n.GRESUsed,
		CPUs: cmp.Or(n.EffectiveCPUs.Int(), n.CPUs.Int()), Threads: n.Threads.Int(), Memory: n.Memory.Int() - n.SystemMemory.Int(),
		CPUsUsed: n.CPUsUsed.Int(), MemoryUsed: n.MemoryUsed.Int(), LastBusy: n.LastBusy.Time(),
	}, nil
}

// jsonGroup is an entry of "sinfo --json" from 23.02: like nodes in one partition.
type jsonGroup struct {
	Node                  struct{ State words }
	Nodes                 struct{ Nodes words }
	CPUs, Threads, Memory struct{ Minimum, Allocated Number }
	Features              struct{ Total words }
	GRES                  *struct{ Total, Used string }
	Reason                struct{ Description string }
	Partition             jsonPartition
}

func decodeGroups(entries []json.RawMessage) ([]Node, []Partition, error) {
	var nodes []Node
	seen := map[string]int{}
	partitions, err := decodeEach("sinfo", entries, func(g *jsonGroup) (Partition, error) {
		if g.GRES == nil {
			return Partition{}, missing("gres")
		}
		names, err := hostlist.Expand(g.Nodes.Nodes.Joined())
		if err != nil {
			return Partition{}, err
		}
		for _, name := range names {
			if _, ok := seen[name]; !ok {
				seen[name] = len(nodes)
				nodes = append(nodes, g.node(name, len(names)))
			}
			node := &nodes[seen[name]]
			node.Partitions = append(node.Partitions, g.Partition.Name)
		}
		return g.Partition.record()
	})
	slices.SortStableFunc(partitions, func(a, b Partition) int { return cmp.Compare(a.Name, b.Name) })
	return nodes, slices.CompactFunc(partitions, func(a, b Partition) bool { return a.Name == b.Name }), err
}

// node spreads the group's allocated CPUs evenly, since only their sum is given.
func (g *jsonGroup) node(name string, of int) Node {
	return Node{
		Name: name, States: g.Node.State.Upper(), Features: g.Features.Total, Reason: g.Reason.Description,
		GRES: g.GRES.Total, GRESUsed: g.GRES.Used,
		CPUs: g.CPUs.Minimum.Int(), Threads: g.Threads.Minimum.Int(), Memory: g.Memory.Minimum.Int(),
		CPUsUsed: g.CPUs.Allocated.Int() / of, MemoryUsed: g.Memory.Allocated.Int(),
	}
}
