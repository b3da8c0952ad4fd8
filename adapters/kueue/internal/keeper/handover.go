package keeper

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Kueue gives what comes free to whoever is first in its queue. So that one job gets it, the jobs that
// could take it are held for the few seconds of a hand-over.

// heir is a job that is handed reserved nodes, or with no room, rented quota.
type heir struct {
	job    *object.Workload
	option fleet.Option
	room   *room
	nodes  []string
}

// attempt is a job's hand-over. One that fails is tried less and less often, since each holds others up.
type attempt struct {
	// fenced is when its rivals were held, and opened when the way was cleared. Both are zero between tries.
	fenced, opened, retry time.Time
	failures              int
	// quota is the most GPUs that its rented flavor gets during this try, and zero before that is opened.
	quota int
}

func (a *attempt) end() { a.fenced, a.opened, a.quota = time.Time{}, time.Time{}, 0 }

// patience is how long Kueue has to admit an heir.
const patience = 10 * time.Second

// turn reports whether a job's hand-over may begin or go on.
func (p *pass) turn(w *object.Workload) bool {
	a := p.attempts[w.UID]
	if a != nil && !a.opened.IsZero() && p.now.Sub(a.opened) > patience {
		a.end()
		a.retry = p.now.Add(min(patience<<min(a.failures, 6), 10*time.Minute))
		a.failures++
		p.Log.Warn("Kueue did not admit a job for which room was made", "workload", name(w), "cause", w.Condition(object.QuotaReserved).Message, "next", a.retry)
	}
	return a == nil || !p.now.Before(a.retry)
}

// ready reports whether only the lack of room keeps a job from starting.
func (p *pass) ready(w *object.Workload) bool {
	due, _ := lever.Due(w, p.now, time.Time{})
	return w.Waits() && !due.Until.After(p.now) && w.Record.Pause == nil && w.DeletionTimestamp == nil
}

func (p *pass) heirs(rooms []*room) (heirs []heir) {
	for _, r := range rooms {
		if h := (heir{r.job, r.option, r, r.Nodes}); p.ready(r.job) && p.complete(r) && p.hasQuota(h) && p.turn(r.job) {
			heirs = append(heirs, h)
		} else if h, ok := p.backfill(r, heirs); ok {
			heirs = append(heirs, h)
		}
	}
	heirs = append(heirs, p.renters(heirs)...)
	waiting := map[types.UID]bool{}
	for _, w := range p.jobs {
		waiting[w.UID] = w.Waits()
	}
	maps.DeleteFunc(p.attempts, func(uid types.UID, a *attempt) bool {
		if !inherits(heirs, uid) {
			a.end()
		}
		return !waiting[uid]
	})
	return heirs
}

func inherits(heirs []heir, uid types.UID) bool {
	return slices.ContainsFunc(heirs, func(h heir) bool { return h.job.UID == uid })
}

// complete reports whether a job's nodes are all free. With placeholders it waits until paused jobs'
// pods are gone. Without, it must be handed the nodes as Kueue frees them.
func (p *pass) complete(r *room) bool {
	need := p.fleet.Fit(r.job).GPUsPerNode
	return len(r.spots) == len(r.Nodes) && !slices.ContainsFunc(r.spots, func(s *spot) bool {
		return r.kept && s.leaving > 0 || r.option.Flavor.Exact() && s.free()+s.leaving < need
	})
}

// hasQuota reports whether the heir's queue would admit it, once what makes way for it has gone.
func (p *pass) hasQuota(h heir) bool {
	usage := p.fleet.Usage(slices.Concat(p.jobs, p.placeholders), func(w *object.Workload) bool {
		if w.Role() != "" {
			return w.Owner().UID != h.room.job.UID || !slices.Contains(h.nodes, w.Annotations[object.NodeKey])
		}
		return !p.leaving(w)
	})
	return p.fleet.HasQuota(h.job, h.option, usage)
}

// backfill finds a job for the free part of a reservation, whose time limit ends before the window.
func (p *pass) backfill(r *room, others []heir) (heir, bool) {
	// Each hand-over holds the whole queue, which is not worth it for this where the queue is long.
	const longestQueue = 200
	waiting := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool { return !w.Waits() })
	if !r.kept || !r.option.Flavor.Exact() || len(waiting) > longestQueue {
		return heir{}, false
	}
	// The room's own job loses nothing by a job that ends before its window.
	rivals := slices.DeleteFunc(slices.Clone(waiting), func(w *object.Workload) bool { return w.UID == r.job.UID })
	for _, w := range waiting {
		limit, kind := fleet.Limit(w, nil)
		if read := p.fleet.Job(w.UID); read != nil {
			limit, kind = read.Limit, read.LimitKind
		}
		if kind != model.LimitSet || p.now.Add(limit+patience).After(r.From) || w.Room(p.now) != nil || !p.ready(w) || inherits(others, w.UID) {
			continue
		}
		fit, h := p.fleet.Fit(w), heir{job: w, room: r}
		for _, s := range r.spots {
			_, may := fit.On([]string{s.ID})
			if pin := w.Record.Pin; may && len(h.nodes) < fit.Nodes && s.free() >= fit.GPUsPerNode && (pin == nil || slices.Contains(pin.Pools, s.Pool.Name)) {
				h.nodes = append(h.nodes, s.ID)
			}
		}
		option, fits := fit.On(h.nodes)
		if !fits || len(h.nodes) != fit.Nodes {
			continue
		}
		h.option = option
		if p.fleet.HigherRival(w, option.Flavor, h.nodes, rivals) == nil && p.hasQuota(h) && p.turn(w) {
			return h, true
		}
	}
	return heir{}, false
}

// fence returns until when each of the heirs' rivals is held. They are released as soon as the heirs are admitted.
func (p *pass) fence(heirs []heir) map[types.UID]time.Time {
	if len(heirs) == 0 {
		return nil
	}
	rivals := slices.DeleteFunc(slices.Clone(p.jobs), func(w *object.Workload) bool {
		return !w.Waits() || inherits(heirs, w.UID) || p.fleet.MayHold(w) != nil || !slices.ContainsFunc(heirs, func(h heir) bool { return p.rivals(w, h) })
	})
	fence, until := map[types.UID]time.Time{}, p.now.Add(3*patience+time.Duration(len(rivals))*50*time.Millisecond).Truncate(time.Second)
	for _, w := range rivals {
		fence[w.UID] = until
	}
	return fence
}

// rivals reports whether a waiting job is to be held during a hand-over. One of a higher class never is.
func (p *pass) rivals(w *object.Workload, h heir) bool {
	if p.fleet.Outranks(w, h.job) {
		return false
	}
	if q := p.fleet.Queue(w); q != nil && q == p.fleet.Queue(h.job) && (q.Strict() || q.Workers != nil) {
		return true
	}
	return p.fleet.Fit(w).Wants(h.option.Flavor, h.nodes)
}

// settled returns the heirs whose rivals have been held for a while. Kueue still tries a job that it
// was about to when that was held, and must find no room then.
func (p *pass) settled(heirs []heir, rivals int) []heir {
	const settling = 2 * time.Second
	return slices.DeleteFunc(slices.Clone(heirs), func(h heir) bool {
		if p.attempts[h.job.UID] == nil {
			p.attempts[h.job.UID] = new(attempt)
		}
		a := p.attempts[h.job.UID]
		if a.fenced.IsZero() {
			a.fenced = time.Now()
		}
		return rivals > 0 && a.opened.IsZero() && p.now.Sub(a.fenced) < settling
	})
}

// hurry has Kueue look at each heir at once. It would otherwise take a second, in which a new job could slip in.
func (p *pass) hurry(ctx context.Context, heirs []heir) error {
	fresh := slices.DeleteFunc(slices.Clone(heirs), func(h heir) bool {
		return !p.attempts[h.job.UID].opened.IsZero()
	})
	for _, h := range fresh {
		p.attempts[h.job.UID].opened = time.Now()
		p.Log.Info("handing over", "workload", name(h.job), "flavor", h.option.Flavor.Name, "nodes", h.nodes, "rent", h.room == nil)
	}
	return each(fresh, func(h heir) error { return p.nudge(ctx, h.job) })
}

// nudge puts a waiting Workload among those that Kueue is about to try.
func (p *pass) nudge(ctx context.Context, w *object.Workload) error {
	return p.Edit(ctx, lever.RefOf(w), func(e *lever.Edit) error {
		if !p.ready(e.Workload) || !lever.Delayable(e.Workload, time.Now()) {
			return nil
		}
		return e.SetDelay(ctx, lever.Delay{}, false)
	})
}
