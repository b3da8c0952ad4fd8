package booking

// Maintenance books a pause for each job that would otherwise be lost when its nodes go down. Until shortly
// before, the job itself is the best use of them. One whose minimum runtime reaches the window is not paused.
func (b *Board) Maintenance() {
	// That many slots are left for a signal that comes late, or a checkpoint that is slow.
	const spare = 6
	for i := range b.jobs {
		j, down := &b.jobs[i], never
		for _, n := range j.on {
			down = min(down, n.down)
		}
		if last := down - b.checkpoint; down < j.ends && j.firstPause <= last && j.GPUs() <= b.pausesLeft {
			b.pause(j, max(j.firstPause, last-spare), "it would be lost when its nodes go down at "+clock(b.time(down)))
		}
	}
}
