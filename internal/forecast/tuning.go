package forecast

// PlanningQuantile is the quantile to plan with: four jobs in five need no more.
const PlanningQuantile = 0.8

// minEnded is how many jobs must have ended before a forecast goes by history.
const minEnded = 5

// A forecast goes by groups of similar jobs. A group's own counts are blended with a prior. These are the prior's weights,
// as numbers of jobs.
const (
	// assumptionWeight is for the broadest group, whose prior is only what is assumed without history.
	assumptionWeight = 1
	// broaderWeight is for every other group, whose prior is the result of the broader ones.
	// After a dozen jobs of its own, a group is judged mostly by those.
	broaderWeight = 3
)

// Past these numbers of groups and jobs, the half that was used longest ago is dropped. Together they take about 25 MB.
const (
	maxGroups = 20_000
	maxJobs   = 200_000
)

// levels are the kinds of group that a job belongs to, from the broadest to the narrowest.
// The figures were chosen on the traces in docs/forecast.md.
var levels = [...]struct {
	// traits are what the jobs of such a group have in common.
	traits trait
	// memory is about how many of the latest jobs the group remembers for each range of work.
	// A narrow group follows a change of habit sooner.
	memory float32
}{
	{0, 500},
	{sameLimit, 150},
	{sameLimit | sameSize, 50},
	{sameUser, 50},
	{sameUser | sameName, 30},
	{sameUser | sameName | sameLimit, 30},
	{sameUser | sameName | sameLimit | sameSize, 25},
}
