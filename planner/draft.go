package planner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"dayahead/model"
	"dayahead/planner/internal/budget"
)

// draft is one observed job on its way into a snapshot.
type draft struct {
	maker    *Maker
	cluster  *cluster
	observed *model.Observed
	now      time.Time

	claims      claims
	mayDeadline bool
	reach       *reach
	// home are the pools that a waiting job gets unsteered.
	home []string
	// stopping is the run that the job is still writing its checkpoint in, or nil.
	stopping *draft
	// cleared says that a job is stopping on the nodes that it was booked early on.
	cleared bool
	// off are the levers that are not used on the job, because they could lead to a preemption or it is a victim.
	off []model.ActionKind

	speed speedRange
	// claim, precedence and turnWeight are set where there are budgets.
	claim      budget.Claim
	precedence precedence
	turnWeight float64

	job       model.Job
	leftAlone error
	warnings  []string
}

func (d *draft) isLeftAlone() bool { return d.leftAlone != nil }

func (d *draft) warn(format string, args ...any) {
	d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
}

func (m *Maker) draft(c *cluster, o *model.Observed, now time.Time) *draft {
	d := &draft{maker: m, cluster: c, observed: o, now: now, job: model.Job{
		ID: c.prefix + o.ID.ID, Name: o.Name, User: o.User, Team: o.Account, Submitted: whole(o.ID.Submitted),
		Nodes: o.Nodes, GPUsPerNode: o.GPUsPerNode,
	}}
	d.leftAlone = survive(d.fill)
	return d
}

// whole returns a time as a snapshot has it.
func whole(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

// fill returns why the job is left alone, or nil.
func (d *draft) fill() (err error) {
	o := d.observed
	d.readClaims()
	switch {
	case o.LeftAlone != "":
		return errors.New(o.LeftAlone)
	case o.Phase == model.PhaseRunning:
		err = d.setRunning()
	case o.Phase != model.PhaseWaiting:
		err = fmt.Errorf("it is %s", o.Phase)
	case o.GPUsPerNode == 0:
		err = errors.New("it asks for no GPUs")
	case o.Nodes < 1 || o.GPUsPerNode < 0:
		err = fmt.Errorf("it asks for %d nodes of %d GPUs", o.Nodes, o.GPUsPerNode)
	}
	if err != nil {
		return err
	}
	if err := d.setPlaces(); err != nil {
		return err
	}
	d.setTimes()
	d.setData()
	d.keepToOffer()
	if d.speed, err = d.fit(); err != nil {
		return err
	}
	weight := d.weight()
	d.job.Weight = &weight
	d.setWork(d.speed)
	return nil
}

// setPlaces says where the job may run.
func (d *draft) setPlaces() (err error) {
	m, o, job := d.maker, d.observed, &d.job
	job.Class = d.claims.class
	mayRent := m.config.Policy.Classes[job.Class].MayRent
	if _, tagged := o.Tags["rent"]; tagged && d.claims.rent && !mayRent {
		d.warn("class %s may not rent, so its rent tag is ignored", job.Class)
	}
	sites, rent := d.sites(), d.claims.rent && mayRent
	if !d.may(model.ActionPlacement) {
		sites, rent = nil, false
	}
	if d.reach, err = m.reachOf(d.cluster, o, sites, rent); err != nil {
		return err
	}
	job.NodeSet, job.Sites, job.GPUTypes = d.reach.nodeSet, d.reach.sites, d.gpuTypes()
	job.SentToCloud = d.reach.sentToCloud
	if job.Checkpoint = d.claims.checkpoint && o.Requeueable; d.claims.checkpoint && !o.Requeueable {
		d.warn("the scheduler may not requeue it, so its checkpoint tag is ignored; in Slurm, submit with --requeue")
	}
	for name, gpus := range o.Takes {
		name = d.cluster.prefix + name
		known := slices.ContainsFunc(d.cluster.pools, func(p *pool) bool { return p.Name == name })
		if known && (job.Running == nil || name != job.Running.Pool) {
			d.take(name, gpus)
		}
	}
	return nil
}

// take notes a pool where the job takes up more of a node than it asks for.
func (d *draft) take(pool string, gpus int) {
	if gpus <= d.job.GPUsPerNode {
		return
	}
	if d.job.Takes == nil {
		d.job.Takes = map[string]int{}
	}
	d.job.Takes[pool] = gpus
}

func (d *draft) sites() []string {
	if slices.Contains(d.claims.sites, anySite) {
		return []string{anySite}
	}
	var sites []string
	for _, word := range d.claims.sites {
		named := d.maker.sitesNamed(d.cluster, word)
		if named == nil && d.maker.seesAll() {
			d.warn("sites names %q, but there is no such site", word)
		}
		sites = append(sites, named...)
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}

// gpuTypes adds other clusters' words for the types that the job asks for.
func (d *draft) gpuTypes() []string {
	types := d.observed.GPUTypes
	for _, home := range d.cluster.pools {
		if home.gpu.entry == "" || !slices.Contains(d.observed.GPUTypes, home.GPUType) {
			continue
		}
		for _, p := range d.reach.pools {
			if p.cluster != d.cluster && p.gpu.entry == home.gpu.entry && p.gpu.MemoryGB >= home.gpu.MemoryGB &&
				!slices.Contains(types, p.GPUType) {
				types = append(slices.Clip(types), p.GPUType)
			}
		}
	}
	return types
}

func (d *draft) setTimes() {
	o, job := d.observed, &d.job
	if job.Running == nil && d.maker.notBefore(o).After(d.now) {
		job.NotBefore = whole(d.maker.notBefore(o))
	}
	job.Resuming = job.Running == nil && o.Earlier > 0
	longest := time.Duration(d.maker.config.Sharing.LongestMinRuntime)
	if job.MinRuntime = model.Duration(min(d.claims.minRuntime, longest).Truncate(time.Second)); d.claims.minRuntime > longest {
		d.warn("its min_runtime is cut to %s, the longest that the site allows", job.MinRuntime)
	}
	if job.Running != nil {
		// Rounding up keeps a fraction of a second from being cut off the minimum runtime.
		job.Running.Since = whole(d.started().Add(time.Second - 1))
	}
	if protection := time.Duration(d.maker.config.Limits.Protection); job.Running != nil && protection > 0 {
		job.Running.ProtectedUntil = whole(d.started().Add(protection))
	}
	if _, signalled := d.maker.pauses.of(o); signalled && job.Running != nil {
		d.protect() // It did not stop, and is not asked twice.
	}
	job.Deadline = whole(d.claims.deadline)
	if d.claims.within > 0 && !job.Submitted.IsZero() {
		job.Deadline = whole(job.Submitted.Add(d.claims.within))
	}
	switch {
	case o.Deadline.IsZero():
	case !d.mayDeadline:
		d.warn("the site's rules do not permit it a deadline, so the scheduler's own is not planned for")
	case job.Deadline.IsZero() || o.Deadline.Before(job.Deadline):
		job.Deadline = whole(o.Deadline)
	}
	d.guardAgainstCancelling()
}

// guardAgainstCancelling keeps a job from being paused if its scheduler might then cancel it: the scheduler's
// own deadline is not planned for, or leaves no room for the whole time limit of another run.
func (d *draft) guardAgainstCancelling() {
	o, job, policy := d.observed, &d.job, &d.maker.config.Policy
	if job.Running == nil || o.Deadline.IsZero() {
		return
	}
	if job.Deadline.IsZero() || d.now.Add(o.Limit+time.Duration(policy.Pause.Checkpoint+2*policy.Slot)).After(o.Deadline) {
		d.protect()
	}
}

// protect keeps the plan from pausing a running job.
func (d *draft) protect() { d.job.Running.ProtectedUntil = whole(d.now.Add(year)) }

// addNeeds adds to a snapshot the node set that the job refers to.
func (d *draft) addNeeds(s *model.Snapshot) {
	if d.reach.nodeSet != "" {
		s.NodeSets[d.reach.nodeSet] = d.reach.nodes
	}
}
