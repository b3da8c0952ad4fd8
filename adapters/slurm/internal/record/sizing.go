package record

import (
	"cmp"
	"strings"
)

// Sizing has the settings by which Slurm works out a job's CPUs and memory. A partition may have each, and so may the
// cluster. Memory is in megabytes, and a figure that is not set is 0.
type Sizing struct {
	DefCPUsPerGPU                             int
	DefMemPerGPU, DefMemPerCPU, DefMemPerNode int
	MaxMemPerCPU, MaxMemPerNode               int
	// Select has the SelectTypeParameters in capitals, such as "CR_CORE_MEMORY". It is empty if they are not set.
	Select string
}

// SizingOf reads the keys of a partition's text, or the settings of the cluster, which have the same names.
func SizingOf(keys map[string]string) Sizing {
	s := Sizing{
		DefMemPerCPU:  parseNumber(keys["DefMemPerCPU"]).Int(),
		DefMemPerNode: parseNumber(keys["DefMemPerNode"]).Int(),
		MaxMemPerCPU:  parseNumber(keys["MaxMemPerCPU"]).Int(),
		MaxMemPerNode: parseNumber(keys["MaxMemPerNode"]).Int(),
		Select:        strings.TrimPrefix(strings.ToUpper(keys["SelectTypeParameters"]), "NONE"),
	}
	s.setJobDefaults(keys["JobDefaults"])
	return s
}

// setJobDefaults reads a list such as "DefCpuPerGPU=6,DefMemPerGPU=30000".
func (s *Sizing) setJobDefaults(list string) {
	s.DefCPUsPerGPU = countIn(list, "DefCpuPerGPU").Int()
	s.DefMemPerGPU = countIn(list, "DefMemPerGPU").Int()
}

// Or returns a partition's settings, with the cluster's for those that it does not set. A figure by CPU and one by
// node are one setting.
func (s Sizing) Or(cluster Sizing) Sizing {
	s.DefCPUsPerGPU = cmp.Or(s.DefCPUsPerGPU, cluster.DefCPUsPerGPU)
	s.DefMemPerGPU = cmp.Or(s.DefMemPerGPU, cluster.DefMemPerGPU)
	s.Select = cmp.Or(s.Select, cluster.Select)
	if s.DefMemPerCPU == 0 && s.DefMemPerNode == 0 {
		s.DefMemPerCPU = cluster.DefMemPerCPU
		s.DefMemPerNode = cluster.DefMemPerNode
	}
	if s.MaxMemPerCPU == 0 && s.MaxMemPerNode == 0 {
		s.MaxMemPerCPU = cluster.MaxMemPerCPU
		s.MaxMemPerNode = cluster.MaxMemPerNode
	}
	return s
}

// NodeUse is how a partition's jobs share a node. A figure that is not set is 0.
type NodeUse struct {
	Sizing
	// MaxCPUsPerNode and MaxCPUsPerSocket bound what all of the partition's jobs have of a node together.
	MaxCPUsPerNode, MaxCPUsPerSocket int
	// JobsPerCPU is the count in OverSubscribe=YES:4 or FORCE:4, and Forced tells the second from the first.
	JobsPerCPU int
	Forced     bool
	// ExclusiveUser says that a node runs the jobs of one user at a time.
	ExclusiveUser bool
}

// nodeUseOf reads the keys of a partition's text.
func nodeUseOf(keys map[string]string) NodeUse {
	mode, count, _ := strings.Cut(keys["OverSubscribe"], ":")
	return NodeUse{
		Sizing:           SizingOf(keys),
		MaxCPUsPerNode:   parseNumber(keys["MaxCPUsPerNode"]).Int(),
		MaxCPUsPerSocket: parseNumber(keys["MaxCPUsPerSocket"]).Int(),
		JobsPerCPU:       parseNumber(count).Int(),
		Forced:           mode == "FORCE",
		ExclusiveUser:    keys["ExclusiveUser"] == "YES" || keys["Exclusive"] == "USER",
	}
}

// jsonMemoryLimits has the keys for memory under a partition's "defaults" and "maximums", from 23.11.
type jsonMemoryLimits struct {
	PerCPU  Number `json:"partition_memory_per_cpu"`
	PerNode Number `json:"partition_memory_per_node"`
}

// jsonDefaults and jsonMaximums are a partition's objects of those names.
type jsonDefaults struct {
	jsonMemoryLimits
	Time Number
	Job  string
}

type jsonMaximums struct {
	jsonMemoryLimits
	Time, Nodes, Shares Number
	CPUsPerNode         Number `json:"cpus_per_node"`
	CPUsPerSocket       Number `json:"cpus_per_socket"`
	Oversubscribe       struct {
		Jobs  Number
		Flags words
	}
}

// jsonNodeUse has the other fields of a partition in JSON that only its NodeUse needs. All but the first are 22.05's.
type jsonNodeUse struct {
	Select         words  `json:"select_type"`
	DefMemPerCPU   Number `json:"default_memory_per_cpu"`
	DefMemPerNode  Number `json:"default_memory_per_node"`
	MaxMemPerCPU   Number `json:"maximum_memory_per_cpu"`
	MaxMemPerNode  Number `json:"maximum_memory_per_node"`
	MaxCPUsPerNode Number `json:"maximum_cpus_per_node"`
}

func (p *jsonPartition) nodeUse() NodeUse {
	use := NodeUse{
		Sizing: Sizing{
			DefMemPerCPU:  cmp.Or(p.Defaults.PerCPU.Int(), p.DefMemPerCPU.Int()),
			DefMemPerNode: cmp.Or(p.Defaults.PerNode.Int(), p.DefMemPerNode.Int()),
			MaxMemPerCPU:  cmp.Or(p.Maximums.PerCPU.Int(), p.MaxMemPerCPU.Int()),
			MaxMemPerNode: cmp.Or(p.Maximums.PerNode.Int(), p.MaxMemPerNode.Int()),
			Select:        strings.TrimPrefix(strings.ToUpper(p.Select.Joined()), "NONE"),
		},
		MaxCPUsPerNode:   cmp.Or(p.Maximums.CPUsPerNode.Int32(), p.MaxCPUsPerNode.Int32()),
		MaxCPUsPerSocket: p.Maximums.CPUsPerSocket.Int32(),
		JobsPerCPU:       p.Maximums.Oversubscribe.Jobs.Int16(),
		Forced:           strings.Contains(p.Maximums.Oversubscribe.Flags.Joined(), "force"),
		ExclusiveUser:    strings.EqualFold(p.Partition.Exclusive.Joined(), "user") || p.hasFlag("EXCLUSIVE_USER"),
	}
	use.setJobDefaults(p.Defaults.Job)
	return use
}
