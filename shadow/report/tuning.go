package report

const (
	// maxTeams is how many teams the report lists, to keep the page short.
	maxTeams = 40
	// maxMarkedDays is how many days a line may have and still get a mark on each. More marks would run together.
	maxMarkedDays = 45
	// maxDateLabels and maxAxisSteps keep the labels on a line chart's axes apart.
	maxDateLabels = 7
	maxAxisSteps  = 5
	// Two costs read as the same if they differ by at most 1/sameCostDivisor, or 0.05%, which would round to 0.0%.
	sameCostDivisor = 2000
)
