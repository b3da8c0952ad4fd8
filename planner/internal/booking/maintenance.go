package booking

// Maintenance books a pause for each running job that would otherwise be killed when its nodes go down.
//
// The pause comes late, since until then the job is the best use of the nodes. With 5-minute slots and checkpoints, a
// job on a node that goes down at 12:00 is paused at 11:25. A job that is protected from pauses for too long gets none.
func (b *Board) Maintenance() {
	for i := range b.jobs {
		j := &b.jobs[i]
		down := never
		for _, n := range j.runsOn {
			down = min(down, n.downAt)
		}
		lastPause := down - b.checkpoint
		if down < j.forecastEnd && j.firstPause <= lastPause && j.GPUs() <= b.pausableGPUs {
			at := max(j.firstPause, lastPause-maintenanceSpareSlots)
			b.bookPause(j, at, "it would be lost when its nodes go down at "+formatTime(b.grid.Time(down)))
		}
	}
}
