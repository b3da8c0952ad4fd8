package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// A quota is for one flavor, and a limit of the plan is for a job wherever it runs. So each set of
// flavors that some job chooses among has a limit: their quotas together, on the jobs that have no
// other choice. Where a quota is the tighter bound, a job is also kept off a flavor that has none
// left for it, while another has.

// charge is the quota that a job takes: one of some flavors, in a queue.
type charge struct {
	job     *Job
	queue   *Queue
	flavors []*Flavor
}

// bind gives the jobs, which are in Kueue's order, their nodes and limits.
func (f *Fleet) bind(jobs []*Job) {
	usage := Usage{}
	for _, s := range f.sites {
		f.addUsage(usage, s, s.Workloads, func(w *object.Workload) bool { return w.Role() == "" })
	}
	var charges []charge
	sets := map[string]string{}
	for _, j := range jobs {
		if j.Phase == model.PhaseEnded || j.GPUs == 0 {
			continue
		}
		options := f.options(j, usage)
		j.NodeSet, j.Within = f.nodeSet(sets, j, options), f.nodeSet(sets, j, j.fit.Options)
		charges = append(charges, f.charges(j, options)...)
	}
	f.limit(charges)
}

// options returns those that Kueue would give a job unsteered, and counts a waiting one against the first with quota left.
func (f *Fleet) options(j *Job, usage Usage) []Option {
	w := j.Workload
	own := slices.DeleteFunc(slices.Clone(j.fit.Options), func(o Option) bool { return o.Flavor.Rented })
	if j.Phase == model.PhaseWaiting && w.HoldsQuota() && len(j.fit.Sets) > 0 {
		chosen := f.given(f.home, w, j.fit.Sets[0])
		return slices.DeleteFunc(slices.Clone(j.fit.Options), func(o Option) bool { return o.Queue.site == f.home && o.Flavor != chosen })
	}
	if j.Phase != model.PhaseWaiting || j.LeftAlone != "" {
		return own
	}
	left := slices.DeleteFunc(slices.Clone(own), func(o Option) bool { return o.free(usage) < j.GPUs && o.tight(usage) })
	switch rents := len(own) < len(j.fit.Options) && permits(j.Tags, "rent") && j.Tags["deadline"] != ""; {
	case len(left) == 0 && !rents:
		return own
	case len(left) > 0 && left[0].free(usage) >= j.GPUs:
		usage[claim{left[0].Queue.account, left[0].Flavor}] += j.GPUs
	}
	// A job that may rent for its deadline has only that left, since a limit would bind its rented run too.
	return left
}

// tight reports whether the flavor has more GPUs than Kueue would hand out.
func (o Option) tight(usage Usage) bool {
	return usage.Of(o.Flavor)+o.free(usage) < capacity([]*Flavor{o.Flavor})
}

func capacity(flavors []*Flavor) (gpus int) {
	seen := map[*Node]bool{}
	for _, flavor := range flavors {
		for _, n := range flavor.Nodes {
			if !seen[n] {
				seen[n], gpus = true, gpus+n.GPUs
			}
		}
	}
	return gpus
}

// nodeSet names the nodes of some options. Jobs with the same nodes get the same name.
func (f *Fleet) nodeSet(known map[string]string, j *Job, options []Option) string {
	key, label := fmt.Sprintf("%p", j.fit), make([]string, len(options))
	for i, o := range options {
		label[i] = o.Queue.site.prefix + o.Flavor.Name
	}
	if key += strings.Join(label, " "); known[key] != "" {
		return known[key]
	}
	var nodes []*Node
	for _, o := range options {
		nodes = append(nodes, o.Nodes...)
	}
	ids, plain := idsOf(nodes), cmp.Or(strings.Join(label, "+"), "none")
	name := plain
	for n := 2; f.State.NodeSets[name] != nil && !slices.Equal(f.State.NodeSets[name], ids); n++ {
		name = fmt.Sprintf("%s (%d)", plain, n)
	}
	known[key], f.State.NodeSets[name] = name, ids
	return name
}

func (f *Fleet) charges(j *Job, options []Option) (all []charge) {
	add := func(q *Queue, flavors ...*Flavor) {
		if q != nil && len(flavors) > 0 && !slices.ContainsFunc(flavors, func(f *Flavor) bool { return f == nil || f.Rented }) {
			all = append(all, charge{j, q, flavors})
		}
	}
	reserved := func(s *site, w *object.Workload) {
		if i := slices.IndexFunc(w.Spec.PodSets, func(set object.PodSet) bool { return f.GPUs(set.Requests) > 0 }); i >= 0 && w.HoldsQuota() {
			add(s.queueOf(w), f.given(s, w, &w.Spec.PodSets[i]))
		}
	}
	home := f.Queue(j.Workload)
	switch {
	case j.Workload.HoldsQuota():
		if reserved(j.site, j.run); j.run != j.Workload {
			reserved(f.home, j.Workload)
		}
		return all
	case len(options) == 0:
		return nil
	case home.Workers != nil:
		add(home, j.fit.charged...)
	}
	flavors := make([]*Flavor, len(options))
	for i, o := range options {
		if flavors[i] = o.Flavor; o.Queue != options[0].Queue {
			return all
		}
	}
	add(options[0].Queue, flavors...)
	return all
}

// limit leaves out the limits that the nodes impose anyway.
func (f *Fleet) limit(charges []charge) {
	type group struct {
		*account
		choice int
	}
	names, choices := map[group]string{}, map[*account][][]*Flavor{}
	within := func(some, all []*Flavor) bool {
		return !slices.ContainsFunc(some, func(f *Flavor) bool { return !slices.Contains(all, f) })
	}
	for _, c := range charges {
		if root := c.queue.root(); !slices.ContainsFunc(choices[root], func(set []*Flavor) bool { return len(set) == len(c.flavors) && within(set, c.flavors) }) {
			choices[root] = append(choices[root], c.flavors)
		}
	}
	for _, c := range charges {
		for i, set := range choices[c.queue.root()] {
			for a := c.queue.account; a != nil && within(c.flavors, set); a = a.parent {
				key := group{a, i}
				if _, known := names[key]; !known {
					names[key] = f.addLimit(a, set, c.queue.Workers != nil)
				}
				if names[key] != "" {
					c.job.Limits = append(c.job.Limits, names[key])
				}
			}
		}
	}
}

func (f *Fleet) addLimit(a *account, flavors []*Flavor, dispatches bool) string {
	gpus, nodes, names := 0, capacity(flavors), make([]string, len(flavors))
	for i, flavor := range flavors {
		gpus, names[i] = gpus+a.most(flavor), flavor.Name
	}
	if dispatches {
		nodes = 0
		for _, n := range f.Nodes {
			nodes += n.GPUs
		}
	}
	if gpus >= nodes || gpus <= 0 {
		return ""
	}
	slices.Sort(names)
	name := a.name + ", " + strings.Join(names, "+")
	f.State.Limits = append(f.State.Limits, model.Limit{Name: name, GPUs: gpus})
	return name
}
