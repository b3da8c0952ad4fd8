// Package harm watches steered clusters for damage that follows Dayahead's own actions: a preemption that one
// of them may have caused, and reserved nodes that stand idle while their job does not start.
package harm

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"dayahead/model"
)

// The kinds of harm.
const (
	Preemption      = "preemption"
	IdleReservation = "idle_reservation"
)

// Harm is one case, with the lever that is to be taken back for it.
type Harm struct {
	Kind string
	// Job and Lever name what Dayahead had set.
	Job   model.JobID
	Lever model.ActionKind
	// Subject tells this case from others on the same lever.
	Subject string
	// Text says what happened, for people.
	Text string
}

// Watch remembers what was in force on one cluster in the last minutes. Its zero value is ready for use.
type Watch struct{ levers map[leverKey]*lever }

type leverKey struct {
	job  string
	kind model.ActionKind
}

// lever is what has been seen of one lever of one job.
type lever struct {
	job  model.JobID
	kind model.ActionKind
	// It was in force from since until at least lastSeen.
	since, lastSeen time.Time
	// room has, for a reservation or headroom, the free GPUs of each kept node at this look and at the one before.
	room, roomBefore map[string]int
	// idleSince is when a reservation's job could first have started on its nodes, or zero if it cannot now.
	idleSince time.Time
}

// Look is one read of the cluster.
type Look struct {
	State *model.State
	Now   time.Time
	// Patience is how long the scheduler may take to start a job whose nodes are free.
	Patience time.Duration
	// Written returns when Dayahead last set a lever of a job, and false if that is not in force. For a pause it is the last signal.
	Written func(model.JobID, model.ActionKind) (time.Time, bool)
}

// memory is how long a lever is remembered after it was last seen. A preemption is reported within that time.
const memory = 15 * time.Minute

// See returns the harm that a read shows. A case is returned again for as long as the reads show it.
func (w *Watch) See(look Look) []Harm {
	w.note(look)
	levers := slices.SortedFunc(maps.Values(w.levers), func(a, b *lever) int { return a.since.Compare(b.since) })
	var found []Harm
	for _, l := range levers {
		if idle := look.Now.Sub(l.idleSince); !l.idleSince.IsZero() && l.lastSeen.Equal(look.Now) && idle >= look.Patience {
			text := fmt.Sprintf("the nodes reserved for job %s stood free for %s, and the scheduler did not start it", l.job.ID, idle.Round(time.Second))
			found = append(found, Harm{IdleReservation, l.job, l.kind, "job " + l.job.ID, text})
		}
	}
	for _, p := range look.State.Preemption.Recent {
		found = append(found, blame(look, levers, p)...)
	}
	return found
}

// note records the levers that are in force.
func (w *Watch) note(look Look) {
	if w.levers == nil {
		w.levers = map[leverKey]*lever{}
	}
	maps.DeleteFunc(w.levers, func(_ leverKey, l *lever) bool { return look.Now.Sub(l.lastSeen) > memory })
	var free map[string]int
	keep := func(l *lever, nodes []string) {
		if free == nil {
			free = freeGPUs(look.State, look.Now)
		}
		l.roomBefore, l.room = l.room, map[string]int{}
		for _, node := range nodes {
			l.room[node] = free[node]
		}
	}
	if kept := look.State.Headroom; kept != nil {
		keep(w.seen(look, model.HeadroomOf(look.State.Cluster), model.ActionHeadroom), kept.Nodes)
	}
	for i := range look.State.Jobs {
		o := &look.State.Jobs[i]
		if o.Steering.Boost != 0 {
			w.seen(look, o.ID, model.ActionPriority)
		}
		if o.Steering.StartTime.After(look.Now) {
			w.seen(look, o.ID, model.ActionStartTime)
		}
		if o.Steering.Pools != nil {
			w.seen(look, o.ID, model.ActionPlacement)
		}
		if o.Steering.Reservation != nil {
			l := w.seen(look, o.ID, model.ActionReservation)
			keep(l, o.Steering.Reservation.Nodes)
			l.noteIdle(o, look.Now)
		}
	}
}

func (w *Watch) seen(look Look, job model.JobID, kind model.ActionKind) *lever {
	key := leverKey{job.ID, kind}
	if w.levers[key] == nil {
		since, written := look.Written(job, kind)
		if !written {
			since = look.Now
		}
		w.levers[key] = &lever{job: job, kind: kind, since: since}
	}
	w.levers[key].lastSeen = look.Now
	return w.levers[key]
}

func (l *lever) noteIdle(o *model.Observed, now time.Time) {
	due := !o.Steering.Reservation.From.After(now) && !o.Steering.StartTime.After(now) && !o.NotBefore.After(now)
	fits := !slices.ContainsFunc(o.Steering.Reservation.Nodes, func(node string) bool { return l.room[node] < o.GPUsPerNode })
	switch {
	case o.Phase != model.PhaseWaiting || !due || !fits:
		l.idleSince = time.Time{}
	case l.idleSince.IsZero():
		l.idleSince = now
	}
}

// freeGPUs returns, by node, the GPUs that neither a job nor a block holds.
func freeGPUs(state *model.State, now time.Time) map[string]int {
	held := map[string]float64{}
	for i := range state.Jobs {
		if o := &state.Jobs[i]; o.Phase == model.PhaseRunning || o.Phase == model.PhaseStopping {
			for _, h := range o.Holds {
				held[h.Node] += max(h.Share, float64(h.GPUs))
			}
		}
	}
	free := map[string]int{}
	for _, site := range state.Sites {
		for _, pool := range site.Pools {
			for _, node := range pool.Nodes() {
				free[node] = int(float64(pool.GPUsPerNode) - held[node])
			}
		}
	}
	for _, b := range state.Blocks {
		if b.From.After(now) || !b.Until.IsZero() && !b.Until.After(now) {
			continue
		}
		for _, node := range b.Nodes {
			if b.GPUs == 0 {
				free[node] = 0
			} else {
				free[node] -= b.GPUs
			}
		}
	}
	return free
}
