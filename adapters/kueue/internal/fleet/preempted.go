package fleet

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// addRecentPreemptions reports those that the Workloads show, and those that the watch has seen.
func (f *Fleet) addRecentPreemptions() {
	ids := map[types.UID]string{}
	preemptions := slices.Clone(f.Watched)
	for _, p := range f.Watched {
		ids[p.Victim.UID] = f.home.jobID(p.Victim)
	}
	for _, s := range f.sites {
		for _, w := range s.Workloads {
			ids[w.UID] = s.jobID(w)
			if w.Copied() {
				ids[w.UID] = f.home.jobID(w) // A copy on a worker stands for the manager's job.
			}
			p, preempted := w.Preemption()
			if preempted && !slices.ContainsFunc(f.Watched, p.Same) {
				preemptions = append(preemptions, p)
			}
		}
	}
	// What a placeholder evicts, it evicts for the job that it keeps room for.
	for _, w := range f.home.Workloads {
		if job := ids[w.Owner().UID]; job != "" && w.Role() == object.Placeholder {
			ids[w.UID] = job
		}
	}
	var recent []model.Preempted
	for _, p := range preemptions {
		if p.Victim.Role() == "" && f.Now.Sub(p.At) <= object.PreemptionsKept {
			by := cmp.Or(ids[p.By], string(p.By), "unknown") // The preemptor may have been deleted since.
			recent = append(recent, model.Preempted{Job: ids[p.Victim.UID], By: by, At: p.At, Cancels: !p.Victim.SurvivesEviction()})
		}
	}
	slices.SortFunc(recent, func(a, b model.Preempted) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Job, b.Job)) })
	f.State.Preemption.Recent = recent
}
