package prices

// capRow returns the side row of the cap with the given index.
//
// Running jobs may exceed a cap as long as no new run is under it. So the supply is what the limit leaves beside the
// blocks and the jobs that cannot move, but at least what the pausable jobs take if they run on.
func (r *relaxation) capRow(index int) sideRow {
	p, limit := r.problem, &r.problem.Caps[index]
	amountOf := func(j int) float64 { return float64(p.Jobs[j].CapAmount(index)) }
	row := sideRow{
		supply: make([]float64, p.Horizon), size: float64(max(1, limit.Limit)),
		ofNewRun: func(j, _ int) float64 { return amountOf(j) },
		ofPresentRun: func(j int) []segment {
			job := &p.Jobs[j]
			if !job.Pausable() {
				return nil
			}
			from, until := job.PausableSlots()
			offset := job.Running.Pool * (p.Horizon + 1)
			return []segment{{from: int32(offset + from), until: int32(offset + until), gpus: amountOf(j)}}
		},
	}
	fixed, pausable := make([]float64, p.Horizon), make([]float64, p.Horizon)
	for _, j := range limit.Jobs {
		if r.likeJobs[j] > 0 {
			row.jobs = append(row.jobs, j)
		}
		if p.Jobs[j].Running == nil {
			continue
		}
		from, until := p.Jobs[j].PausableSlots()
		amount := amountOf(j)
		for slot := range from {
			fixed[slot] += amount
		}
		for slot := from; slot < until; slot++ {
			pausable[slot] += amount
		}
	}
	for slot := range row.supply {
		row.supply[slot] = max(float64(limit.Limit-limit.Blocked[slot])-fixed[slot], pausable[slot])
	}
	return row
}
