package planner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/model"
)

// edit is a copy of a cycle's snapshot that takes a question's changes. A new job comes last.
type edit struct {
	model.Snapshot
	cycle *Cycle
	// lost marks the jobs that ran on a lost node.
	lost     map[string]bool
	warnings []string
}

// editable returns a snapshot whose jobs, blocks, pools and node sets may be replaced or added to.
func editable(from *model.Snapshot) model.Snapshot {
	s := *from
	s.Jobs, s.Blocks, s.Sites = slices.Clone(s.Jobs), slices.Clone(s.Blocks), slices.Clone(s.Sites)
	for i := range s.Sites {
		s.Sites[i].Pools = slices.Clone(s.Sites[i].Pools)
	}
	s.NodeSets = map[string][]string{}
	maps.Copy(s.NodeSets, from.NodeSets)
	return s
}

func (e *edit) apply(ctx context.Context, p *Planner, q Question) error {
	if q.Submit == nil && len(q.LoseRacks)+len(q.LoseNodes)+len(q.AddRacks)+len(q.Deadlines) == 0 {
		return errors.New("it changes nothing; submit a job, lose racks or nodes, add racks or move a deadline")
	}
	faults := []error{e.lose(q.LoseRacks, q.LoseNodes)}
	for _, id := range slices.Sorted(maps.Keys(q.Deadlines)) {
		faults = append(faults, e.moveDeadline(id, q.Deadlines[id]))
	}
	if q.Submit != nil {
		faults = append(faults, e.submit(ctx, p, q.Submit))
	}
	for _, pool := range slices.Sorted(maps.Keys(q.AddRacks)) {
		faults = append(faults, e.addRacks(pool, q.AddRacks[pool]))
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	return e.Validate()
}

func (e *edit) lose(racks, nodes []string) error {
	known, named := map[string]bool{}, map[string][]string{}
	for _, p := range poolsOf(&e.Snapshot) {
		maps.Copy(known, setOf(p.Nodes()))
		for _, rack := range p.Racks {
			// A rack with several kinds of node is in several pools of its site.
			for name := range setOf([]string{rack.Name, p.Name + "/" + rack.Name, p.site + "/" + rack.Name}) {
				named[name] = append(named[name], rack.Nodes...)
			}
		}
	}
	down := setOf(nodes)
	for _, name := range nodes {
		if !known[name] {
			return fmt.Errorf("there is no node %q", name)
		}
	}
	for _, name := range racks {
		if named[name] == nil {
			return fmt.Errorf("there is no rack %q", name)
		}
		if sites := e.sitesWithRack(name); len(sites) > 1 {
			return fmt.Errorf("several sites have a rack %q; write such as %s/%s", name, sites[0], name)
		}
		maps.Copy(down, setOf(named[name]))
	}
	if len(down) == 0 {
		return nil
	}
	e.Blocks = append(e.Blocks, model.Block{Nodes: slices.Sorted(maps.Keys(down)), From: e.Now, Until: e.Now.Add(year), Reason: "lost"})
	isDown := func(node string) bool { return down[node] }
	for i := range e.Jobs {
		job := &e.Jobs[i]
		if job.Running != nil && slices.ContainsFunc(job.Running.Nodes, isDown) {
			e.requeue(job)
		}
		if b := job.Booked; b != nil && (e.lost[job.ID] || slices.ContainsFunc(b.Nodes, isDown)) {
			// Another booking may count on its pause.
			if job.Booked = nil; job.Running != nil {
				job.Booked = &model.Booking{Pause: b.Pause, Reason: b.Reason}
			}
		}
	}
	return nil
}

func (e *edit) sitesWithRack(name string) (sites []string) {
	for _, site := range e.Sites {
		if slices.ContainsFunc(site.Pools, func(p model.Pool) bool {
			return slices.ContainsFunc(p.Racks, func(r model.Rack) bool { return r.Name == name })
		}) {
			sites = append(sites, site.Name)
		}
	}
	return sites
}

// requeue has a job go on from a checkpoint, or else begin its run again.
func (e *edit) requeue(job *model.Job) {
	speed := e.GPUTypes[poolsOf(&e.Snapshot)[job.Running.Pool].GPUType].Speed
	if _, o := e.cycle.observed(job.ID); o != nil && !job.Checkpoint && !o.Started.IsZero() {
		job.Work += model.Duration(scale(max(0, e.Now.Sub(o.Started)), speed))
	}
	if job.Limit > 0 {
		job.Work = min(job.Work, model.Duration(scale(time.Duration(job.Limit), speed)))
	}
	job.Preempted = nil
	job.Running, job.Planned, job.Resuming, e.lost[job.ID] = nil, nil, job.Checkpoint, true
}

func (e *edit) moveDeadline(id string, deadline time.Time) error {
	id, err := e.cycle.fullID(id)
	if err != nil {
		return errors.New(err.Error()) // It is the question that is at fault, so this is no ErrNoJob.
	}
	i := jobIndex(&e.Snapshot, id)
	if i < 0 {
		return fmt.Errorf("job %s is left alone, so its deadline counts for nothing", id)
	}
	if e.Jobs[i].Charge == model.Free {
		return fmt.Errorf("job %s is beyond its team's budget, so its deadline counts for nothing", id)
	}
	e.Jobs[i].Deadline = whole(deadline)
	return nil
}

// addRacks opens the new racks to the jobs that may use all of the rack that they are modelled on.
func (e *edit) addRacks(name string, count int) error {
	const most = 100
	p, ok := poolsOf(&e.Snapshot)[name]
	switch {
	case !ok || len(p.Racks) == 0:
		return fmt.Errorf("there is no pool %q; known are %v", name, slices.Sorted(maps.Keys(poolsOf(&e.Snapshot))))
	case count < 1 || count > most:
		return fmt.Errorf("pool %s: %d racks cannot be added; ask for 1 to %d", name, count, most)
	}
	like := slices.MaxFunc(p.Racks, func(a, b model.Rack) int { return len(a.Nodes) - len(b.Nodes) })
	var added []string
	for r := range count {
		rack := model.Rack{Name: fmt.Sprintf("(new rack %d)", r+1)}
		for n := range like.Nodes {
			rack.Nodes = append(rack.Nodes, fmt.Sprintf("%s (new node %d.%d)", name, r+1, n+1))
		}
		p.Racks, added = append(slices.Clip(p.Racks), rack), append(added, rack.Nodes...)
	}
	for set, nodes := range e.NodeSets {
		if has := setOf(nodes); !slices.ContainsFunc(like.Nodes, func(node string) bool { return !has[node] }) {
			e.NodeSets[set] = slices.Concat(nodes, added)
		}
	}
	return nil
}
