package follow

import (
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/adapter"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/observed"
	"dayahead/planner/internal/steer"
	"dayahead/planner/internal/tracking"
)

// Read is a fresh read of the clusters that may be written to.
type Read struct {
	At       time.Time
	Clusters adapter.Clusters
	States   []*model.State
	// Levers says which levers may be used, and Pauses which jobs Dayahead has sent the signal to pause.
	Levers adapter.Levers
	Pauses tracking.Pauses
	// Fresh says that the plan was made from this very read.
	Fresh bool
}

// View pairs each job of a read with what the plan has for it. Ended jobs are left out, unless they still have a reservation.
func (p *Plan) View(read Read) steer.View {
	config := p.Maker.Config
	v := steer.View{
		Now: read.At, States: read.States, Snapshot: p.Snapshot, Fresh: read.Fresh, IdleShare: config.IdleShare,
		Cycle: p.Maker.CyclePeriod, Tick: time.Duration(config.Tick), Patience: time.Duration(config.Patience),
		Jobs: make([]steer.Job, 0, len(p.index)),
	}
	for _, state := range read.States {
		prefix := read.Clusters.Prefix(state.Cluster)
		headroom := observed.LeverOf(model.HeadroomOf(state.Cluster), model.ActionHeadroom)
		noHeadroom := slices.Contains(read.Levers.Unavailable[state.Cluster], model.ActionHeadroom) || read.Levers.Barred[headroom]
		v.Headrooms = append(v.Headrooms, steer.Headroom{Cluster: state.Cluster, Prefix: prefix, InForce: state.Headroom, Off: noHeadroom})
		// A real cluster, unlike a simulated one, has a guard (its dead-man switch), and can start jobs between two of Dayahead's writes.
		isReal := read.Clusters.Named(state.Cluster).Guard != nil
		for i := range state.Jobs {
			o := &state.Jobs[i]
			if o.Phase == model.PhaseEnded && o.Steering.Reservation == nil {
				continue
			}
			job := steer.Job{Observed: o, Prefix: prefix, Off: read.Levers.Off(state.Cluster, o), StartsBetweenWrites: isReal}
			_, job.Paused = read.Pauses.SignalledAt(o)
			p.addPlanned(&job, state)
			v.Jobs = append(v.Jobs, job)
		}
	}
	return v
}

// addPlanned adds what the plan has for a job, if it knows the job.
func (p *Plan) addPlanned(job *steer.Job, state *model.State) {
	o := job.Observed
	i, known := p.index[job.Prefix+o.ID.ID]
	if !known {
		return
	}
	// Off lists the levers that must not be set on the job. The policy may have turned off more than the read did.
	if off := p.Drafts[i].Off; off != nil {
		job.Off = slices.Concat(job.Off, off)
	}
	// Another submit time means that the ID now belongs to another job.
	if o.LeftAlone != "" || p.Snapshot.Jobs[i].Submitted.Unix() != o.ID.Submitted.Unix() {
		return
	}
	job.Planned, job.Entry, job.Home = &p.Snapshot.Jobs[i], p.Plan.Jobs[i], p.Drafts[i].Home
	job.DelayRatio = p.Drafts[i].DelayRatio
	job.NeedsPlacement = needsPlacement(p.Fleet(), state, job.Prefix, o, job.Planned)
}

// needsPlacement reports whether a scheduler with several sites could restart a job at a site that lacks the job's checkpoint.
func needsPlacement(f *fleet.Fleet, state *model.State, prefix string, o *model.Observed, job *model.Job) bool {
	return o.Restarts > 0 && job.Sites != nil && len(state.Sites) > 1 && slices.ContainsFunc(state.NodeSets[o.NodeSet], func(node string) bool {
		p := f.PoolOf[prefix+node]
		return p != nil && !p.Cloud && !slices.Contains(job.Sites, p.Site)
	})
}
