package federation

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// read is one read of the whole simulated cluster, which serves all members until time passes or something is written.
type read struct {
	model.State
	at, endedSince time.Time
	writes         int
	// isActive is true for the id of each job that has not ended.
	isActive map[string]bool
}

// visitorsSet names the node set of a job that runs at another cluster than its origin.
const visitorsSet = "all own nodes"

// readAll brings f.last up to date. The caller must hold f.mu.
func (f *federation) readAll(ctx context.Context, endedSince time.Time) error {
	now, writes := f.cluster.Now(), f.cluster.Log().Writes
	if f.last.at.Equal(now) && f.last.endedSince.Equal(endedSince) && f.last.writes == writes {
		return nil
	}
	state, err := f.cluster.Read(ctx, endedSince)
	if err != nil {
		return err
	}
	f.last = read{state, now, endedSince, writes, make(map[string]bool, len(state.Jobs))}
	for i := range state.Jobs {
		if o := &state.Jobs[i]; o.Phase != model.PhaseEnded {
			f.last.isActive[o.ID.ID] = true
		}
	}
	return nil
}

// Read returns the member's part of the simulated cluster.
func (m *member) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.readAll(ctx, endedSince); err != nil {
		return model.State{}, err
	}
	all := &m.last.State
	state := model.State{
		Cluster: m.name, Scheduler: all.Scheduler, Scheduling: all.Scheduling, Shares: all.Shares, Datasets: all.Datasets,
		Cloud: keep(all.Cloud, m.hasPool), NodeSets: map[string][]string{visitorsSet: m.ownNodes},
		// The simulated cluster has only one headroom, which the members cannot share.
		Can: slices.DeleteFunc(slices.Clone(all.Can), func(kind model.ActionKind) bool { return kind == model.ActionHeadroom }),
	}
	for _, site := range all.Sites {
		if clusterOf(site.Name) == m.name {
			site.Name = strings.TrimPrefix(site.Name, m.name+"/")
			state.Sites = append(state.Sites, site)
		}
	}
	for _, block := range all.Blocks {
		if slices.ContainsFunc(block.Nodes, m.hasNode) {
			block.Nodes = keep(block.Nodes, m.hasNode)
			state.Blocks = append(state.Blocks, block)
		}
	}
	for i := range all.Jobs {
		if m.listing(&all.Jobs[i]) != m {
			continue
		}
		o := m.observe(all.Jobs[i])
		if _, listed := state.NodeSets[o.NodeSet]; !listed {
			state.NodeSets[o.NodeSet] = keep(all.NodeSets[o.NodeSet], m.hasNode)
		}
		state.Jobs = append(state.Jobs, o)
	}
	state.Preemption.Victims = victimsAmong(state.Jobs, all.Preemption.Victims)
	return state, nil
}

// victimsAmong cuts each list of victims down to the given jobs, since a cluster preempts only the jobs that run on it.
func victimsAmong(jobs []model.Observed, lists map[string][]string) map[string][]string {
	if lists == nil {
		return nil
	}
	isListed := make(map[string]bool, len(jobs))
	for i := range jobs {
		isListed[jobs[i].ID.ID] = true
	}
	own := make(map[string][]string, len(lists))
	for name, ids := range lists {
		own[name] = keep(ids, func(id string) bool { return isListed[id] })
	}
	return own
}

// listing returns the member that lists a job.
func (f *federation) listing(o *model.Observed) *member {
	if len(o.Holds) > 0 {
		return f.memberOfNode[o.Holds[0].Node]
	}
	return f.originOf[o.ID.ID]
}

// observe returns a job of the simulated cluster as this member shows it.
func (m *member) observe(o model.Observed) model.Observed {
	o.ID.Cluster = m.name
	o.Federated = true
	if m.originOf[o.ID.ID] != m {
		o.NodeSet = visitorsSet
	}
	if !slices.ContainsFunc(o.ExpectedNodes, m.hasNode) {
		o.ExpectedStart, o.ExpectedNodes = time.Time{}, nil
	}
	// The cloud is another cluster, so a job that may rent has to name it among its sites.
	if o.Tags["rent"] != "" && o.Tags["sites"] == "" && m.cloudSites != "" {
		o.Tags = maps.Clone(o.Tags)
		o.Tags["sites"] = m.cloudSites
	}
	o.Steering.Pools = slices.Clone(o.Steering.Pools)
	for i, pool := range o.Steering.Pools {
		if !m.hasPool(pool) {
			o.Steering.Pools[i] = m.memberOfPool[pool].name + "/" + pool
		}
	}
	return o
}
