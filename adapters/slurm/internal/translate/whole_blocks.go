package translate

import (
	"maps"
	"slices"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// "Block" has three meanings in this file. A block of Slurm's topology is a rack of the state. A [model.Block], which
// t.block adds, keeps the plan off nodes for a time. BLOCKED is a state in which Slurm shows a node.

// blockedState is the state of a node in a block that a job has to itself. JSON shows it from Slurm 25.11.
const blockedState = "BLOCKED"

// keepWholeBlocks keeps other jobs out of the blocks that running jobs have to themselves, under --exclusive=topo. It also
// keeps the plan off each BLOCKED node that is in no such job's blocks, as far as those are known.
func (t *translator) keepWholeBlocks() {
	observed := map[string]*model.Observed{}
	for i := range t.state.Jobs {
		if o := &t.state.Jobs[i]; o.Phase == model.PhaseRunning {
			observed[o.ID.ID] = o
		}
	}
	blocks := blockIndex{}
	explained := map[*host]bool{} // The hosts that some listed job has to itself.
	// ends has the ends of the jobs with whole blocks whose topology is not known. Any other BLOCKED node may be in one
	// of their blocks, and is kept until the last of them.
	var ends []time.Time
	for i := range t.Jobs {
		job := &t.Jobs[i]
		if phase, _ := PhaseOf(job); phase != model.PhaseRunning || len(job.Partitions) == 0 {
			continue
		}
		way := t.placingOf(job.Partitions[0])
		hosts := t.wholeBlocksOf(job, way, blocks)
		if hosts == nil {
			continue
		}
		end := t.endByLimit(job)
		if t.Topologies == nil || way.topology.Kind == notation.Unknown {
			ends = append(ends, end)
		}
		for _, h := range hosts {
			explained[h] = true
		}
		if t.enforcesWholeBlocks() {
			t.keepFor(job, observed[job.ID], hosts, way.topology, end)
		}
	}
	var lastEnd time.Time // Zero means no end, here as in ends.
	if len(ends) > 0 && !slices.ContainsFunc(ends, time.Time.IsZero) {
		lastEnd = slices.MaxFunc(ends, time.Time.Compare)
	}
	for _, h := range t.hosts {
		if hasAny(h.States, blockedState) && !explained[h] {
			for _, node := range h.modelNodes {
				t.block(node, model.Block{Until: lastEnd, Reason: "in a block that a job has to itself"})
			}
		}
	}
}

// occupyBlocked adds an occupant for each [model.Block] that stands for a reservation or for jobs that are not listed, if
// some job wants whole racks. Slurm gives such a job no rack with a node that is reserved or in use, and the occupant tells
// the plan so. A node that is only out of service does not keep the job from its rack, and gets no occupant.
func (t *translator) occupyBlocked() {
	wantsWholeRacks := func(o model.Observed) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(o.RackRules)), func(rule model.RackRule) bool { return rule.WholeRacks })
	}
	if !slices.ContainsFunc(t.state.Jobs, wantsWholeRacks) {
		return
	}
	for _, b := range t.state.Blocks {
		if isOutOfService := b.From.IsZero() && b.GPUs == 0; !isOutOfService {
			t.state.Occupants = append(t.state.Occupants, model.Occupant{Nodes: b.Nodes, From: b.From, Until: b.Until, Reason: b.Reason})
		}
	}
}

// racksAcrossPools returns the names of a topology's racks that have nodes of more than one pool.
func (t *translator) racksAcrossPools(topology *notation.Topology) map[string]bool {
	poolOf := map[string]*pool{}
	mixed := map[string]bool{}
	for _, node := range modelNodesOf(t.hosts) {
		rack := topology.RackOf[node.host.Name]
		mixed[rack] = mixed[rack] || poolOf[rack] != nil && poolOf[rack] != node.pool
		poolOf[rack] = node.pool
	}
	return mixed
}

// wholeBlocksOf returns the hosts that a running job has to itself under --exclusive=topo: its own, and the rest of
// their blocks. It returns nil for any other job. Some versions of Slurm do not show the option. A BLOCKED node in one of
// the job's blocks then gives it away, since only the job that has a block to itself can run there.
func (t *translator) wholeBlocksOf(job *record.Job, way placing, blocks blockIndex) (hosts []*host) {
	asked := job.WholeBlocks || way.wholeBlocks
	if !asked && !hasBlocks(way.topology) {
		return nil
	}
	names, _ := hostlist.Expand(job.Nodes) // A list that cannot be read is reported with its job.
	anyBlocked := false
	seen := map[*topologyBlock]bool{}
	for _, name := range names {
		b := blocks.of(t, way.topology)[way.topology.RackOf[name]]
		switch {
		case b == nil && t.hostByName[name] != nil:
			hosts = append(hosts, t.hostByName[name])
		case b != nil && !seen[b]:
			seen[b] = true
			anyBlocked = anyBlocked || b.blocked
			hosts = append(hosts, b.hosts...)
		}
	}
	if !asked && !anyBlocked {
		return nil
	}
	return hosts
}

// keepFor keeps other jobs off hosts, which a running job has to itself. o is the job in the state, or nil if it is not
// listed. In a pool and rack in which the job has a hold, its rule gets WholeRacks, which lasts for as long as the plan has
// the job run. Any other node, such as one of another pool in the same rack, gets a [model.Block] until end.
func (t *translator) keepFor(job *record.Job, o *model.Observed, hosts []*host, topology *notation.Topology, end time.Time) {
	type poolRack struct {
		pool *pool
		rack string
	}
	modelNodes := modelNodesOf(hosts)
	ruled := map[poolRack]bool{}
	for _, node := range modelNodes {
		if o != nil && node.rackedBy == topology && slices.ContainsFunc(o.Holds, func(h model.Hold) bool { return h.Node == node.name }) {
			ruled[poolRack{node.pool, node.rack}] = true
			rule := o.RackRules[node.pool.name]
			rule.WholeRacks = true
			setRackRule(o, node.pool.name, rule)
		}
	}
	for _, node := range modelNodes {
		if !ruled[poolRack{node.pool, node.rack}] {
			t.block(node, model.Block{Until: end, Reason: "in a block that job " + job.ID + " has to itself"})
		}
	}
}

// enforcesWholeBlocks reports whether --exclusive=topo may keep jobs off nodes. Where all topologies are trees or flat,
// it does not, though Slurm shows nodes as BLOCKED.
func (t *translator) enforcesWholeBlocks() bool {
	enforces := t.Topologies == nil || hasBlocks(t.defaultTopology)
	for _, p := range t.partitions {
		enforces = enforces || hasBlocks(p.topology)
	}
	return enforces
}

// hasBlocks reports whether Slurm can give a job whole racks in a topology: one of blocks, rings or toruses, or of an
// unknown kind.
func hasBlocks(topology *notation.Topology) bool {
	return topology.Kind != notation.Flat && topology.Kind != notation.Tree
}

// endByLimit returns when a running job reaches its time limit. It is zero if the job has none, or is past it.
func (t *translator) endByLimit(job *record.Job) time.Time {
	limit, _ := t.timeLimit(job)
	if end := job.Started.Add(limit); end.After(t.Now) {
		return end
	}
	return time.Time{}
}

// topologyBlock is the known hosts of one rack of a topology. blocked says that one of them is BLOCKED.
type topologyBlock struct {
	hosts   []*host
	blocked bool
}

// blockIndex caches the blocks of each topology, by name.
type blockIndex map[*notation.Topology]map[string]*topologyBlock

func (index blockIndex) of(t *translator, topology *notation.Topology) map[string]*topologyBlock {
	if index[topology] != nil {
		return index[topology]
	}
	blocks := map[string]*topologyBlock{}
	for _, h := range t.hosts {
		name := topology.RackOf[h.Name]
		if name == "" {
			continue
		}
		if blocks[name] == nil {
			blocks[name] = &topologyBlock{}
		}
		blocks[name].hosts = append(blocks[name].hosts, h)
		blocks[name].blocked = blocks[name].blocked || hasAny(h.States, blockedState)
	}
	index[topology] = blocks
	return blocks
}
