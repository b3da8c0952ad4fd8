package sim

import (
	"fmt"
	"math"
	"time"

	"dayahead/model"
)

// BudgetsName is the name of the built-in scenario in which teams compete for GPU time.
const BudgetsName = "budgets"

const (
	budgetsGPUs       = 1024
	budgetsWarmUpDays = 3
	usersPerTeam      = 10

	// Demand repeats every periodDays. Each period has a lull of lullDays that begins on its day lullFirstDay.
	periodDays   = 28
	lullFirstDay = 10
	lullDays     = 7
	// Demand is the GPU-hours that are submitted, as a multiple of those that the fleet has. meanDemand is over a
	// whole period, lullDemand in the lull, and busyDemand on the other days.
	meanDemand = 2.5
	lullDemand = 0.4
	busyDemand = (meanDemand*periodDays - lullDemand*lullDays) / (periodDays - lullDays)

	// These two teams submit the same jobs, but the gaming team marks all of its own as urgent.
	gamingTeam, honestTwin = "urgent", "patient"
	// largestGPUs is the size of the scenario's largest jobs.
	largestGPUs = budgetsGPUs / 2
)

// demandPattern is how much a team asks for, and when.
type demandPattern int

const (
	// A heavy team asks for all it can get, and a light one for less than its share.
	heavy demandPattern = iota
	light
	// A seasonal team is heavy in one week and all but idle in the next.
	seasonal
	// A squatting team keeps idle sessions open, to have GPUs at hand.
	squatting
	// A scaling team asks for little, apart from the jobs that take half the fleet.
	scaling
)

// departments is the scenario's tree of shares. The departments' weights add up to 100.
var departments = []struct {
	name   string
	weight float64
	teams  []budgetTeam
}{
	{"foundation", 40, []budgetTeam{{"pretraining", 2, heavy}, {"scaling", 1, scaling}, {"data", 1, heavy}}},
	{"applied", 30, []budgetTeam{
		{"vision", 2, heavy}, {"speech", 1, seasonal}, {"robotics", 1, light}, {"agents", 1, heavy},
		{gamingTeam, 1, heavy}, {honestTwin, 1, heavy},
	}},
	{"science", 20, []budgetTeam{{"climate", 2, seasonal}, {"biology", 2, heavy}, {"materials", 1, light}}},
	{"platform", 10, []budgetTeam{{"evaluation", 3, heavy}, {"tools", 1, light}, {"notebooks", 1, squatting}}},
}

// budgetTeam is a team, with its weight within its department.
type budgetTeam struct {
	name    string
	weight  float64
	pattern demandPattern
}

// Budgets returns a fictional fleet of 1,024 GPUs that 150 users in 15 teams share, for so many days after a
// warm-up. One week in four is a lull. More days only add jobs.
//
// Far more is asked for than can run, so owners withdraw the jobs that wait too long.
func Budgets(days int, seed uint64) *Scenario {
	s := &Scenario{
		Name: BudgetsName, Fictional: true, Seed: seed, nodesFail: true, WarmUp: budgetsWarmUpDays * 24 * time.Hour,
		Policy: basePolicy(), Scheduler: DefaultScheduler(),
		GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}},
		Sites: []model.Site{{
			// With one site nothing is copied, so the speed of a copy is arbitrary.
			Name: "site", Copy: model.Copy{GBPerHour: 1},
			Pools: []model.Pool{newPool("gpu", "A100", budgetsGPUs/gpusPerNode)},
		}},
		Gaming: Gaming{Team: gamingTeam, Twin: honestTwin},
	}
	var teams []teamGenerator
	for _, department := range departments {
		s.Shares = append(s.Shares, model.Share{Name: department.name, Weight: department.weight})
		sum := 0.0
		for _, team := range department.teams {
			sum += team.weight
		}
		for _, team := range department.teams {
			s.Shares = append(s.Shares, model.Share{Name: team.name, Parent: department.name, Weight: team.weight})
			teams = append(teams, teamGenerator{
				budgetTeam: team, share: department.weight / 100 * team.weight / sum, gpuHoursDue: map[string]float64{},
			})
		}
	}
	for day := range days + budgetsWarmUpDays {
		for i, multiple := range demandOn(day, teams) {
			teams[i].submit(s, day, multiple*teams[i].share*budgetsGPUs*24)
		}
	}
	s.addLargestJobs(days + budgetsWarmUpDays)
	return s
}

// demandOn returns what each team asks for on a day, as a multiple of its share of the fleet. The heavy teams ask for
// what is left of the day's total demand, all at the same multiple.
func demandOn(day int, teams []teamGenerator) []float64 {
	// These are multiples of a team's share. largestJobsDemand allows for the jobs that addLargestJobs adds.
	const lightDemand, idleDemand, largestJobsDemand = 0.6, 0.2, 0.45
	demandLeft := busyDemand
	dayOfPeriod := (day - budgetsWarmUpDays) % periodDays
	if dayOfPeriod >= lullFirstDay && dayOfPeriod < lullFirstDay+lullDays {
		demandLeft = lullDemand
	}
	heavyShare := 0.0
	multiples := make([]float64, len(teams))
	for i, team := range teams {
		switch {
		case team.pattern == light:
			multiples[i] = lightDemand
		case team.pattern == scaling:
			multiples[i] = idleDemand
			demandLeft -= largestJobsDemand * team.share
		// A seasonal team is idle every other week. Its index decides in which.
		case team.pattern == seasonal && (day/7+i)%2 == 0:
			multiples[i] = idleDemand
		case team.pattern == squatting:
			multiples[i] = meanDemand
		default:
			heavyShare += team.share
		}
		demandLeft -= multiples[i] * team.share
	}
	for i := range multiples {
		// The teams that have no multiple yet are the heavy ones, and the seasonal ones in their busy week.
		if multiples[i] == 0 {
			multiples[i] = demandLeft / heavyShare
		}
	}
	return multiples
}

// addLargestJobs adds a job of half the fleet every four or five days.
func (s *Scenario) addLargestJobs(days int) {
	at := 0.0 // in days
	for number := 1; ; number++ {
		rng := newRandom(s.Seed, "largest", number)
		at += rng.between(3.5, 5.5)
		if at >= float64(days) {
			return
		}
		job := Job{MinRuntime: 8 * time.Hour, Priority: usualPriority}
		job.Record = model.Record{
			ID: fmt.Sprintf("largest-%d", number), Name: "scaling-law", Team: "scaling", User: "scaling-u0",
			Class:     defaultClass,
			Submitted: scenarioEpoch.Add(hoursToDuration(24 * at)), GPUs: largestGPUs, Checkpoint: true,
			Runtime: hoursToDuration(rng.between(6, 12)), Limit: 18 * time.Hour,
		}
		s.Jobs = append(s.Jobs, job)
	}
}

// hoursToDuration rounds up to whole seconds.
func hoursToDuration(hours float64) time.Duration {
	return time.Duration(math.Ceil(hours*hour)) * time.Second
}
