package planner

import (
	"fmt"
	"time"
)

// clockJumped fails if the machine's clock has been set since this step was given its time. All that the
// step has worked out then goes by another clock than the one that was held against the clusters'.
// A simulated time has no monotonic reading, and passes.
func (p *Planner) clockJumped() error {
	now := time.Now()
	if jump := now.Round(0).Sub(p.given) - now.Sub(p.given); jump.Abs() > time.Minute {
		return fmt.Errorf("this machine's clock was set by %s during the step", jump.Round(time.Minute))
	}
	return nil
}
