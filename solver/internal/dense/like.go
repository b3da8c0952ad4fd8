package dense

import "slices"

// markLikeJobs sets each job's FirstLike. Only neighbours in the snapshot are compared, since that is how the tasks of
// an array stand there.
func (p *Problem) markLikeJobs() {
	for j := range p.Jobs {
		p.Jobs[j].FirstLike = j
		if j > 0 && alike(&p.Jobs[j-1], &p.Jobs[j]) {
			p.Jobs[j].FirstLike = p.Jobs[j-1].FirstLike
		}
	}
}

// alike reports whether two waiting jobs have the same choices, at the same costs.
func alike(a, b *Job) bool {
	standsAlone := func(j *Job) bool { return j.Running == nil && j.Predecessors == nil && j.Dependents == nil }
	return standsAlone(a) && standsAlone(b) && a.rates == b.rates && a.Nodes == b.Nodes && a.LimitSlots == b.LimitSlots &&
		firstFlag(a.Mask) == firstFlag(b.Mask) && slices.Equal(a.Places, b.Places) && slices.Equal(a.CapDemands, b.CapDemands)
}
