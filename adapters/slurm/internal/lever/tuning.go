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
	// headroomUpdateMargin is the least time before a headroom's start at which an update may still alter it. With
	// less, the headroom might begin before the command arrives.
	headroomUpdateMargin = 5 * time.Second
	// deadlineMargin is the time to spare before a job's --deadline, if the job starts at the end of a hold and runs
	// to its time limit. Slurm needs a round of scheduling to start the job.
	deadlineMargin = 2 * time.Minute
)
