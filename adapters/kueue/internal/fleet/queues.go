package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Queue is a ClusterQueue.
type Queue struct {
	*object.ClusterQueue
	*account
	// Workers is not nil if MultiKueue sends its Workloads to other clusters.
	Workers []string

	site       *site
	namespaces labels.Selector
	// locals are the LocalQueues that lead to it.
	locals []*object.LocalQueue
	// obstacles has, for each lever, what rules it out in this queue.
	obstacles map[model.ActionKind]obstacle
}

func (f *Fleet) addQueues(s *site) {
	cohorts := map[string]*account{}
	cohort := func(name string) *account {
		if cohorts[name] == nil {
			cohorts[name] = &account{name: "Cohort " + s.prefix + name, share: "cohort " + name}
		}
		return cohorts[name]
	}
	for _, read := range s.Cohorts {
		a := cohort(read.Name)
		if f.readQuotas(s, a, &read.Spec.Quotas); read.Spec.ParentName != "" {
			a.join(cohort(read.Spec.ParentName))
		}
		if read.Name == f.RentCohort && s.worker == "" {
			for _, flavor := range a.flavors {
				flavor.Rented, a.quotas[flavor] = true, quota{0, noLimit, noLimit}
			}
		}
	}
	s.queues = map[string]*Queue{}
	for _, read := range s.Queues {
		q := &Queue{ClusterQueue: read, account: &account{name: "ClusterQueue " + s.prefix + read.Name, share: read.Name}, site: s}
		if f.readQuotas(s, q.account, &read.Spec.Quotas); read.Spec.CohortName != "" {
			q.join(cohort(read.Spec.CohortName))
		}
		var err error
		if q.namespaces, err = meta.LabelSelectorAsSelector(read.Spec.NamespaceSelector); err != nil {
			q.namespaces = labels.Nothing()
		}
		for _, flavor := range q.flavors {
			flavor.queued = true
		}
		s.queues[read.Name] = q
	}
	for _, local := range s.LocalQueues {
		if q := s.queues[local.Spec.ClusterQueue]; q != nil {
			q.locals = append(q.locals, local)
		}
	}
}

// linkWorkers finds the queues that dispatch, and lists each queue's nodes.
func (f *Fleet) linkWorkers() {
	for _, read := range f.home.Queues {
		q := f.home.queues[read.Name]
		for _, rule := range q.Spec.AdmissionChecksStrategy.AdmissionChecks {
			q.Workers = append(q.Workers, f.workersOf(rule.Name)...)
		}
		var nodes []*Node
		for _, flavor := range q.flavors {
			nodes = append(nodes, flavor.Nodes...)
		}
		for _, name := range q.Workers {
			if s := f.worker(name); s != nil {
				nodes = append(nodes, s.nodes...)
			} else {
				f.warn("MultiKueue's worker %s is not read, so no job is planned there; give its kubeconfig under kueue.workers", name)
			}
		}
		f.State.Queues[q.Name] = idsOf(nodes)
	}
}

func (f *Fleet) workersOf(check string) []string {
	for _, c := range f.home.Checks {
		for _, config := range f.home.Dispatch {
			if c.Name == check && c.Spec.ControllerName == "kueue.x-k8s.io/multikueue" && c.Spec.Parameters.Name == config.Name {
				return config.Spec.Clusters
			}
		}
	}
	return nil
}

func (f *Fleet) worker(name string) *site {
	if i := slices.IndexFunc(f.sites, func(s *site) bool { return s.worker == name }); i > 0 {
		return f.sites[i]
	}
	return nil
}

func idsOf(nodes []*Node) []string {
	ids := make([]string, len(nodes))
	for i, n := range nodes {
		ids[i] = n.ID
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Queue returns a Workload's ClusterQueue, or nil.
func (f *Fleet) Queue(w *object.Workload) *Queue { return f.home.queueOf(w) }

func (s *site) queueOf(w *object.Workload) *Queue {
	if w.Status.Admission != nil {
		return s.queues[w.Status.Admission.ClusterQueue]
	}
	if local := s.locals[w.Namespace+"/"+w.Spec.QueueName]; local != nil {
		return s.queues[local.Spec.ClusterQueue]
	}
	return nil
}

// queuesOf returns the queues that a Workload would have on MultiKueue's workers, and then its own.
func (f *Fleet) queuesOf(w *object.Workload) []*Queue {
	home := f.Queue(w)
	if home == nil {
		return nil
	}
	return append(f.workerQueues(home, w.Namespace, w.Spec.QueueName), home)
}

// workerQueues returns the ClusterQueues to which a LocalQueue leads on the workers of a queue.
func (f *Fleet) workerQueues(home *Queue, namespace, local string) (queues []*Queue) {
	for _, name := range home.Workers {
		if s := f.worker(name); s != nil {
			if q, _ := s.entry(namespace, local); q != nil {
				queues = append(queues, q)
			}
		}
	}
	return queues
}

// entry returns the ClusterQueue behind a LocalQueue, or why that admits nothing.
func (s *site) entry(namespace, name string) (*Queue, string) {
	stopped := func(policy string) bool { return policy != "" && policy != "None" }
	local := s.locals[namespace+"/"+name]
	if local == nil {
		return nil, fmt.Sprintf("its LocalQueue %q does not exist", name)
	}
	q := s.queues[local.Spec.ClusterQueue]
	switch {
	case stopped(local.Spec.StopPolicy):
		return nil, fmt.Sprintf("its LocalQueue %s is stopped", name)
	case q == nil:
		return nil, fmt.Sprintf("its ClusterQueue %q does not exist", local.Spec.ClusterQueue)
	case stopped(q.Spec.StopPolicy):
		return nil, fmt.Sprintf("its ClusterQueue %s is stopped", q.Name)
	case !q.namespaces.Matches(labels.Set(s.namespaces[namespace])):
		return nil, fmt.Sprintf("its ClusterQueue %s does not select its namespace", q.Name)
	}
	for _, c := range q.Status.Conditions {
		if c.Type == "Active" && c.Status == meta.ConditionFalse {
			return nil, fmt.Sprintf("its ClusterQueue %s is not active: %s", q.Name, c.Message)
		}
	}
	return q, ""
}

// ProbeQueue returns the LocalQueue in which a Workload that asks for nothing disturbs least, or nil.
func (f *Fleet) ProbeQueue() (best *object.LocalQueue, behind *Queue) {
	least := 0
	for _, local := range f.home.LocalQueues {
		q, _ := f.home.entry(local.Namespace, local.Name)
		if q == nil {
			continue
		}
		bother := 2 * len(q.Spec.AdmissionChecksStrategy.AdmissionChecks)
		if q.Strict() {
			bother++
		}
		if best == nil || bother < least {
			best, behind, least = local, q, bother
		}
	}
	return best, behind
}

// addShares weighs siblings by their nominal GPU quota, unless one of them has a fair-sharing weight.
// The others then have Kueue's default of 1, since weights and quotas cannot be compared.
func (f *Fleet) addShares() {
	roots := map[*account]bool{}
	for _, q := range f.home.queues {
		roots[q.root()] = true
	}
	var add func(siblings []*account, parent string)
	add = func(siblings []*account, parent string) {
		weighed := slices.ContainsFunc(siblings, func(a *account) bool { return a.weight != nil })
		for _, a := range slices.SortedFunc(slices.Values(siblings), func(a, b *account) int { return cmp.Compare(a.share, b.share) }) {
			share := model.Share{Name: a.share, Parent: parent}
			switch {
			case a.weight != nil:
				share.Weight = max(0, a.weight.AsApproximateFloat64())
			case weighed:
				share.Weight = 1
			default:
				for _, flavor := range f.home.flavors {
					share.Weight += float64(a.owned(flavor))
				}
			}
			f.State.Shares = append(f.State.Shares, share)
			add(a.children, a.share)
		}
	}
	add(slices.Collect(maps.Keys(roots)), "")
}
