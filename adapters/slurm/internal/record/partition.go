package record

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// jsonPartition is a partition in JSON. It has both the nested fields of 23.02 and later, and the flat ones of
// 22.05.
type jsonPartition struct {
	Name, Topology string
	Nodes, QOS     stringOrLists
	Accounts       partitionLists
	Partition      struct{ State, Exclusive words }
	Priority       struct{ Tier Number }
	Defaults       jsonDefaults
	Minimums       struct{ Nodes Number }
	Maximums       jsonMaximums
	State          words
	Tier           Number `json:"priority_tier"`
	DefaultTime    Number `json:"default_time_limit"`
	MaxTime        Number `json:"max_time_limit"`
	MaxNodes       Number `json:"maximum_nodes_per_job"`
	MinNodes       Number `json:"min nodes per job"`
	AllowAccounts  words  `json:"allowed_accounts"`
	DenyAccounts   words  `json:"denied_accounts"`
	AllowQOS       words  `json:"allowed_qos"`
	DenyQOS        words  `json:"denied_qos"`
	Groups         partitionLists
	AllowGroups    words `json:"allowed_groups"`
	// Only 22.05 and 26.05 have Flags, and only 26.05 has PreemptMode.
	Flags       words
	PreemptMode words  `json:"preempt_mode"`
	GraceTime   Number `json:"grace_time"`
	jsonNodeUse
}

// hasFlag reports whether the partition has a flag. The names are in capitals, and differ between versions.
func (p *jsonPartition) hasFlag(names ...string) bool {
	return slices.ContainsFunc(p.Flags.Upper(), func(flag string) bool { return slices.Contains(names, flag) })
}

// partitionLists has the keys of the objects under "nodes", "qos" and "accounts". Configured is the host list under
// "nodes", and Assigned the partition's own QOS under "qos". Allowed and Deny are under "qos" and "accounts".
type partitionLists struct{ Configured, Allowed, Deny, Assigned words }

// stringOrLists is the value of a key that holds a string in 22.05 and an object later.
type stringOrLists struct {
	// flat is the string of 22.05.
	flat string
	partitionLists
}

func (n *stringOrLists) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, &n.partitionLists)
	}
	return json.Unmarshal(data, &n.flat)
}

// preemptWords turns the words of a PreemptMode in JSON into those of scontrol's text.
var preemptWords = strings.NewReplacer("DISABLED", "OFF", "CLUSTER_GLOBAL", "CLUSTER")

func (p *jsonPartition) record() (Partition, error) {
	if p.Name == "" {
		return Partition{}, errMissing("name")
	}
	// From 26.05 the partition says in words what it gives a job for itself. Before, OverSubscribe=EXCLUSIVE shows as
	// a maximum of 0 jobs that share a node; 26.05 writes that 0 for every partition.
	exclusive := strings.ToUpper(p.Partition.Exclusive.Joined())
	if exclusive == "" && p.Maximums.Shares.Set && p.Maximums.Shares.Value == 0 {
		exclusive = "NODE"
	}
	return Partition{
		Name:          p.Name,
		Topology:      p.Topology,
		WholeBlocks:   exclusive == "TOPO",
		Nodes:         cmp.Or(p.Nodes.flat, p.Nodes.Configured.Joined()),
		QOS:           cmp.Or(p.QOS.flat, p.QOS.Assigned.Joined()),
		State:         strings.ToUpper(cmp.Or(p.Partition.State.Joined(), p.State.Joined())),
		Tier:          cmp.Or(p.Priority.Tier, p.Tier).Int(),
		DefaultTime:   cmp.Or(p.Defaults.Time, p.DefaultTime),
		MaxTime:       cmp.Or(p.Maximums.Time, p.MaxTime),
		MaxNodes:      cmp.Or(p.Maximums.Nodes, p.MaxNodes),
		MinNodes:      cmp.Or(p.Minimums.Nodes, p.MinNodes).Int(),
		Exclusive:     exclusive == "NODE" || exclusive == "TOPO",
		AllowAccounts: append(p.Accounts.Allowed, p.AllowAccounts...),
		DenyAccounts:  append(p.Accounts.Deny, p.DenyAccounts...),
		AllowQOS:      append(p.QOS.Allowed, p.AllowQOS...),
		DenyQOS:       append(p.QOS.Deny, p.DenyQOS...),
		PreemptMode:   split(preemptWords.Replace(p.PreemptMode.Joined())),
		GraceTime:     p.GraceTime.Int(),

		NodeUse:          p.nodeUse(),
		AllowGroups:      append(p.Groups.Allowed, p.AllowGroups...),
		RootOnly:         p.hasFlag("ROOT_ONLY"),
		NeedsReservation: p.hasFlag("REQ_RESV", "RESERVATION_REQUIRED"),
	}, nil
}

// decodePartitionText reads the text of "scontrol show partitions".
func decodePartitionText(output string) (Reply, error) {
	var reply Reply
	for _, keys := range splitListing(output, "PartitionName") {
		if keys["State"] == "" {
			return Reply{}, errMissing("the State of partition " + keys["PartitionName"])
		}
		// list returns nil for ALL, which restricts nothing.
		list := func(key string) []string {
			if keys[key] == "ALL" {
				return nil
			}
			return split(keys[key])
		}
		reply.Partitions = append(reply.Partitions, Partition{
			Name:          keys["PartitionName"],
			Nodes:         keys["Nodes"],
			State:         keys["State"],
			Tier:          parseNumber(keys["PriorityTier"]).Int(),
			QOS:           strings.TrimPrefix(keys["QoS"], "N/A"),
			DefaultTime:   parseMinutes(keys["DefaultTime"]),
			MaxTime:       parseMinutes(keys["MaxTime"]),
			MaxNodes:      parseNumber(keys["MaxNodes"]),
			MinNodes:      parseNumber(keys["MinNodes"]).Int(),
			Exclusive:     keys["OverSubscribe"] == "EXCLUSIVE" || keys["Exclusive"] == "NODE" || keys["Exclusive"] == "TOPO",
			Topology:      keys["Topology"],
			WholeBlocks:   keys["ExclusiveTopo"] == "YES" || keys["Exclusive"] == "TOPO",
			AllowAccounts: list("AllowAccounts"),
			DenyAccounts:  list("DenyAccounts"),
			AllowQOS:      list("AllowQos"),
			DenyQOS:       list("DenyQos"),
			PreemptMode:   split(strings.ToUpper(keys["PreemptMode"])),
			GraceTime:     parseNumber(keys["GraceTime"]).Int(),

			NodeUse:          nodeUseOf(keys),
			AllowGroups:      list("AllowGroups"),
			RootOnly:         keys["RootOnly"] == "YES",
			NeedsReservation: keys["ReqResv"] == "YES",
		})
	}
	return reply, nil
}
