package harm

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/model"
)

// blame returns a case for each lever that may have led to a preemption: one that was set on the job which
// preempted, or one that kept that job off a node with room for it.
func blame(look Look, levers []*lever, p model.Preempted) (found []Harm) {
	subject := fmt.Sprintf("job %s, preempted at %s", p.Job, p.At.UTC().Format(time.RFC3339))
	add := func(job model.JobID, kind model.ActionKind, cause string) {
		text := fmt.Sprintf("job %s was preempted for job %s at %s, %s", p.Job, p.By, p.At.UTC().Format("15:04:05 MST"), cause)
		found = append(found, Harm{Preemption, job, kind, subject, text})
	}
	preemptor := find(look.State, p.By)
	for _, l := range levers {
		if !l.bearsOn(p.At, look.Patience) {
			continue
		}
		switch node := l.keptFrom(look.State, preemptor); {
		case l.job.ID == p.By:
			add(l.job, l.kind, "after Dayahead had "+deeds[l.kind]+" job "+p.By)
		case node != "" && l.kind == model.ActionHeadroom:
			add(l.job, l.kind, "while Dayahead kept node "+node+" for short jobs")
		case node != "":
			add(l.job, l.kind, "while Dayahead kept node "+node+" for job "+l.job.ID)
		}
	}
	if preemptor == nil {
		return found
	}
	if signalled, paused := look.Written(preemptor.ID, model.ActionPause); paused && signalled.Before(p.At) {
		add(preemptor.ID, model.ActionPause, "after Dayahead had paused job "+p.By)
	}
	return found
}

var deeds = map[model.ActionKind]string{
	model.ActionPriority: "boosted", model.ActionStartTime: "held back", model.ActionPlacement: "placed", model.ActionReservation: "reserved nodes for",
}

// bearsOn reports whether the lever was in force at a time. A lever that is no longer seen was taken back in
// the step that saw it last. A job that was held back preempts only once it is free to start.
func (l *lever) bearsOn(at time.Time, patience time.Duration) bool {
	const oneStep = 10 * time.Second
	until := l.lastSeen.Add(oneStep)
	if l.kind == model.ActionStartTime {
		until = l.lastSeen.Add(patience)
	}
	return !at.Before(l.since.Truncate(time.Second)) && !at.After(until)
}

// keptFrom returns a kept node that had room for a job, and that the job may use. It returns "" if there is none.
func (l *lever) keptFrom(state *model.State, o *model.Observed) string {
	if o == nil {
		return ""
	}
	for _, node := range slices.Sorted(maps.Keys(l.room)) {
		if max(l.room[node], l.roomBefore[node]) >= max(1, o.GPUsPerNode) && mayUse(state, o, node) {
			return node
		}
	}
	return ""
}

func mayUse(state *model.State, o *model.Observed, node string) bool {
	if o.NodeSet != "" && !slices.Contains(state.NodeSets[o.NodeSet], node) {
		return false
	}
	for _, site := range state.Sites {
		for _, pool := range site.Pools {
			if slices.Contains(pool.Nodes(), node) {
				return o.GPUTypes == nil || slices.Contains(o.GPUTypes, pool.GPUType)
			}
		}
	}
	return false
}

// find returns nil for a job that the read does not list.
func find(state *model.State, id string) *model.Observed {
	i := slices.IndexFunc(state.Jobs, func(o model.Observed) bool { return o.ID.ID == id })
	if i < 0 {
		return nil
	}
	return &state.Jobs[i]
}
