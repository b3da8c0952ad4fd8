package search

// rescue kicks in the jobs that the move has made late. So a gang can displace jobs with deadlines,
// if they in turn can displace others.
func (w *worker) rescue() {
	if first := w.saved[0]; w.late(first.job, &w.Runs[first.job]) || !w.late(first.job, &first.run) {
		return
	}
	for _, s := range w.saved[1:] {
		if w.late(s.job, &w.Runs[s.job]) && !w.late(s.job, &s.run) && w.region.owns(s.job) {
			w.kickAgain(s.job)
		}
	}
}

func (w *worker) late(j int, run *Run) bool { return w.problem.Jobs[j].Late(run.Choice) }

// passOn makes an ejection chain. While most of what a move has gained at the prices is lost by one
// job, that job is kicked in elsewhere, and displaces others that may mind less.
func (w *worker) passOn() {
	// A chain has so many links at most, and the gain must be this share of the price of the first job's GPUs.
	const links, leastGain = 3, 0.05
	gain := -w.rise(&w.saved[0])
	if gain <= leastGain*w.price(w.saved[0].job, &w.Runs[w.saved[0].job]) {
		return
	}
	last := 0
	for range links {
		worst, most, balance := 0, gain/3, -gain
		for i := 1; i < len(w.saved); i++ {
			rise := w.rise(&w.saved[i])
			if balance += rise; rise > most && i != last {
				worst, most = i, rise
			}
		}
		if worst == 0 || balance < -gain/2 || balance > 3*most || !w.region.owns(w.saved[worst].job) {
			return
		}
		w.kickAgain(w.saved[worst].job)
		last = worst
	}
}

// rise returns how much the move has added to a job's priced cost.
func (w *worker) rise(s *savedRun) float64 {
	now := &w.Runs[s.job]
	if now.Choice == s.run.Choice {
		return 0
	}
	return w.problem.Currency(now.Cost-s.run.Cost) + w.price(s.job, now) - w.price(s.job, &s.run)
}

// kickAgain forces a job that the move has already changed into a wished place, and puts back those in its way.
func (w *worker) kickAgain(j int) {
	wish, displaced := w.someWish(j), len(w.lifted)
	if wish == nil {
		return
	}
	w.style.local, w.style.wary = false, true
	if w.lift(j); !w.force(j, wish) {
		w.lift(j)
		w.insert(j, w.tolls == nil)
	}
	for _, l := range w.lifted[displaced:] {
		if w.insert(l.job, false); w.tolls == nil {
			w.anywhere(l.job)
		}
	}
}
