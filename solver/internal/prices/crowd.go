package prices

import (
	"slices"

	"dayahead/solver/internal/dense"
)

// crowdOut narrows the other jobs' menus by what the ruled jobs are sure to take. Prices would let a
// part of a gang into what is left of a pool, where the whole of it has no room.
func (m *Market) crowdOut(rules []rule) {
	if len(rules) == 0 {
		return
	}
	p, row := m.problem, m.problem.Horizon+1
	left, sure := slices.Clone(m.supply), map[int]bool{}
	// scarcest is, by pool, the least that is left in a slot that has lost any.
	scarcest := map[int]float64{}
	for _, r := range rules {
		if sure[r.job] {
			continue
		}
		pool, s := m.sureStretch(r.job)
		for i := s.from; i < s.until; i++ {
			left[i] -= s.gpus
			if least, ok := scarcest[pool]; !ok || left[i] < least {
				scarcest[pool] = left[i]
			}
			sure[r.job] = true
		}
	}
	for _, j := range m.movable {
		job, shared := &p.Jobs[j], true
		for k := 0; k < len(job.Places) && !sure[j] && job.Nodes > 1; k++ {
			place := &job.Places[k]
			gpus := float64(job.Nodes * place.Takes)
			if least, ok := scarcest[place.Pool]; !ok || least >= gpus {
				continue
			}
			if shared {
				m.menus[j].reaches, shared = slices.Clone(m.menus[j].reaches), false
			}
			m.menus[j].reaches[k] = within(m.menus[j].reaches[k], left[place.Pool*row:][:p.Horizon], gpus)
		}
	}
}

// sureStretch returns GPUs that a job takes whatever it picks from its menu. It may be empty.
func (m *Market) sureStretch(j int) (pool int, s stretch) {
	job, menu := &m.problem.Jobs[j], &m.menus[j]
	place := dense.None
	for k, reaches := range menu.reaches {
		if len(reaches) > 0 {
			if place != dense.None {
				return 0, s
			}
			place = k
		}
	}
	if place == dense.None || menu.idle || menu.stop && job.Pausable() {
		return 0, s
	}
	pause := dense.None
	if job.Pausable() {
		pause = job.Held.LastPause
	}
	reaches, at := menu.reaches[place], &job.Places[place]
	from, until := reaches[len(reaches)-1].last, min(reaches[0].first+job.Mode(pause, place).Length, m.problem.Horizon)
	row := at.Pool * (m.problem.Horizon + 1)
	return at.Pool, stretch{int32(row + from), int32(row + until), float64(job.Nodes * at.Takes)}
}

// within cuts reaches at the slots in which fewer than so many GPUs are left.
func within(reaches []reach, left []float64, gpus float64) []reach {
	var kept []reach
	for _, r := range reaches {
		for first := r.first; first <= r.last; first++ {
			end := first
			for end < r.end && left[end] >= gpus {
				end++
			}
			kept, first = appendReach(kept, first, min(r.last, end-1), end), end
		}
	}
	return kept
}
