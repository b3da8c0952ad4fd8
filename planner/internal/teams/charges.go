package teams

import (
	"dayahead/model"
	"dayahead/planner/internal/budget"
)

// Charges says, by a job's name in the books, whether its GPU-hours count against its team's budget from now on.
type Charges map[string]model.Charge

// Record writes the charges into the books, for the jobs that the books know.
func (c Charges) Record(books *budget.Books) {
	for name, charge := range c {
		if job := books.Jobs[name]; job != nil {
			job.Charge = charge
		}
	}
}
