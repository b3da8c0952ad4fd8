package lever

import (
	"slices"
	"strconv"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// View is what Slurm shows of one job's levers.
type View struct {
	Job
	Now time.Time
	// RequeueWait is how long Slurm keeps a requeued job from starting.
	RequeueWait time.Duration
	// Record is nil for a job that is gone. Its Phase is that at whichever cluster has it.
	Record *record.Job
	Phase  model.Phase
	// Away says that the job is at other clusters of the federation only.
	Away bool
	// Factor is empty where Slurm does not show the site factor: unless the job waits and is eligible.
	Factor string
	// Reservations are the cluster's, and InForce the job's changes, by field.
	Reservations []record.Reservation
	InForce      map[string]model.Change
}

// Gone reports whether the job has ended or is not known.
func (v *View) Gone() bool { return v.Record == nil || v.Phase == model.PhaseEnded }

// Queuing reports whether the job waits, or may be about to.
func (v *View) Queuing() bool { return v.Phase == model.PhaseWaiting || v.Phase == model.PhaseStopping }

// reservation returns the job's own, or nil if there is none or it is over.
func (v *View) reservation() *record.Reservation {
	i := slices.IndexFunc(v.Reservations, func(r record.Reservation) bool { return r.Name == v.Reservation() && r.End.After(v.Now) })
	if i < 0 {
		return nil
	}
	return &v.Reservations[i]
}

// Deferred reports whether the job may not start yet, for a begin time or for the wait after a requeue.
func (v *View) Deferred() bool {
	const skew = 2 * time.Second
	return v.Queuing() && v.Record.Eligible.After(v.Now.Add(skew))
}

// Value returns what a field is, as far as Slurm shows it.
func (v *View) Value(field string) string {
	job := v.Record
	switch field {
	case SiteFactor:
		return v.Factor
	case Nice:
		return strconv.FormatInt(job.Nice, 10)
	case StartTime:
		if v.Deferred() && (job.Restarts == 0 || job.Eligible.After(job.Submitted.Add(v.RequeueWait))) {
			return Time(job.Eligible)
		}
	case Booking, Headroom:
		if r := v.reservation(); r != nil {
			return windowOfRecord(r).String()
		}
	case Binding:
		if job.Reservation != v.Reservation() || v.reservation() != nil {
			return job.Reservation
		}
	case Placement:
		return placeOfJob(job).String()
	case Signal:
		if v.Phase == model.PhaseRunning {
			return "run " + strconv.Itoa(job.Restarts+1)
		}
	}
	return ""
}

func windowOfRecord(r *record.Reservation) Window {
	nodes, _ := hostlist.Expand(r.Nodes) // a list that cannot be read equals none of ours
	return Window{Nodes: nodes, From: r.Start, Until: r.End, Overlap: slices.Contains(r.Flags, "OVERLAP")}
}

// Has reports whether a field may have a value. It is true of any value where Slurm shows none, and of
// any time that has passed if the job is free to start.
func (v *View) Has(field, value string) bool {
	actual := v.Value(field)
	switch {
	case actual == value:
		return true
	case field == SiteFactor:
		return actual == ""
	case field == StartTime:
		at := timeOf(value)
		return !v.Queuing() || !at.IsZero() && at.Equal(v.Record.Eligible) || actual == "" && !at.After(v.Now)
	case (field == Booking || field == Headroom) && actual != "" && value != "":
		is, want := windowOf(actual), windowOf(value)
		// A window that was already open when it was made starts then.
		sameStart := is.From.Equal(want.From) || want.From.Before(is.From) && !is.From.After(v.Now.Add(time.Minute))
		return sameStart && is.Until.Equal(want.Until) && is.Overlap == want.Overlap && slices.Equal(is.Hosts(), want.Hosts())
	case field == Placement:
		return v.Phase != model.PhaseWaiting || len(PlaceOf(value).settings(placeOfJob(v.Record))) == 0
	}
	return false
}

// Vanished reports whether a change is to a reservation that no longer exists.
func (v *View) Vanished(c model.Change) bool {
	return v.reservation() == nil && (c.Field == Binding || c.Field == Booking && c.Old != "")
}

// Overridden reports whether a person has changed what we wrote for a kind of action. A reservation
// that has run out, or that its job no longer needs, is nobody's doing.
func (v *View) Overridden(kind model.ActionKind) bool {
	if kind == model.ActionReservation && v.reservation() == nil {
		booking, booked := v.InForce[Booking]
		return booked && !v.Gone() && v.Queuing() && windowOf(booking.New).Until.After(v.Now.Add(time.Minute))
	}
	for field, c := range v.InForce {
		if Kinds[field] == kind && (field == Booking || !v.Gone()) && !v.Has(field, c.New) {
			return true
		}
	}
	return false
}

// present returns a field's value as we last wrote it, if it still has that, and its value without us.
func (v *View) present(field string) (value, original string) {
	if c, ok := v.InForce[field]; ok && v.Has(field, c.New) {
		return c.New, c.Old
	}
	return v.Value(field), v.Value(field)
}

// Likeliest returns which value of a change the field has, or else what Slurm shows. A site factor
// that is not shown is taken to be raised, so that it is not left so.
func (v *View) Likeliest(c model.Change) string {
	var oldFirst bool
	switch c.Field {
	case SiteFactor:
		oldFirst = numberOf(c.Old) > numberOf(c.New)
	case StartTime:
		oldFirst = !timeOf(c.New).After(v.Now) && v.Needed(c)
	case Placement:
		oldFirst = v.Phase != model.PhaseWaiting && PlaceOf(c.New).Pools == nil
	}
	values := []string{c.New, c.Old}
	if oldFirst {
		slices.Reverse(values)
	}
	for _, value := range values {
		if v.Has(c.Field, value) {
			return value
		}
	}
	return v.Value(c.Field)
}
