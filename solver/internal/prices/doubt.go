package prices

// doubt is a part of a job's choices that the prices leave it torn about.
type doubt struct {
	job int
	part
	// share is how much of the job is inside the part, in the fractional plan.
	share float64
	// weight guesses how much the bound rises once the job has to be in or out. Only its order counts.
	weight float64
}

// greatestDoubt returns that of all jobs. Its weight is 0 if no job has any.
func (m *Market) greatestDoubt() (greatest doubt) {
	const negligible = 0.01
	var used []column
	for _, j := range m.movable {
		total := float32(0)
		for _, c := range m.lists[j] {
			total += c.share
		}
		used = used[:0]
		for _, c := range m.lists[j] {
			if c.share > negligible*total {
				used = append(used, c)
			}
		}
		if len(used) < 2 {
			continue
		}
		if d := m.doubtOf(j, used); d.weight > greatest.weight {
			greatest = d
		}
	}
	return greatest
}

// doubtOf tries each place, and each place up to a start. What counts is how far apart the GPUs are that
// the job uses inside and outside the part: prices bend by about the square of that.
func (m *Market) doubtOf(j int, used []column) doubt {
	n := len(used)
	overlaps, signs := make([]float64, n*n), make([]float64, n)
	for a := range used {
		for b := range used {
			overlaps[a*n+b] = m.overlap(j, &used[a], &used[b])
		}
	}
	best := doubt{job: j}
	for i := range 2 * n {
		c := m.choiceOf(&used[i%n])
		p := part{placeOf(c), 0, m.problem.Horizon}
		if i >= n {
			p.last = c.Start
		}
		var in, out float64
		for a := range used {
			if signs[a] = float64(used[a].share); p.holds(m.choiceOf(&used[a])) {
				in += signs[a]
			} else {
				out, signs[a] = out+signs[a], -signs[a]
			}
		}
		if in == 0 || out == 0 {
			continue
		}
		for a, sign := range signs {
			if signs[a] = sign / in; sign < 0 {
				signs[a] = sign / out
			}
		}
		apart := 0.0
		for ab, overlap := range overlaps {
			apart += signs[ab/n] * signs[ab%n] * overlap
		}
		share := in / (in + out)
		if weight := share * (1 - share) * apart; weight > best.weight {
			best = doubt{j, p, share, weight}
		}
	}
	return best
}

// overlap is the inner product of the GPUs that two choices use, weighted by price over the size of the pool.
func (m *Market) overlap(j int, a, b *column) float64 {
	both := func(from, until int32, gpus float64) float64 {
		if from >= until {
			return 0
		}
		return gpus * gpus * (m.table.sums[until] - m.table.sums[from]) * m.volume.scale[from]
	}
	total := both(max(a.from, b.from), min(a.until, b.until), a.gpus)
	for _, s := range m.table.holds[j] {
		total += both(s.from, s.end(min(a.held, b.held)), s.gpus)
	}
	return total
}
