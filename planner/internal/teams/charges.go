package teams

import (
	"dayahead/model"
	"dayahead/planner/internal/budget"
)

// Charges says for each job whether its GPU-hours count against its team's budget from now on. The key is the job's
// name in the books, "cluster/id/submit time".
type Charges map[string]model.Charge

// Record writes the charges into the books. It skips jobs that have no entry there.
func (c Charges) Record(books *budget.Books) {
	for name, charge := range c {
		if job := books.Jobs[name]; job != nil {
			job.Charge = charge
		}
	}
}
