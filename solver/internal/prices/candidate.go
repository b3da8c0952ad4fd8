package prices

// candidate is something to branch on: a subset of a job's choices, such that the fractional plan has the job partly
// inside the subset and partly outside it. A job's columns are the choices that have lately been its cheapest, and the
// fractional plan mixes them by their shares.
type candidate struct {
	job int
	subset
	// share is how much of the job is inside the subset, from 0 to 1.
	share float64
	// score estimates how much the bound rises once the job must be inside or outside. It serves only to rank candidates.
	score float64
}

// bestCandidate returns the candidate with the highest score among all jobs. The score is 0 if no job is fractional.
func (d *Dual) bestCandidate() (best candidate) {
	var used []column
	for _, j := range d.movable {
		total := d.totalShare(j)
		used = used[:0]
		for _, c := range d.columns[j] {
			if c.share > negligibleShare*total {
				used = append(used, c)
			}
		}
		// Like jobs are priced as one, so a decision cannot part them.
		if len(used) < 2 || d.likeJobs[j] > 1 {
			continue
		}
		if c := d.candidateOf(j, used); c.score > best.score {
			best = c
		}
	}
	return best
}

// candidateOf returns the best candidate of a job that is spread over the columns in used. It tries two subsets for
// each column: all starts in the column's pool, and the starts there up to the column's own.
//
// The score is share × (1-share) × the squared distance between the GPUs that the job uses inside the subset and
// those that it uses outside. The bound rises with about the square of the demand that a branch moves.
func (d *Dual) candidateOf(j int, used []column) candidate {
	n := len(used)
	overlaps := make([]float64, n*n)
	for a := range used {
		for b := range used {
			overlaps[a*n+b] = d.overlap(j, &used[a], &used[b])
		}
	}
	// weights are by column. Those inside the subset add up to 1, and those outside to -1.
	weights := make([]float64, n)
	best := candidate{job: j}
	// The first n turns try all starts, and the next n the starts up to the column's own.
	for i := range 2 * n {
		c := d.choiceOf(&used[i%n])
		s := subset{placeOf(c), 0, d.problem.Horizon}
		if i >= n {
			s.last = c.Start
		}
		var inside, outside float64
		for a := range used {
			share := float64(used[a].share)
			if s.contains(d.choiceOf(&used[a])) {
				inside += share
				weights[a] = share
			} else {
				outside += share
				weights[a] = -share
			}
		}
		if inside == 0 || outside == 0 {
			continue
		}
		for a, weight := range weights {
			if weight < 0 {
				weights[a] = weight / outside
			} else {
				weights[a] = weight / inside
			}
		}
		distance := 0.0
		for ab, overlap := range overlaps {
			distance += weights[ab/n] * weights[ab%n] * overlap
		}
		share := inside / (inside + outside)
		if score := share * (1 - share) * distance; score > best.score {
			best = candidate{j, s, share, score}
		}
	}
	return best
}

// overlap returns the inner product of the GPUs that two columns of a job use. Each slot is weighted by the price that the
// job pays in it, over the size of its pool.
func (d *Dual) overlap(j int, a, b *column) float64 {
	job, rowLength := &d.problem.Jobs[j], int32(d.problem.Horizon+1)
	total := 0.0
	if from, until := max(a.from, b.from), min(a.until, b.until); from < until {
		price := d.table.RunPrice(j, int(a.place), int(from%rowLength), int(until%rowLength))
		total += a.gpus * price / d.rowSizes[from/rowLength]
	}
	for _, s := range d.table.runningUse[j] {
		total += float64(job.GPUs) * s.price(d.table.priceSums, min(a.vacates, b.vacates)) / d.rowSizes[job.Running.Pool]
	}
	return total
}
