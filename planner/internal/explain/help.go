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

// variant is a waiting job as its owner might have submitted it. change describes the difference for people.
// If nodes is not nil, those nodes replace the job's node set.
type variant struct {
	change string
	job    model.Job
	nodes  []string
}

// help returns the changes by which the owner of job i could get a clearly earlier start: half or a quarter of the time limit,
// another GPU type, or another site. A suggested run must fit on own GPUs that the plan leaves free, so that
// no suggestion depends on a search, on rent, or on another job making way.
func (c askedCycle) help(i int, planned Outcome, alternatives []solver.Alternative) ([]Help, error) {
	pools := cycle.PoolsOf(c.Snapshot)
	helps := []Help{}
	firstFree := func(runs []solver.Alternative) (first solver.Alternative) {
		for _, a := range runs {
			if !a.Displaces && pools[a.Pool].Rent == nil && (first.Pool == "" || a.Start.Before(first.Start)) {
				first = a
			}
		}
		return first
	}
	horizon := c.Snapshot.Now.Add(time.Duration(c.Snapshot.Policy.Horizon))
	// A change helps only if it starts the job before toBeat: sooner than the plan does, and sooner than the job could start
	// on free GPUs as it is, by more than the tolerance for churn.
	toBeat := times.Earliest(cmp.Or(planned.Start, horizon), cmp.Or(firstFree(alternatives).Start, horizon))
	toBeat = toBeat.Add(-time.Duration(c.Snapshot.Policy.Churn.Tolerance))
	if !toBeat.After(c.Snapshot.Now) {
		return helps, nil
	}
	job := c.Snapshot.Jobs[i]
	plan := *c.Plan
	plan.Jobs = slices.DeleteFunc(slices.Clone(plan.Jobs), func(e model.Entry) bool { return e.ID == job.ID })
	for _, v := range slices.Concat(shorterLimit(job, 2), shorterLimit(job, 4), c.otherPlaces(job)) {
		s := v.appliedTo(*c.Snapshot, i)
		runs, err := solver.Alternatives(s, &plan, job.ID)
		if err != nil {
			return nil, err
		}
		run := firstFree(runs)
		// A quarter of the limit is suggested only if the job then starts sooner than with half the limit.
		// Those two variants come first, and are the only ones without nodes.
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

// appliedTo returns a copy of a snapshot in which the variant replaces the job at an index.
func (v variant) appliedTo(s model.Snapshot, index int) model.Snapshot {
	s.Jobs = slices.Clone(s.Jobs)
	s.Jobs[index] = v.job
	if v.nodes != nil {
		s.Jobs[index].NodeSet = v.change
		s.NodeSets = withNodeSet(s.NodeSets, v.change, v.nodes)
	}
	return s
}

// shorterLimit returns the job with its time limit divided by divisor, or nothing if it has no limit to divide.
// Its work is cut to fit: if a limit of 8 hours is halved, 6 hours of work become 4, and 3 hours stay 3.
func shorterLimit(job model.Job, divisor float64) []variant {
	limit := model.Duration(times.Scale(time.Duration(job.Limit), 1/divisor).Truncate(time.Minute))
	if limit <= 0 || job.Limit >= model.Duration(times.Year) {
		return nil
	}
	job.Limit = limit
	job.Work = min(job.Work, max(limit, model.Duration(times.Scale(time.Duration(job.Work), 1/divisor))))
	return []variant{{change: "a time limit of " + limit.String(), job: job}}
}

// otherPlaces returns a variant for each other GPU type at the sites that the job may use, and for each other site. Rented pools are left out.
func (c askedCycle) otherPlaces(job model.Job) []variant {
	pools := cycle.PoolsOf(c.Snapshot)
	allowed := naming.Set(c.Snapshot.NodeSets[job.NodeSet])
	names := slices.Sorted(maps.Keys(pools))
	// sites and types are those of the pools that the job may use as it is.
	sites, types := map[string]bool{}, map[string]bool{}
	for _, p := range pools {
		if (job.Sites == nil || slices.Contains(job.Sites, p.Site)) && (job.GPUTypes == nil || slices.Contains(job.GPUTypes, p.GPUType)) &&
			(job.NodeSet == "" || slices.ContainsFunc(p.Nodes(), func(node string) bool { return allowed[node] })) {
			sites[p.Site], types[p.GPUType] = true, true
		}
	}
	// nodes has the nodes of each variant, by its description. A job that resumes from a checkpoint is offered no other site.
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
