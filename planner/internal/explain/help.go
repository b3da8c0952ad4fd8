package explain

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/cycle"
	"dayahead/planner/internal/naming"
	"dayahead/planner/internal/times"
	"dayahead/solver"
)

// variant is a waiting job as its owner might have asked for it. If nodes is not nil, they replace its node set.
type variant struct {
	change string
	job    model.Job
	nodes  []string
}

// help returns the variants of a job that start clearly sooner on own GPUs that the plan leaves free.
// So none rests on search, or on another job making way.
func (c asked) help(i int, planned Outcome, lost []solver.Alternative) ([]Help, error) {
	pools, helps := cycle.PoolsOf(c.Snapshot), []Help{}
	firstFree := func(runs []solver.Alternative) (first solver.Alternative) {
		for _, a := range runs {
			if !a.Displaces && pools[a.Pool].Rent == nil && (first.Pool == "" || a.Start.Before(first.Start)) {
				first = a
			}
		}
		return first
	}
	horizon := c.Snapshot.Now.Add(time.Duration(c.Snapshot.Policy.Horizon))
	toBeat := times.Earliest(cmp.Or(planned.Start, horizon), cmp.Or(firstFree(lost).Start, horizon))
	if toBeat = toBeat.Add(-time.Duration(c.Snapshot.Policy.Churn.Tolerance)); !toBeat.After(c.Snapshot.Now) {
		return helps, nil
	}
	job, plan := c.Snapshot.Jobs[i], *c.Plan
	plan.Jobs = slices.DeleteFunc(slices.Clone(plan.Jobs), func(e model.Entry) bool { return e.ID == job.ID })
	for _, v := range slices.Concat(shorterLimit(job, 2), shorterLimit(job, 4), c.otherPlaces(job)) {
		s := v.in(*c.Snapshot, i)
		runs, err := solver.Alternatives(s, &plan, job.ID)
		if err != nil {
			return nil, err
		}
		run := firstFree(runs)
		noBetter := v.nodes == nil && len(helps) > 0 && !run.Start.Before(helps[0].Outcome.Start)
		if run.Pool == "" || !run.Start.Before(toBeat) || noBetter {
			continue
		}
		e := model.Entry{ID: job.ID, Pool: run.Pool, Start: run.Start, End: run.End}
		costs, err := solver.JobCosts(s, &model.Plan{Jobs: []model.Entry{e}})
		if err != nil {
			return nil, err
		}
		outcome := c.outcome(&s, &job, e, pools)
		outcome.Cost = costs[i]
		helps = append(helps, Help{v.change, outcome})
	}
	slices.SortStableFunc(helps, func(a, b Help) int { return a.Outcome.Start.Compare(b.Outcome.Start) })
	return helps, nil
}

// in returns a copy of a snapshot in which the variant replaces the job of an index.
func (v variant) in(s model.Snapshot, index int) model.Snapshot {
	s.Jobs = slices.Clone(s.Jobs)
	s.Jobs[index] = v.job
	if v.nodes != nil {
		s.Jobs[index].NodeSet = v.change
		s.NodeSets = withNodeSet(s.NodeSets, v.change, v.nodes)
	}
	return s
}

// shorterLimit divides the limit. The owner who can promise it has work that is shorter in step, or fits already.
func shorterLimit(job model.Job, by float64) []variant {
	limit := model.Duration(times.Scale(time.Duration(job.Limit), 1/by).Truncate(time.Minute))
	if limit <= 0 || job.Limit >= model.Duration(times.Year) {
		return nil
	}
	job.Limit, job.Work = limit, min(job.Work, max(limit, model.Duration(times.Scale(time.Duration(job.Work), 1/by))))
	return []variant{{change: "a time limit of " + limit.String(), job: job}}
}

// otherPlaces opens each other GPU type at the job's sites, and each other site.
func (c asked) otherPlaces(job model.Job) []variant {
	pools, allowed := cycle.PoolsOf(c.Snapshot), naming.Set(c.Snapshot.NodeSets[job.NodeSet])
	names := slices.Sorted(maps.Keys(pools))
	sites, types := map[string]bool{}, map[string]bool{}
	for _, p := range pools {
		if (job.Sites == nil || slices.Contains(job.Sites, p.Site)) && (job.GPUTypes == nil || slices.Contains(job.GPUTypes, p.GPUType)) &&
			(job.NodeSet == "" || slices.ContainsFunc(p.Nodes(), func(node string) bool { return allowed[node] })) {
			sites[p.Site], types[p.GPUType] = true, true
		}
	}
	nodes := map[string][]string{}
	for _, name := range names {
		switch p := pools[name]; {
		case p.Rent != nil:
		case sites[p.Site] && !types[p.GPUType]:
			nodes["GPU type "+p.GPUType] = append(nodes["GPU type "+p.GPUType], p.Nodes()...)
		case !sites[p.Site] && !job.Resuming && (job.GPUTypes == nil || types[p.GPUType]):
			nodes["site "+p.Site] = append(nodes["site "+p.Site], p.Nodes()...)
		}
	}
	job.Sites, job.GPUTypes = nil, nil
	var variants []variant
	for _, change := range slices.Sorted(maps.Keys(nodes)) {
		variants = append(variants, variant{change, job, nodes[change]})
	}
	return variants
}
