package model

import "time"

// PriceEntry returns the cost of one job's entry in a plan, whatever the other jobs do, and the time at which the job
// ends. The entry need not name nodes. The time is zero for a job that is deferred, or stopped by a booking.
func (p *Problem) PriceEntry(job *Job, e Entry) (Terms, time.Time, error) {
	c, err := p.choiceOf(job, &e)
	if err != nil {
		return Terms{}, time.Time{}, err
	}
	if c.stop > 0 || c.start == none && (c.pause != none || job.Running == nil) {
		return p.cost(c), time.Time{}, nil
	}
	end, _ := p.endAndWorkDone(c)
	// latestEnd is a slot far past any horizon. It cuts off the end of a job with an absurd amount of work.
	return p.cost(c), p.timeOf(min(end, latestEnd)), nil
}
