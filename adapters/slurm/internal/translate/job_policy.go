package translate

import (
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// jobPolicies fills in what the cluster's rules for priority and preemption mean for each job.
type jobPolicies struct {
	*translator
	victims *policy.Victims
	// known caches what does not differ between the jobs of one QOS and set of partitions.
	known map[policyKey]jobPolicy
}

// policyKey is all of a job that its jobPolicy depends on. A queue has few distinct ones.
type policyKey struct{ qos, partitions string }

// jobPolicy is what the cluster's rules mean for the jobs of one policyKey.
type jobPolicy struct {
	policy.QOSOrder
	// cannot lists the levers that are not safe for the jobs.
	cannot []model.ActionKind
	// within names the node set that a placement can reach. It is empty if a placement can reach all cloud nodes.
	within string
}

// newJobPolicies also records in the state what the rules mean for the whole cluster, with a warning if they are
// not fully known.
func (t *translator) newJobPolicies() *jobPolicies {
	var running []*record.Job
	for i := range t.Jobs {
		if phase, _ := PhaseOf(&t.Jobs[i]); phase == model.PhaseRunning {
			running = append(running, &t.Jobs[i])
		}
	}
	t.state.NoHeadroom = t.Policy.Refuse(model.ActionHeadroom, nil) != nil
	t.state.Preemption.Accepted = t.Policy.AcceptPreemptions
	isPreemptable := func(job *record.Job) bool { return !job.Preemptable.IsZero() }
	switch {
	case t.Policy.Doubt != nil:
		t.warn("no lever is used or planned with, since %s", t.Policy.Doubt.Why)
	case t.Policy.Assumption != "":
		t.warn("%s", t.Policy.Assumption)
	case t.Policy.Settings == nil && !t.Policy.Preempts() && slices.ContainsFunc(running, isPreemptable):
		t.warn("the cluster preempts jobs by rules that only Slurm's tools tell, so the plan shows no preemption")
	}
	return &jobPolicies{translator: t, victims: t.Policy.NewVictims(running), known: map[policyKey]jobPolicy{}}
}

// fill sets a job's place in the site's order, the levers that are not safe for it, and whom it may preempt or be
// preempted by.
func (s *jobPolicies) fill(job *record.Job, o *model.Observed) {
	if o.Phase == model.PhaseEnded {
		return
	}
	key := policyKey{job.QOS, strings.Join(job.Partitions, ",")}
	own, known := s.known[key]
	if !known {
		own = jobPolicy{QOSOrder: s.Policy.QOSOrder(job), within: s.reachableNodeSet(job)}
		for _, kind := range policy.Levers {
			if s.Policy.Refuse(kind, job) != nil {
				own.cannot = append(own.cannot, kind)
			}
		}
		s.known[key] = own
	}
	o.Tier -= own.TiersDown
	o.Rank = own.Rank
	o.RankGap = own.RankGap
	o.Cannot = slices.Clip(own.cannot)
	if !o.Federated {
		o.Within = own.within
	}
	if o.Phase == model.PhaseRunning {
		o.Preemptible = s.Policy.Preemptible(job)
	}
	// Only a waiting job preempts. A running job waits again only if it is paused, which needs its checkpoint tag.
	if o.Phase == model.PhaseWaiting || o.Tags["checkpoint"] != "" {
		o.Preempts = s.victims.Of(job)
		s.state.Preemption.Victims = s.victims.Lists
	}
}

// reachableNodeSet returns the name of the node set that a placement of the job can reach: all nodes, less the
// cloud nodes that are only in partitions to which the job may not be moved. It returns "" if that leaves out no
// node.
func (s *jobPolicies) reachableNodeSet(job *record.Job) string {
	var open []*partition
	for name, p := range s.partitions {
		if slices.Contains(job.Partitions, name) || s.Policy.MayMove(job, name) {
			open = append(open, p)
		}
	}
	all := modelNodesOf(s.hosts)
	reached := slices.DeleteFunc(slices.Clone(all), func(member *modelNode) bool {
		rented := slices.Contains(s.state.Cloud, member.pool.name)
		return rented && !slices.ContainsFunc(open, func(p *partition) bool { return p.members[member.host] })
	})
	if len(reached) == len(all) {
		return ""
	}
	allowed := nodeNames(reached)
	return s.nodeSet(fit{
		allowed:       allowed,
		allowedJoined: strings.Join(allowed, ","),
		setName:       "open to " + strings.Join(job.Partitions, ","),
	})
}
