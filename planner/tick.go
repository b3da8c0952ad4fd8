package planner

import (
	"context"
	"errors"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/steer"
	"dayahead/solver"
)

// tick reads the clusters, fits what has changed into the standing plan, and steers.
// If the fitting has to give up a deadline or rent for it, it makes a cycle due instead, which looks harder.
func (p *Planner) tick(ctx context.Context, now time.Time, refit bool) (err error) {
	c := &Cycle{Summary: Summary{At: now.UTC(), Clusters: namesOf(p.clusters)}}
	unread := p.read(ctx, c, false)
	harmed := p.watchForHarm(c)
	view := p.view(c, false)
	if freed := p.roomCameFree(view); freed || harmed || refit || p.counsel.awaited() || p.readsOthers(c) || p.needsFitting(c, view) {
		before := p.standing
		if err := p.replan(ctx, c, unread, solver.Options{Seed: p.config.Seed + uint64(now.Unix()), Threads: 1, MendOnly: true}); err != nil {
			return err
		}
		err = p.publish(ctx, *c)
		if p.standing.inTrouble(before) && now.Sub(p.last) >= time.Duration(p.config.Policy.Slot) {
			p.next = now
			return nil
		}
		view = p.view(c, true)
	}
	return errors.Join(err, p.steer(ctx, c, view, false))
}

// readsOthers reports whether a cluster has been lost or has come back since the standing plan was made.
func (p *Planner) readsOthers(c *Cycle) bool {
	return !slices.EqualFunc(c.States, p.maker.clusters, func(s model.State, in *cluster) bool { return s.Cluster == in.Cluster })
}

// view lays the standing plan beside the clusters that may be written to.
func (p *Planner) view(c *Cycle, fresh bool) steer.View {
	s := p.standing
	v := steer.View{Now: c.At, Snapshot: s.snapshot, Fresh: fresh, IdleShare: p.config.IdleShare, Jobs: make([]steer.Job, 0, len(s.jobs)+16)}
	v.Cycle, v.Tick = p.maker.cycle, time.Duration(p.config.Tick)
	for _, state := range p.writable(c) {
		prefix, unavailable := prefix(state.Cluster, len(c.Clusters)), p.unavailable(state)
		headroom := leverOf(model.HeadroomOf(state.Cluster), model.ActionHeadroom)
		off := slices.Contains(unavailable, model.ActionHeadroom) || p.refusals.rests(headroom, c.At)
		v.Lanes = append(v.Lanes, steer.Lane{Cluster: state.Cluster, Prefix: prefix, Has: state.Headroom, Off: off})
		racing := p.clusterNamed(state.Cluster).Guard != nil
		for i := range state.Jobs {
			o := &state.Jobs[i]
			if o.Phase == model.PhaseEnded && o.Steering.Reservation == nil {
				continue
			}
			job := steer.Job{Observed: o, Prefix: prefix, Off: p.barred(unavailable, o, c.At)}
			job.Racing = racing
			if off := p.maker.off[prefix+o.ID.ID]; off != nil {
				job.Off = slices.Concat(job.Off, off)
			}
			_, job.Paused = p.pauses.of(o)
			if k, ok := s.jobs[prefix+o.ID.ID]; ok && o.LeftAlone == "" && s.snapshot.Jobs[k].Submitted.Unix() == o.ID.Submitted.Unix() {
				job.Planned, job.Entry, job.Home = &s.snapshot.Jobs[k], s.plan.Jobs[k], s.homes[k]
				job.Strays = p.maker.strays(state, prefix, o, job.Planned)
			}
			v.Jobs = append(v.Jobs, job)
		}
	}
	return v
}

// needsFitting holds once a slot while jobs wait or a pause is due, and at once for a new job whose
// deadline leaves little time, a short one that found no headroom, or one that is back in the queue from a pause or with its old placement.
func (p *Planner) needsFitting(c *Cycle, v steer.View) bool {
	newSlot := c.At.Sub(v.Snapshot.Now) >= time.Duration(v.Snapshot.Policy.Slot)
	for i := range v.Jobs {
		j := &v.Jobs[i]
		switch o := j.Observed; {
		case o.LeftAlone != "":
		case o.Phase == model.PhaseRunning:
			if newSlot && !j.Entry.Pause.IsZero() && !j.Entry.Pause.After(c.At) {
				return true
			}
			if j.Planned != nil && j.Planned.Running == nil && p.standing.rented[j.Entry.Pool] {
				return true // Its rent is counted even if it ends before the next cycle.
			}
		case o.Phase != model.PhaseWaiting || o.GPUsPerNode == 0:
		case newSlot, j.Planned != nil && j.Planned.Running != nil && (o.Steering.Pools != nil || j.Paused && j.Racing):
			return true
		case j.Planned == nil && v.Snapshot.Teams != nil && p.config.Sharing.isShort(o) && c.At.Sub(o.ID.Submitted) >= v.Tick/2:
			return true
		case j.Planned == nil || j.Planned.Running != nil:
			if job, err := p.maker.Job(c.At, *o); err == nil && pressing(&job, c.At, v.Pressing()) {
				return true
			}
		}
	}
	return false
}

// pressing reports whether a job has so little slack at speed 1 that it should not wait for the next slot.
func pressing(job *model.Job, now time.Time, slack time.Duration) bool {
	return !job.Deadline.IsZero() && job.Deadline.Sub(now) < time.Duration(job.Work+job.DeadlineMargin)+slack
}

// roomCameFree reports whether, under budgets, a job that waits could take GPUs that the plan thought were held.
// The scheduler would give them out by its own order, or keep them for a gang.
func (p *Planner) roomCameFree(v steer.View) bool {
	if v.Snapshot.Teams == nil {
		return false
	}
	held, waiting := 0, false
	for i := range v.Jobs {
		switch o := v.Jobs[i].Observed; {
		case o.Phase == model.PhaseWaiting:
			waiting = waiting || o.LeftAlone == "" && o.GPUsPerNode > 0
		case o.Phase != model.PhaseEnded && !p.config.Sharing.isShort(o):
			held += gpusOf(o)
		}
	}
	fell := held < p.held
	p.held = held
	return waiting && fell
}
