package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// This file lists the running jobs that each waiting job may evict. It follows Kueue's classical preemption
// (pkg/scheduler/preemption/classical) for GPU quota, on the usage at the time of the read.

// evictable is a running job, and the GPUs that it has of one flavor in its queue.
type evictable struct {
	*Job
	queue *Queue
	gpus  int
}

// victimSearch has what the searches for all waiting jobs share.
type victimSearch struct {
	usage Usage
	// running has each flavor's jobs in Kueue's order of victims.
	running map[*Flavor][]evictable
	// ahead is the nominal quota that waiting jobs have a claim to, which are ahead of the present one.
	ahead Usage
}

// addVictims takes the jobs in Kueue's order, and fills in State.Preemption.Victims and each job's part in it.
func (f *Fleet) addVictims(jobs []*Job) {
	if len(f.home.preemptors) == 0 {
		return
	}
	f.State.Preemption.FreesLimits = true
	search := f.newVictimSearch(jobs)
	// Jobs that are alike in all of these have the same victims.
	type alike struct {
		fit      *Fit
		priority int32
		queued   time.Time
		ahead    int
	}
	listOf, listNames := map[alike]string{}, map[string]string{}
	for _, j := range jobs {
		q := f.Queue(j.Workload)
		if !j.Workload.Waits() || j.LeftAlone != "" || q == nil || q.Workers != nil || q.preemptionPolicy() == "" {
			continue
		}
		key := alike{fit: j.fit, priority: j.Workload.Spec.Priority}
		if q.Spec.Preemption.WithinClusterQueue == object.PreemptLowerOrNewerEqual {
			key.queued = j.Workload.Queued()
		}
		for _, flavor := range q.flavors {
			key.ahead += search.ahead[claim{q.account, flavor}]
		}
		if _, known := listOf[key]; !known {
			listOf[key] = f.addVictimList(listNames, search.victims(j, q))
		}
		j.Preempts = listOf[key]
		search.claimNominal(j, q)
	}
}

func (f *Fleet) newVictimSearch(jobs []*Job) *victimSearch {
	search := &victimSearch{running: map[*Flavor][]evictable{}, ahead: Usage{}}
	search.usage = f.Usage(f.home.Workloads, func(w *object.Workload) bool { return w.Role() == "" })
	running := slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return j.Phase != model.PhaseRunning || f.jobs[j.Workload.UID] != j })
	// Kueue takes the lowest priority first, and among equals the job that was admitted last.
	slices.SortFunc(running, func(a, b *Job) int {
		return cmp.Or(
			cmp.Compare(a.Workload.Spec.Priority, b.Workload.Spec.Priority),
			b.Workload.Since(object.QuotaReserved).Compare(a.Workload.Since(object.QuotaReserved)),
			cmp.Compare(a.Workload.UID, b.Workload.UID),
		)
	})
	for _, j := range running {
		for used, gpus := range f.Usage([]*object.Workload{j.Workload}, func(*object.Workload) bool { return true }) {
			search.running[used.Flavor] = append(search.running[used.Flavor], evictable{j, f.Queue(j.Workload), gpus})
		}
	}
	return search
}

// addVictimList returns the name of the list of some victims, or "" for none. names has the lists so far, by content.
func (f *Fleet) addVictimList(names map[string]string, victims []*Job) string {
	if len(victims) == 0 {
		return ""
	}
	ids := make([]string, len(victims))
	for i, victim := range victims {
		ids[i] = victim.ID.ID
		victim.Preemptible = model.Preemptible{Grace: victim.Workload.Grace(), Cancels: !victim.Workload.SurvivesEviction()}
	}
	content := strings.Join(ids, " ")
	if names[content] == "" {
		names[content] = fmt.Sprintf("victims %d", len(names)+1)
		if f.State.Preemption.Victims == nil {
			f.State.Preemption.Victims = map[string][]string{}
		}
		f.State.Preemption.Victims[names[content]] = ids
	}
	return names[content]
}

// claimNominal counts a waiting job against the first flavor in whose nominal quota it fits, so that the jobs
// behind it do not reclaim that quota a second time.
func (s *victimSearch) claimNominal(j *Job, q *Queue) {
	for _, option := range j.fit.Options {
		at := claim{q.account, option.Flavor}
		if s.usage[at]+s.ahead[at]+j.GPUs <= q.quota(option.Flavor).nominal {
			s.ahead[at] += j.GPUs
			return
		}
	}
}

// victims returns those of a waiting job on each of its flavors, in the order in which Kueue tries the flavors.
func (s *victimSearch) victims(j *Job, q *Queue) (victims []*Job) {
	listed := map[*Job]bool{}
	for _, option := range j.fit.Options {
		if option.Flavor.Rented {
			continue
		}
		p := preemptor{Job: j, queue: q, flavor: option.Flavor, usage: maps.Clone(s.usage)}
		own := claim{q.account, option.Flavor}
		p.usage[own] += s.ahead[own]
		for _, victim := range p.victims(s.running[option.Flavor]) {
			if !listed[victim.Job] {
				listed[victim.Job] = true
				victims = append(victims, victim.Job)
			}
		}
	}
	return victims
}
