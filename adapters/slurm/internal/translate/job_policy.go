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
	// cache has what is the same for all jobs of one QOS, set of partitions and time limit.
	cache map[policyKey]jobPolicy
}

// policyKey is all of a job that its jobPolicy depends on. The jobs of a queue have few distinct keys.
type policyKey struct {
	qos, partitions string
	limit           record.Number
}

// jobPolicy is what the cluster's rules mean for the jobs of one policyKey.
type jobPolicy struct {
	policy.QOSOrder
	// cannot lists the levers that are not safe for the jobs.
	cannot []model.ActionKind
	// within names the node set that a placement can reach. It is empty if a placement can reach all cloud nodes.
	within string
}

// newJobPolicies returns the jobPolicies for one read. It also records in the state what the rules mean for the whole
// cluster, with a warning if they are not fully known.
func (t *translator) newJobPolicies() *jobPolicies {
	var running []*record.Job
	for i := range t.Jobs {
		if phase, _ := PhaseOf(&t.Jobs[i]); phase == model.PhaseRunning {
			running = append(running, &t.Jobs[i])
		}
	}
	t.state.NoHeadroom = t.Policy.Refuse(model.ActionHeadroom, nil) != nil // The headroom has no job.
	t.state.Scheduling = t.Policy.Scheduling()
	t.state.Preemption.Accepted = t.Policy.AcceptPreemptions
	isPreemptable := func(job *record.Job) bool { return !job.PreemptableFrom.IsZero() }
	switch {
	case t.Policy.Doubt != nil:
		t.warn("no lever is used or planned with, since %s", t.Policy.Doubt.Why)
	case t.Policy.Assumption != "":
		t.warn("%s", t.Policy.Assumption)
	case t.Policy.Settings == nil && !t.Policy.Preempts() && slices.ContainsFunc(running, isPreemptable):
		t.warn("the cluster preempts jobs by rules that only Slurm's tools tell, so the plan shows no preemption")
	}
	return &jobPolicies{translator: t, victims: t.Policy.NewVictims(running), cache: map[policyKey]jobPolicy{}}
}

// fill sets a job's place in the site's order, the levers that are not safe for it, and whom it may preempt or be
// preempted by.
func (policies *jobPolicies) fill(job *record.Job, o *model.Observed) {
	if o.Phase == model.PhaseEnded {
		return
	}
	key := policyKey{job.QOS, strings.Join(job.Partitions, ","), job.Limit}
	own, known := policies.cache[key]
	if !known {
		own = jobPolicy{QOSOrder: policies.Policy.QOSOrder(job), within: policies.reachableNodeSet(job)}
		for _, kind := range policy.Levers {
			if policies.Policy.Refuse(kind, job) != nil {
				own.cannot = append(own.cannot, kind)
			}
		}
		policies.cache[key] = own
	}
	// Slurm sorts a job behind all whose QOS may preempt it, which the state shows as a lower tier.
	o.Tier -= own.TiersDown
	o.TiersDown = own.TiersDown
	o.Rank = own.Rank
	o.RankGap = own.RankGap
	o.Cannot = slices.Clip(own.cannot)
	// A federated job can also be sent to other clusters, so no node set of this cluster bounds it.
	if !o.Federated {
		o.Within = own.within
	}
	if o.Phase == model.PhaseRunning {
		o.Preemptible = policies.Policy.PreemptionTerms(job)
	}
	// Only a waiting job preempts. A running job waits again only if it is paused, which needs its checkpoint tag.
	mayBePaused := o.Phase != model.PhaseWaiting && o.Tags["checkpoint"] != ""
	o.Competes = o.Phase == model.PhaseWaiting && o.LeftAlone != "" && waitsOnlyForNodes(job)
	mayStart := o.Phase == model.PhaseWaiting && o.LeftAlone == "" || o.Competes
	if mayBePaused || mayStart {
		// Of returns the name of a list of victims, and adds that list to Lists.
		o.Preempts = policies.victims.Of(job)
		policies.state.Preemption.Victims = policies.victims.Lists
	}
	if mayBePaused && !slices.Contains(o.Cannot, model.ActionPause) && policies.mayPreemptFromUnseenPartition(job, o.Nodes) {
		o.Cannot = append(o.Cannot, model.ActionPause)
	}
}

// waitsOnlyForNodes reports whether Slurm would start a waiting job if its turn came and there were room. A job
// that is bound to a reservation has nodes of its own, and so waits for no others.
func waitsOnlyForNodes(job *record.Job) bool {
	return !job.Held && job.Reservation == "" && slices.Contains([]string{"", "None", "Priority", "Resources"}, job.Reason)
}

// mayPreemptFromUnseenPartition reports whether a running job could preempt from another partition after a pause, and
// the site has not accepted that. Of a job that was submitted to several partitions, Slurm shows only the one in which it
// runs, but a requeue gives it all of them again. So the job is taken to have each partition that admits it.
func (policies *jobPolicies) mayPreemptFromUnseenPartition(job *record.Job, nodes int) bool {
	if policies.Policy.AcceptPreemptions {
		return false
	}
	for name, p := range policies.partitions {
		if !slices.Contains(job.Partitions, name) && policies.admits(p, job, nodes) && policies.victims.CouldPreemptFrom(name) {
			return true
		}
	}
	return false
}

// reachableNodeSet returns the name of the node set that a placement of the job can reach. The set has all own nodes,
// and the cloud nodes of the partitions that the job has or may be given. It returns "" if the set has every node.
func (policies *jobPolicies) reachableNodeSet(job *record.Job) string {
	if len(policies.state.Cloud) == 0 {
		return ""
	}
	var open []*partition
	for name, p := range policies.partitions {
		if slices.Contains(job.Partitions, name) || policies.Policy.MayMove(job, name) {
			open = append(open, p)
		}
	}
	all := modelNodesOf(policies.hosts)
	reached := slices.DeleteFunc(slices.Clone(all), func(member *modelNode) bool {
		rented := slices.Contains(policies.state.Cloud, member.pool.name)
		return rented && !slices.ContainsFunc(open, func(p *partition) bool { return p.members[member.host] })
	})
	if len(reached) == len(all) {
		return ""
	}
	allowed := nodeNames(reached)
	return policies.nodeSet(fit{
		allowed:       allowed,
		allowedJoined: strings.Join(allowed, ","),
		setName:       "open to " + strings.Join(job.Partitions, ","),
	})
}
