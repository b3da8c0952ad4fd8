package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// This file turns Kueue's quotas into the plan's caps, which the state calls limits.
//
// A quota is for one flavor, but a limit binds a job wherever the job runs. So each set of flavors that some job
// chooses among gets a limit: the sum of their quotas, on the jobs that have no flavor outside the set. With quotas
// of 16 on a100 and 8 on h100, a job that takes only a100 counts against a limit of 16 and one of 24. A job that
// takes either counts only against the 24.
//
// Such a sum can overfill one flavor. So a job is also kept off a flavor that has nodes but no quota left for it, as
// long as another flavor has quota.

// quotaCharge says that a job uses a queue's quota, in whichever of the listed flavors it gets.
type quotaCharge struct {
	job     *Job
	queue   *Queue
	flavors []*Flavor
}

// addNodeSetsAndLimits gives each job the set of nodes that Kueue would choose from, the set that it could be steered
// to, and its limits. The jobs must be in Kueue's order. The two sets are the job's NodeSet and Within.
func (f *Fleet) addNodeSetsAndLimits(jobs []*Job) {
	usage := Usage{}
	for _, s := range f.sites {
		f.addUsage(usage, s, s.Workloads, (*object.Workload).IsJob)
	}
	var charges []quotaCharge
	sets := map[string]string{}
	for _, j := range jobs {
		if j.Phase == model.PhaseEnded || j.GPUs == 0 {
			continue
		}
		options := f.unsteeredOptions(j, usage)
		j.NodeSet = f.nodeSet(sets, j, options)
		j.Within = f.nodeSet(sets, j, j.fit.Options)
		charges = append(charges, f.quotaCharges(j, options)...)
	}
	f.addLimits(groupCharges(charges))
}

// unsteeredOptions returns the options that Kueue would choose from for a job without Dayahead. It adds a waiting job
// to usage on the first option that has quota left, so that the jobs behind it see less quota. An option is a queue, a
// flavor, and the flavor's nodes that suit the job.
func (f *Fleet) unsteeredOptions(j *Job, usage Usage) []Option {
	w := j.Workload
	unrented := slices.DeleteFunc(slices.Clone(j.fit.Options), func(o Option) bool { return o.Flavor.Rented })
	if j.Phase == model.PhaseWaiting && w.HoldsQuota() && len(j.fit.Sets) > 0 {
		// The job waits only for admission checks, and its flavor on the home cluster is already chosen.
		chosen := f.assignedFlavor(f.home, w, j.fit.Sets[0].PodSet)
		return slices.DeleteFunc(slices.Clone(j.fit.Options), func(o Option) bool {
			return o.Queue.site == f.home && o.Flavor != chosen
		})
	}
	if j.Phase != model.PhaseWaiting || j.LeftAlone != "" {
		return unrented
	}
	withQuota := slices.DeleteFunc(slices.Clone(unrented), func(o Option) bool {
		return o.availableQuota(usage) < j.GPUs && o.boundByQuota(usage)
	})
	mayRent := len(unrented) < len(j.fit.Options) && tagPermits(j.Tags, "rent") && j.Tags["deadline"] != ""
	switch {
	case len(withQuota) == 0 && !mayRent:
		return unrented
	case len(withQuota) > 0 && withQuota[0].availableQuota(usage) >= j.GPUs:
		usage[usageKey{withQuota[0].Queue.quotaNode, withQuota[0].Flavor}] += j.GPUs
	}
	// The result is empty for a job at its quota that may rent for its deadline. Such a job is left with only the
	// rented GPUs, since a limit would bind its rented run too.
	return withQuota
}

// boundByQuota reports whether the quota runs out before the nodes do: the flavor has more GPUs than Kueue would admit.
func (o Option) boundByQuota(usage Usage) bool {
	return usage.Of(o.Flavor)+o.availableQuota(usage) < capacity([]*Flavor{o.Flavor})
}

// capacity adds up the GPUs of the flavors' nodes. A node in several flavors counts once.
func capacity(flavors []*Flavor) (gpus int) {
	seen := map[*Node]bool{}
	for _, flavor := range flavors {
		for _, n := range flavor.Nodes {
			if !seen[n] {
				seen[n] = true
				gpus += n.GPUs
			}
		}
	}
	return gpus
}

// nodeSet adds the options' nodes to the state as a set, and returns its name, such as "a100+h100". A different set of
// nodes from the same flavors gets a number: "a100+h100 (2)". setNames caches the names by the job's fit and the
// flavors.
func (f *Fleet) nodeSet(setNames map[string]string, j *Job, options []Option) string {
	label := make([]string, len(options))
	for i, o := range options {
		label[i] = o.Queue.site.prefix + o.Flavor.Name
	}
	key := fmt.Sprintf("%p", j.fit) + strings.Join(label, " ")
	if setNames[key] != "" {
		return setNames[key]
	}
	var nodes []*Node
	for _, o := range options {
		nodes = append(nodes, o.Nodes...)
	}
	ids := idsOf(nodes)
	plain := cmp.Or(strings.Join(label, "+"), "none")
	name := plain
	for n := 2; f.State.NodeSets[name] != nil && !slices.Equal(f.State.NodeSets[name], ids); n++ {
		name = fmt.Sprintf("%s (%d)", plain, n)
	}
	setNames[key] = name
	f.State.NodeSets[name] = ids
	return name
}

// quotaCharges returns the quotas that a job uses, or would use on the given options. A MultiKueue job is charged on
// the manager, and also on a worker if it can go to only one. Rented flavors are not charged.
func (f *Fleet) quotaCharges(j *Job, options []Option) (all []quotaCharge) {
	add := func(q *Queue, flavors ...*Flavor) {
		if q != nil && len(flavors) > 0 &&
			!slices.ContainsFunc(flavors, func(f *Flavor) bool { return f == nil || f.Rented }) {
			all = append(all, quotaCharge{j, q, flavors})
		}
	}
	addReserved := func(s *site, w *object.Workload) {
		i := slices.IndexFunc(w.Spec.PodSets, func(set object.PodSet) bool { return f.GPUs(set.Requests) > 0 })
		if i >= 0 && w.HoldsQuota() {
			add(s.queueOf(w), f.assignedFlavor(s, w, &w.Spec.PodSets[i]))
		}
	}
	home := f.Queue(j.Workload)
	switch {
	case j.Workload.HoldsQuota():
		addReserved(j.site, j.siteWorkload)
		if j.siteWorkload != j.Workload {
			addReserved(f.home, j.Workload)
		}
		return all
	case len(options) == 0:
		return nil
	case home.Workers != nil:
		add(home, j.fit.quotaFlavors...)
	}
	flavors := make([]*Flavor, len(options))
	for i, o := range options {
		flavors[i] = o.Flavor
		// The job can go to several workers, so none of them is charged.
		if o.Queue != options[0].Queue {
			return all
		}
	}
	add(options[0].Queue, flavors...)
	return all
}

// limitGroup is the jobs that share a queue's or a Cohort's quota in one set of flavors.
type limitGroup struct {
	*quotaNode
	flavors []*Flavor
	jobs    []*Job
	// dispatches says that the jobs go to MultiKueue's workers, so that the nodes of all sites count.
	dispatches bool
}

// groupCharges puts each charged job in a group for each set of flavors that includes the job's, at the job's queue
// and at each Cohort above it.
func groupCharges(charges []quotaCharge) (groups []*limitGroup) {
	// choices has, for each root of the quota tree, the different sets of flavors that its jobs choose among.
	choices := map[*quotaNode][][]*Flavor{}
	isSubset := func(some, all []*Flavor) bool {
		return !slices.ContainsFunc(some, func(f *Flavor) bool { return !slices.Contains(all, f) })
	}
	for _, c := range charges {
		root := c.queue.root()
		sameSet := func(set []*Flavor) bool { return len(set) == len(c.flavors) && isSubset(set, c.flavors) }
		if !slices.ContainsFunc(choices[root], sameSet) {
			choices[root] = append(choices[root], c.flavors)
		}
	}
	// choice is an index in choices.
	type groupKey struct {
		*quotaNode
		choice int
	}
	byKey := map[groupKey]*limitGroup{}
	for _, c := range charges {
		for i, set := range choices[c.queue.root()] {
			for qn := c.queue.quotaNode; qn != nil && isSubset(c.flavors, set); qn = qn.parent {
				key := groupKey{qn, i}
				if byKey[key] == nil {
					byKey[key] = &limitGroup{quotaNode: qn, flavors: set, dispatches: c.queue.Workers != nil}
					groups = append(groups, byKey[key])
				}
				byKey[key].jobs = append(byKey[key].jobs, c.job)
			}
		}
	}
	return groups
}

// addLimits gives each group a limit for its GPU quota, unless that is zero or covers all the nodes anyway, and one
// for each other quota that runs out sooner.
func (f *Fleet) addLimits(groups []*limitGroup) {
	usage := f.otherUsage()
	for _, g := range groups {
		gpus := 0
		for _, flavor := range g.flavors {
			gpus += g.maxUsage(flavor)
		}
		nodeGPUs := capacity(g.flavors)
		if g.dispatches {
			nodeGPUs = 0
			for _, n := range f.Nodes {
				nodeGPUs += n.GPUs
			}
		}
		if gpus > 0 && gpus < nodeGPUs {
			f.addLimit(g, g.limitName(), gpus)
		}
		for _, name := range slices.Sorted(maps.Keys(g.twins)) {
			f.addOtherLimit(g, name, usage, min(gpus, nodeGPUs))
		}
	}
}

// limitName returns a name such as "ClusterQueue vision, a100+h100".
func (g *limitGroup) limitName() string {
	names := make([]string, len(g.flavors))
	for i, flavor := range g.flavors {
		names[i] = flavor.Name
	}
	slices.Sort(names)
	return g.name + ", " + strings.Join(names, "+")
}

// addLimit adds a limit to the state, and puts the group's jobs under it.
func (f *Fleet) addLimit(g *limitGroup, name string, gpus int) {
	f.State.Limits = append(f.State.Limits, model.Limit{Name: name, GPUs: gpus})
	for _, j := range g.jobs {
		j.Limits = append(j.Limits, name)
	}
}
