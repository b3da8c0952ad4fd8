package render

import (
	"fmt"
	"time"

	"dayahead/planner"
)

// DescribeHalt says who halted steering and how to resume it. It returns "" for nil, which means that steering is not
// halted.
func DescribeHalt(halt *planner.Halt) string {
	if halt == nil {
		return ""
	}
	return fmt.Sprintf("steering is halted: %s stopped it at %s; dayahead undo --resume ends that",
		halt.By, halt.At.Format(time.RFC3339))
}
