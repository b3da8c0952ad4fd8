package lever

import (
	"slices"
	"strconv"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
	"dayahead/model"
)

// View is what Slurm shows of one job's levers at one time, together with what Dayahead has written to them.
type View struct {
	Job
	Now time.Time
	// RequeueWait is how long Slurm keeps a requeued job from starting.
	RequeueWait time.Duration
	// Record is nil for a job that Slurm no longer knows.
	Record *record.Job
	// Phase is the job's phase at whichever cluster of a federation has it.
	Phase model.Phase
	// AtOtherCluster is true if only other clusters of the federation have the job.
	AtOtherCluster bool
	// SiteFactor is empty where Slurm does not show it. Slurm shows it only for a job that waits and is eligible.
	SiteFactor string
	// Reservations are all those of the cluster.
	Reservations []record.Reservation
	// InForce has Dayahead's changes to the job, by field. In each, Old is the value before Dayahead's first write,
	// and New the value of its last.
	InForce map[string]model.Change
}

// Gone reports whether the job has ended or is not known.
func (v *View) Gone() bool { return v.Record == nil || v.Phase == model.PhaseEnded }

// WaitingOrStopping reports whether the job waits, or is being stopped and so may be about to wait again.
func (v *View) WaitingOrStopping() bool {
	return v.Phase == model.PhaseWaiting || v.Phase == model.PhaseStopping
}

// ownReservation returns the reservation that Dayahead made for the job, or nil if there is none or it is over.
func (v *View) ownReservation() *record.Reservation {
	i := slices.IndexFunc(v.Reservations, func(r record.Reservation) bool {
		return r.Name == v.ReservationName() && r.End.After(v.Now)
	})
	if i < 0 {
		return nil
	}
	return &v.Reservations[i]
}

// NotYetEligible reports whether Slurm keeps the job from starting yet, for a begin time or for the wait after a requeue.
func (v *View) NotYetEligible() bool {
	return v.WaitingOrStopping() && v.Record.Eligible.After(v.Now.Add(clockTolerance))
}

// Value returns a field's value as Slurm shows it, or "" if Slurm shows none.
func (v *View) Value(field string) string {
	job := v.Record
	switch field {
	case SiteFactor:
		return v.SiteFactor
	case Nice:
		return strconv.FormatInt(job.Nice, 10)
	case StartTime:
		// The wait that Slurm itself puts after a requeue counts as no start time.
		if v.NotYetEligible() && (job.Restarts == 0 || job.Eligible.After(job.Submitted.Add(v.RequeueWait))) {
			return FormatTime(job.Eligible)
		}
	case ReservationWindow, Headroom:
		if r := v.ownReservation(); r != nil {
			return windowOfRecord(r).String()
		}
	case ReservationBinding:
		// A binding to Dayahead's reservation counts as not set once that reservation is over.
		if job.Reservation != v.ReservationName() || v.ownReservation() != nil {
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

// windowOfRecord returns a reservation of Slurm's as a window.
func windowOfRecord(r *record.Reservation) Window {
	nodes, _ := hostlist.Expand(r.Nodes) // An unreadable list matches no window that Dayahead wrote.
	return Window{Nodes: nodes, From: r.Start, Until: r.End, Overlap: slices.Contains(r.Flags, "OVERLAP")}
}
