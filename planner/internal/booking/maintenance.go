package booking

// Maintenance books a pause for each running job that would otherwise be killed when its nodes go down.
//
// The pause comes late, since until then the job is the best use of the nodes. For example, a node goes down at 12:00.
// With a checkpoint of 5 minutes, the last pause is at 11:55. It is booked 6 slots of 5 minutes earlier (maintenanceSpareSlots),
// at 11:25. A job gets no pause if it is protected beyond the last one, or if the spending limit on pauses has no room for it.
func (b *Board) Maintenance() {
	for i := range b.jobs {
		j := &b.jobs[i]
		downSlot := never
		for _, n := range j.runsOn {
			downSlot = min(downSlot, n.downSlot)
		}
		lastPauseSlot := downSlot - b.checkpointSlots
		if downSlot < j.forecastEndSlot && j.firstPauseSlot <= lastPauseSlot && j.GPUs() <= b.pausableGPUsLeft {
			at := max(j.firstPauseSlot, lastPauseSlot-maintenanceSpareSlots)
			b.bookPause(j, at, "it would be lost when its nodes go down at "+formatTime(b.grid.Time(downSlot)))
		}
	}
}
