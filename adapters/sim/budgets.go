package sim

import (
	"fmt"
	"math"
	"time"

	"dayahead/model"
)

// BudgetsName names the scenario of time budgets.
const BudgetsName = "budgets"

const (
	budgetsGPUs, budgetsWarmUpDays, usersPerTeam = 1024, 3, 10
	// In four weeks so many times the fleet's GPU-hours are asked for, and in the lull among them so many.
	meanDemand, lullDemand     = 2.5, 0.4
	lullFrom, lullDays, season = 10, 7, 28
	busyDemand                 = (meanDemand*season - lullDemand*lullDays) / (season - lullDays)
	// Two teams submit the very same jobs, but one marks them all urgent.
	gamingTeam, honestTwin = "urgent", "patient"
	// largestGPUs is half the fleet.
	largestGPUs = budgetsGPUs / 2
)

// temper is how much a team asks for.
type temper int

const (
	// A heavy team asks for all it can get, and a light one for less than its share.
	heavy temper = iota
	light
	// A seasonal team is heavy in one week and all but idle in the next.
	seasonal
	// squatting keeps idle sessions open, to have GPUs at hand.
	squatting
	// scaling is light, but for the jobs of half the fleet.
	scaling
)

var departments = []struct {
	name   string
	weight float64
	teams  []budgetTeam
}{
	{"foundation", 40, []budgetTeam{{"pretraining", 2, heavy}, {"scaling", 1, scaling}, {"data", 1, heavy}}},
	{"applied", 30, []budgetTeam{
		{"vision", 2, heavy}, {"speech", 1, seasonal}, {"robotics", 1, light}, {"agents", 1, heavy}, {gamingTeam, 1, heavy}, {honestTwin, 1, heavy},
	}},
	{"science", 20, []budgetTeam{{"climate", 2, seasonal}, {"biology", 2, heavy}, {"materials", 1, light}}},
	{"platform", 10, []budgetTeam{{"evaluation", 3, heavy}, {"tools", 1, light}, {"notebooks", 1, squatting}}},
}

type budgetTeam struct {
	name   string
	weight float64
	temper temper
}

// Budgets returns a fictional fleet of 1,024 GPUs that 150 users in 15 teams share, for so many days after a
// warm-up. One week in four is a lull. More days only add jobs.
//
// Far more is asked for than can run, so owners withdraw the jobs that wait too long.
func Budgets(days int, seed uint64) *Scenario {
	s := &Scenario{
		Name: BudgetsName, Fictional: true, Seed: seed, failures: true, WarmUp: budgetsWarmUpDays * 24 * time.Hour,
		Policy: basePolicy(), Scheduler: DefaultScheduler(), GPUTypes: map[string]model.GPUType{"A100": {MemoryGB: 80, Speed: 1}},
		Sites:  []model.Site{{Name: "site", Copy: model.Copy{GBPerHour: 1}, Pools: []model.Pool{newPool("gpu", "A100", budgetsGPUs/gpusPerNode)}}},
		Gaming: Gaming{Team: gamingTeam, Twin: honestTwin},
	}
	var teams []demander
	for _, department := range departments {
		s.Shares = append(s.Shares, model.Share{Name: department.name, Weight: department.weight})
		sum := 0.0
		for _, team := range department.teams {
			sum += team.weight
		}
		for _, team := range department.teams {
			s.Shares = append(s.Shares, model.Share{Name: team.name, Parent: department.name, Weight: team.weight})
			teams = append(teams, demander{budgetTeam: team, share: department.weight / 100 * team.weight / sum, owing: map[string]float64{}})
		}
	}
	for day := range days + budgetsWarmUpDays {
		for i, times := range demandOn(day, teams) {
			teams[i].submit(s, day, times*teams[i].share*budgetsGPUs*24)
		}
	}
	s.addLargest(days + budgetsWarmUpDays)
	return s
}

// demandOn returns how many times its share each team asks for on a day. The heavy ones make up the whole.
func demandOn(day int, teams []demander) []float64 {
	const lightly, idly, largest = 0.6, 0.2, 0.45
	left, rest := busyDemand, 0.0
	if at := (day - budgetsWarmUpDays) % season; at >= lullFrom && at < lullFrom+lullDays {
		left = lullDemand
	}
	times := make([]float64, len(teams))
	for i, team := range teams {
		switch {
		case team.temper == light:
			times[i] = lightly
		case team.temper == scaling:
			times[i], left = idly, left-largest*team.share
		case team.temper == seasonal && (day/7+i)%2 == 0:
			times[i] = idly
		case team.temper == squatting:
			times[i] = meanDemand
		default:
			rest += team.share
		}
		left -= times[i] * team.share
	}
	for i := range times {
		if times[i] == 0 {
			times[i] = left / rest
		}
	}
	return times
}

// addLargest has a job of half the fleet come every four or five days.
func (s *Scenario) addLargest(days int) {
	for number, at := 1, 0.0; ; number++ {
		d := newDice(s.Seed, "largest", number)
		if at += d.between(3.5, 5.5); at >= float64(days) {
			return
		}
		job := Job{MinRuntime: 8 * time.Hour, Priority: usualPriority}
		job.Record = model.Record{
			ID: fmt.Sprintf("largest-%d", number), Name: "scaling-law", Team: "scaling", User: "scaling-u0", Class: defaultClass,
			Submitted: fiveSitesEpoch.Add(inSeconds(24 * at)), GPUs: largestGPUs, Checkpoint: true,
			Runtime: inSeconds(d.between(6, 12)), Limit: 18 * time.Hour,
		}
		s.Jobs = append(s.Jobs, job)
	}
}

func inSeconds(hours float64) time.Duration {
	return time.Duration(math.Ceil(hours*hour)) * time.Second
}
