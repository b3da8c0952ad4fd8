package steer

import (
	"cmp"
	"math/bits"
	"slices"

	"dayahead/model"
)

// lineUp marks, under budgets, the few jobs of each size whose turn is next. Whatever GPUs come free before the next
// tick, the scheduler then has such a job for them, ahead of any that only claims a high priority.
func (r *round) lineUp() {
	const each = 4
	if r.Snapshot.Teams == nil {
		return
	}
	claim := func(j *job) float64 { return *j.Planned.Weight * r.Snapshot.Policy.Classes[j.Planned.Class].Value }
	line := slices.DeleteFunc(slices.Clone(r.waiting), func(j *job) bool {
		return j.Planned.Weight == nil || j.Planned.Booked != nil || j.squats() || r.barred(j) || j.Planned.NotBefore.After(r.freed())
	})
	slices.SortStableFunc(line, func(a, b *job) int { return cmp.Compare(claim(b), claim(a)) })
	type size struct {
		cluster string
		bits    int
	}
	taken := map[size]int{}
	for _, j := range line {
		// One that is marked already stays so for a while, which spares writes.
		s := size{j.Prefix, bits.Len(uint(j.Planned.GPUs() - 1))}
		if taken[s]++; taken[s] <= each || taken[s] <= 2*each && j.Observed.Steering.Boost != 0 {
			j.next = true
		}
	}
}

// squats reports whether the snapshot keeps a job out that is beyond its budget and could not be paused again.
func (j *job) squats() bool {
	job := j.Planned
	return job.Charge == model.Free && !job.Checkpoint && j.pool == nil && job.NotBefore.After(j.Observed.NotBefore)
}
