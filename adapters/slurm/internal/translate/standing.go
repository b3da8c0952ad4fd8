package translate

import (
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// standings tells each job what the cluster's policy means for it.
type standings struct {
	*translator
	victims *policy.Victims
	known   map[class]standing
}

// class is all of a job that its standing depends on. A queue has few distinct ones.
type class struct{ qos, partitions string }

type standing struct {
	policy.QOSOrder
	cannot []model.ActionKind
	// within names the nodes that a placement can reach. It is empty if those include all cloud nodes.
	within string
}

func (t *translator) newStandings() *standings {
	var running []*record.Job
	for i := range t.Jobs {
		if phase, _ := PhaseOf(&t.Jobs[i]); phase == model.PhaseRunning {
			running = append(running, &t.Jobs[i])
		}
	}
	t.state.NoHeadroom = t.Policy.Refuse(model.ActionHeadroom, nil) != nil
	t.state.Preemption.Accepted = t.Policy.AcceptPreemptions
	switch {
	case t.Policy.Doubt != nil:
		t.warn("no lever is used or planned with, since %s", t.Policy.Doubt.Why)
	case t.Policy.Assumption != "":
		t.warn("%s", t.Policy.Assumption)
	case t.Policy.Settings == nil && !t.Policy.Preempts() && slices.ContainsFunc(running, func(job *record.Job) bool { return !job.Preemptable.IsZero() }):
		t.warn("the cluster preempts jobs by rules that only Slurm's tools tell, so the plan shows no preemption")
	}
	return &standings{t, t.Policy.NewVictims(running), map[class]standing{}}
}

func (s *standings) fill(job *record.Job, o *model.Observed) {
	if o.Phase == model.PhaseEnded {
		return
	}
	key := class{job.QOS, strings.Join(job.Partitions, ",")}
	own, known := s.known[key]
	if !known {
		own = standing{QOSOrder: s.Policy.QOSOrder(job), within: s.within(job)}
		for _, kind := range policy.Levers {
			if s.Policy.Refuse(kind, job) != nil {
				own.cannot = append(own.cannot, kind)
			}
		}
		s.known[key] = own
	}
	o.Tier -= own.TiersDown
	o.Rank, o.RankGap, o.Cannot = own.Rank, own.RankGap, slices.Clip(own.cannot)
	if !o.Federated {
		o.Within = own.within
	}
	if o.Phase == model.PhaseRunning {
		o.Preemptible = s.Policy.Preemptible(job)
	}
	// A running job waits again only if it is paused, which takes its tag.
	if o.Phase == model.PhaseWaiting || o.Tags["checkpoint"] != "" {
		o.Preempts = s.victims.Of(job)
		s.state.Preemption.Victims = s.victims.Lists
	}
}

// within returns the name of a node set without the cloud nodes to which the job may not be moved, or "" if there are none.
func (s *standings) within(job *record.Job) string {
	var open []*partition
	for name, p := range s.partitions {
		if slices.Contains(job.Partitions, name) || s.Policy.MayMove(job, name) {
			open = append(open, p)
		}
	}
	all := partsOf(s.hosts)
	reached := slices.DeleteFunc(slices.Clone(all), func(member *part) bool {
		rented := slices.Contains(s.state.Cloud, member.pool.name)
		return rented && !slices.ContainsFunc(open, func(p *partition) bool { return p.has[member.host] })
	})
	if len(reached) == len(all) {
		return ""
	}
	allowed := names(reached)
	return s.nodeSet(placement{allowed: allowed, content: strings.Join(allowed, ","), setName: "open to " + strings.Join(job.Partitions, ",")})
}
