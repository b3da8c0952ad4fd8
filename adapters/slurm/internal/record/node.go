package record

import (
	"cmp"
	"encoding/json"
)

// jsonNode is a node of "scontrol --json show nodes" or slurmrestd's /nodes, or of "sinfo --json" before 23.02.
type jsonNode struct {
	Name, Reason, Topology        string
	State, Features, Partitions   words
	StateFlags                    words `json:"state_flags"`
	GRES                          optionalString
	GRESUsed                      string `json:"gres_used"`
	CPUs, Threads, Sockets, Cores Number
	ActiveFeatures                words  `json:"active_features"`
	TmpDisk                       Number `json:"temporary_disk"`
	Extra, TRES                   string
	// EffectiveCPUs is CPUs less those that are kept from jobs. Before 23.02 only TRES has that figure.
	EffectiveCPUs Number `json:"effective_cpus"`
	Memory        Number `json:"real_memory"`
	// SystemMemory is the part of Memory that is kept from jobs. All memory is in megabytes.
	SystemMemory Number `json:"specialized_memory"`
	CPUsUsed     Number `json:"alloc_cpus"`
	MemoryUsed   Number `json:"alloc_memory"`
	LastBusy     Number `json:"last_busy"`
}

// decodeNodes decodes a list of nodes. It fails if no node has the key "gres": a version of Slurm that renamed the
// key would otherwise seem to have no GPUs.
func decodeNodes(entries []json.RawMessage) ([]Node, error) {
	hasGRESField := len(entries) == 0
	nodes, err := decodeEach("nodes", entries, func(n *jsonNode) (Node, error) {
		hasGRESField = hasGRESField || n.GRES.present
		return n.record()
	})
	if err == nil && !hasGRESField {
		return nil, errMissing("every node's gres")
	}
	return nodes, err
}

func (n *jsonNode) record() (Node, error) {
	// Slurm blanks the name of a node that it hides, and such a node needs no state.
	if len(n.State) == 0 && n.Name != "" {
		return Node{}, errMissing("state")
	}
	return Node{
		Name:       n.Name,
		States:     append(n.State.Upper(), n.StateFlags.Upper()...),
		Features:   n.Features,
		Partitions: n.Partitions,
		Reason:     n.Reason,
		Topology:   n.Topology,
		GRES:       n.GRES.value,
		GRESUsed:   n.GRESUsed,
		CPUs:       cmp.Or(n.EffectiveCPUs.Int(), countIn(n.TRES, "cpu").Int(), n.CPUs.Int()),
		Threads:    n.Threads.Int(),
		Memory:     n.Memory.Int() - n.SystemMemory.Int(),
		CPUsUsed:   n.CPUsUsed.Int(),
		MemoryUsed: n.MemoryUsed.Int(),
		LastBusy:   n.LastBusy.Time(),

		Sockets:        n.Sockets.Int(),
		CoresPerSocket: n.Cores.Int(),
		TmpDisk:        n.TmpDisk,
		ActiveFeatures: n.ActiveFeatures,
		Extra:          n.Extra,
	}, nil
}
