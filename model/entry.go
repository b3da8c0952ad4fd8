package model

import "time"

// PriceEntry prices one job's part of a plan, whatever the other jobs do, and returns when the job
// ends. The entry need not name nodes. The end is zero for a job that is deferred.
func (p *Problem) PriceEntry(job *Job, e Entry) (Terms, time.Time, error) {
	c, err := p.choiceOf(job, &e)
	if err != nil {
		return Terms{}, time.Time{}, err
	}
	if c.stop > 0 || c.start == none && (c.pause != none || job.Running == nil) {
		return p.cost(c), time.Time{}, nil
	}
	end, _ := p.outcome(c)
	return p.cost(c), p.time(min(end, 1e6)), nil
}
