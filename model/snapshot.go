package model

import "time"

// Version is the version of the snapshot and plan formats.
const Version = 1

// Snapshot is one planning problem: a fleet, its jobs, and what everything costs.
// A nil list is absent, which is not the same as an empty one.
type Snapshot struct {
	Version  int                `json:"version"`
	Now      time.Time          `json:"now"`
	Policy   Policy             `json:"policy"`
	GPUTypes map[string]GPUType `json:"gpu_types"`
	Sites    []Site             `json:"sites,omitzero"`
	// NodeSets are named lists of nodes, to which Job.NodeSet and Job.Excluded refer.
	NodeSets map[string][]string `json:"node_sets,omitzero"`
	Blocks   []Block             `json:"blocks,omitzero"`
	// Occupants take CPUs, host memory and the like, as Blocks take GPUs.
	Occupants []Occupant `json:"occupants,omitzero"`
	// Caps are by name, to which Job.Caps refers.
	Caps map[string]Cap `json:"caps,omitzero"`
	// Budget has the spending limits on rent and pauses. It is not a team's budget.
	Budget Budget `json:"budget,omitzero"`
	// Teams are by name, to which Job.Team refers. They are absent unless teams have budgets of GPU-hours.
	Teams    map[string]Team `json:"teams,omitzero"`
	Headroom *Headroom       `json:"headroom,omitzero"`
	Jobs     []Job           `json:"jobs,omitzero"`
	// LeftAlone lists what was read but is not planned. The GPUs it holds are among the Blocks.
	LeftAlone []LeftAlone `json:"left_alone,omitzero"`
}

// LeftAlone names a job, node or cluster that is not planned, and says why.
type LeftAlone struct {
	// Kind is "job", "node" or "cluster".
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Policy says how far and how finely to plan, and what each outcome costs.
type Policy struct {
	Horizon Duration         `json:"horizon"`
	Slot    Duration         `json:"slot"`
	Classes map[string]Class `json:"classes"`
	Pause   PausePolicy      `json:"pause"`
	Churn   ChurnPolicy      `json:"churn"`
	// MarginRisk is the share of its class's Late that a job costs if it ends just at its deadline. The cost falls
	// linearly, to 0 for a job that ends its DeadlineMargin before the deadline.
	MarginRisk float64 `json:"margin_risk,omitzero"`
	// RentFor says what rent may be spent on. Empty means RentForAnything.
	RentFor RentFor `json:"rent_for,omitzero"`
}

// RentFor says what rent may be spent on.
type RentFor string

// The uses of rent.
const (
	RentForAnything RentFor = "anything"
	// RentForDeadlines rents only for a job with a deadline, and only as a last resort.
	RentForDeadlines RentFor = "deadlines"
)

// RentReluctance makes rent a last resort under RentForDeadlines. A rented run saves the price of a missed deadline:
// the job's Stake, and its class's Late less the rent. Beside its rent, the run is charged this share of that saving.
// With no Stake, a Late of 1,000 and a rent of 200, the run costs 200 + 0.9 × (1,000 - 200) = 920. So it just beats a
// missed deadline, and little else.
const RentReluctance = 0.9

// Class prices one kind of job.
type Class struct {
	// Value is the cost of each GPU-hour of work, at speed 1, that is left undone at the horizon.
	Value float64 `json:"value"`
	// Waiting is the cost, for each of a job's GPUs, of each hour until the job ends.
	Waiting float64 `json:"waiting"`
	// Late is due once for a missed deadline, and LatePerHour for each hour by which it is missed.
	Late        float64 `json:"late"`
	LatePerHour float64 `json:"late_per_hour"`
	MayRent     bool    `json:"may_rent"`
}

// PausePolicy times and prices a pause.
type PausePolicy struct {
	// Window is how far ahead a pause may be planned. Checkpoint is how long a paused job keeps its nodes, and Restart
	// how long its next run takes to load the checkpoint.
	Window     Duration `json:"window"`
	Checkpoint Duration `json:"checkpoint"`
	Restart    Duration `json:"restart"`
	CostPerGPU float64  `json:"cost_per_gpu"`
	// Cost is due for each pause, whatever the size of the job, beside CostPerGPU for each of its GPUs.
	Cost float64 `json:"cost,omitzero"`
}

// ChurnPolicy prices churn: a change to the start or the pause that the last plan gave a job.
type ChurnPolicy struct {
	Cost float64 `json:"cost"`
	// Tolerance is how far a start may move for free.
	Tolerance Duration `json:"tolerance"`
	// Within is how far ahead a change to the last plan costs anything. Zero means the whole horizon.
	Within Duration `json:"within,omitzero"`
}

// GPUType describes one model of GPU.
type GPUType struct {
	MemoryGB float64 `json:"memory_gb"`
	// Speed is relative to an A100.
	Speed float64 `json:"speed"`
}

// Site is a place whose pools share storage.
type Site struct {
	Name  string `json:"name"`
	Copy  Copy   `json:"copy"`
	Pools []Pool `json:"pools"`
	// CopyingGB has what is left of each copy into the site that is under way.
	CopyingGB []float64 `json:"copying_gb,omitzero"`
	// Queues lists the site's nodes in each partition or queue. Only a replay uses it.
	Queues map[string][]string `json:"queues,omitzero"`
}

// CopyHours returns how long a new copy into the site takes. It shares the link equally with the copies that are under
// way, so while it moves 200 GB, each of them moves 200 GB too, or finishes. At 100 GB an hour, beside two copies with
// 50 and 900 GB left, it then takes (200 + 50 + 200) / 100 = 4.5 hours.
func (s *Site) CopyHours(gb float64) float64 {
	total := gb
	for _, left := range s.CopyingGB {
		total += min(gb, left)
	}
	return total / s.Copy.GBPerHour
}

// Copy times and prices data that is copied into a site. All copies share GBPerHour equally.
type Copy struct {
	GBPerHour float64 `json:"gb_per_hour"`
	CostPerGB float64 `json:"cost_per_gb"`
}

// Pool is a set of like nodes at one site. A run never spans pools.
type Pool struct {
	Name        string `json:"name"`
	GPUType     string `json:"gpu_type"`
	GPUsPerNode int    `json:"gpus_per_node"`
	Racks       []Rack `json:"racks"`
	// Resources is what each node has beside its GPUs. NodeResources replaces that for the nodes that differ.
	Resources     Resources            `json:"resources,omitzero"`
	NodeResources map[string]Resources `json:"node_resources,omitzero"`
	// Rent is set for a pool of cloud nodes that are paid for by the hour.
	Rent *Rent `json:"rent,omitzero"`
	// Unpriced is set for a pool of cloud nodes whose Rent is not known. Only a replay uses it.
	Unpriced bool `json:"unpriced,omitzero"`
}

// Size returns how many nodes the pool has.
func (p *Pool) Size() (nodes int) {
	for _, rack := range p.Racks {
		nodes += len(rack.Nodes)
	}
	return nodes
}

// Nodes returns a new list of the pool's nodes, rack by rack.
func (p *Pool) Nodes() (nodes []string) {
	for _, rack := range p.Racks {
		nodes = append(nodes, rack.Nodes...)
	}
	return nodes
}

// Rack is a set of nodes that are close to each other on the network.
type Rack struct {
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"`
}

// Rent is the price of a pool of cloud nodes. LeadTime is how long the nodes take to come up.
type Rent struct {
	PerGPUHour float64 `json:"per_gpu_hour"`
	// Spot says that the nodes are spot instances. Dayahead sends a job there only if the job can checkpoint.
	Spot     bool     `json:"spot,omitzero"`
	LeadTime Duration `json:"lead_time,omitzero"`
}

// Block keeps new runs off nodes for a time.
type Block struct {
	Nodes  []string  `json:"nodes"`
	From   time.Time `json:"from"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason,omitzero"`
	// GPUs is how many GPUs of each node are held. Zero means the whole node.
	GPUs int `json:"gpus,omitzero"`
	// InUse says that jobs outside the plan hold those GPUs, which then count as in use and not as reserved. It changes no plan.
	InUse bool `json:"in_use,omitzero"`
	// Kills says that whatever is on the nodes when the block begins is lost, as in maintenance.
	Kills bool `json:"kills,omitzero"`
	// Drain says that the nodes wait for repair, so the jobs on them are to be paused as soon as they may be.
	Drain bool `json:"drain,omitzero"`
	// Caps names the caps that the block counts against, as one job with the GPUs that the block holds.
	Caps []string `json:"caps,omitzero"`
}
