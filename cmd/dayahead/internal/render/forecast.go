package render

import (
	"fmt"
	"strings"
	"time"

	"dayahead/internal/outlook"
	"dayahead/planner"
)

// forecastText gives an expected time with its earliest and latest. Without one, it gives "unknown" and the cause, or ""
// if there is no cause either.
func forecastText(r planner.Range, unknown string) string {
	switch {
	case !r.Planned.IsZero():
		return fmt.Sprintf("%s (from %s to %s)", dayAndTime(r.Planned), dayAndTime(r.Earliest), dayAndTime(r.Latest))
	case unknown != "":
		return "unknown: " + unknown
	}
	return ""
}

// riskText words a running job's risk of preemption, or returns "" for nil. The chance is a share of only a few plays,
// so it gets one of three words, and a chance of zero does not rule a preemption out.
func riskText(risk *outlook.Risk) string {
	if risk == nil {
		return ""
	}
	text := "unlikely, but possible"
	if risk.Chance >= likelyFrom {
		text = "likely"
	} else if risk.Chance >= quitePossibleFrom {
		text = "quite possible"
	}
	if risk.Cancels {
		return text + "; it would be cancelled"
	}
	return text + "; it would be queued again"
}

// deciderText says what a forecast on one cluster is of.
func deciderText(steered bool) string {
	if steered {
		return "what the scheduler will do with Dayahead's steering"
	}
	return "what the scheduler alone will do"
}

// printForecastBasis appends how to read forecasts: when the cluster was read, what they are of, and how far to trust
// their ranges. learned counts the real starts by which they are corrected.
func printForecastBasis(w *strings.Builder, readAt time.Time, decider string, learned int) {
	fmt.Fprintf(w, "This forecasts %s, from the cluster as it was at %s.\n", decider, dayAndTime(readAt))
	w.WriteString("Four starts in five should lie in their range.\n")
	if learned < checkedFromStarts {
		fmt.Fprintf(w, "The ranges are not yet checked against this cluster's starts: Dayahead has seen %d, and needs about %d.\n",
			learned, checkedFromStarts)
	}
}
