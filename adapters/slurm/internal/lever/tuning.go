package lever

import "time"

const (
	// clockTolerance is how far in the future a time of Slurm's must lie to count as not yet reached. Slurm keeps
	// whole seconds, and its clock may differ a little from this machine's.
	clockTolerance = 2 * time.Second
	// reservationTolerance is by how much a reservation may seem to start late or end early without that counting
	// as a person's change. It is as much as the two clocks may differ.
	reservationTolerance = time.Minute
	// fenceLength is how long a fence lasts unless it is deleted. It must cover the few commands that replace a
	// reservation.
	fenceLength = 20 * time.Second
	// headroomUpdateMargin is how long before its start a headroom is no longer moved by an update, since it might
	// begin before the command arrives.
	headroomUpdateMargin = 5 * time.Second
	// deadlineMargin is what a hold must leave between a job's time limit and its --deadline. Slurm needs a round
	// of scheduling to start the job.
	deadlineMargin = 2 * time.Minute
)
