package budget

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

const week = 7 * 24 * time.Hour

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

func at(hours float64) time.Time { return monday.Add(time.Duration(hours * float64(time.Hour))) }

var organisation = []model.Share{
	{Name: "vision", Parent: "research", Weight: 2}, {Name: "speech", Parent: "research", Weight: 1},
	{Name: "research", Weight: 3}, {Name: "product", Weight: 1},
}

func opened() *Books {
	b := new(Books)
	b.Open(week)
	return b
}

func (b *Books) read(hours float64, closing bool, runs ...Run) *Books {
	b.RecordRuns("c", runs, at(hours), closing)
	b.FinishRead(at(hours), Sample{})
	return b
}

// elapse is a cycle in which the cluster could not be read.
func (b *Books) elapse(hours float64) *Books {
	b.FinishRead(at(hours), Sample{})
	return b
}

func ran(account string, gpus int, from, until float64) Run {
	return Run{Job: account + at(from).String(), Account: account, GPUs: gpus, Started: at(from), Ended: at(until)}
}

func TestSharesMultiplyDownTheTree(t *testing.T) {
	tree := NewTree(organisation, []string{"stranger"})
	assert.InDeltaSlice(t, []float64{0.5, 0.25, 0.25, 0}, []float64{tree.Of("vision").Share, tree.Of("speech").Share, tree.Of("product").Share, tree.Of("stranger").Share}, 1e-12)

	own := NewTree(organisation, []string{"research"}).Of("research")
	assert.Equal(t, "research (itself)", own.Name)
	assert.InDelta(t, 0.25, own.Share, 1e-12)

	merged := NewTree(Merge([][]model.Share{organisation, {{Name: "product", Weight: 7}}}, []float64{100, 100}), nil)
	assert.InDelta(t, 0.625, merged.Of("product").Share, 1e-12)
}

func TestFaultyTreesAreNamed(t *testing.T) {
	for fault, shares := range map[string][]model.Share{
		"has no name":        {{Weight: 1}},
		"named twice":        {{Name: "a"}, {Name: "a"}},
		"must not be negati": {{Name: "a", Weight: -1}},
		"is not listed":      {{Name: "a", Parent: "b"}},
		"its own parent":     {{Name: "c", Parent: "a"}, {Name: "a", Parent: "b"}, {Name: "b", Parent: "a"}},
	} {
		require.ErrorContains(t, Check(shares), fault)
	}
}

func TestEachHourIsCountedOnceAndLeavesAfterAWeek(t *testing.T) {
	running := Run{Job: "j", Account: "vision", GPUs: 8, Started: at(1)}
	ended := running
	ended.Ended = at(4.5)
	brief := ran("vision", 2, 4.25, 4.75)
	b := opened().read(2, true, running).read(3, false, running).read(4.9, false, ended, brief).read(5, true, ended, brief).read(6, true, ended, brief)
	charged := func() float64 { return b.Charged.Since("vision", b.At-b.window) }
	assert.InDelta(t, 8*3.5+2*0.5, charged(), 1e-9)
	assert.Empty(t, b.Jobs)
	b.read(168+3, true)
	assert.InDelta(t, 8*1.5+2*0.5, charged(), 1e-9)
	b.read(168+5, true)
	assert.Zero(t, charged())
	assert.Empty(t, b.read(4*168+5, true).Accounts())
}

func TestARunThatBeganAfterTheBooksWereStoredIsProtected(t *testing.T) {
	b := opened().read(1, true, Run{Job: "j", Account: "vision"})
	b.Jobs["j"].Charge = model.Free
	stored, err := json.Marshal(b)
	require.NoError(t, err)
	again := new(Books)
	require.NoError(t, json.Unmarshal(stored, again))
	again.Open(week)

	started := Run{Job: "j", Account: "vision", GPUs: 8, Started: at(1.5)}
	assert.Equal(t, model.Free, b.read(2, true, started).Jobs["j"].Charge)
	assert.Equal(t, model.Charged, again.elapse(1.75).read(2, true, started).Jobs["j"].Charge)
}

// rank ranks claims of eight hours on a fleet of 100 GPUs, whose week has 16,800 hours.
func rank(b *Books, tree *Tree, teams ...string) (claims []*Claim) {
	for _, team := range teams {
		claims = append(claims, &Claim{Team: tree.Of(team), GPUs: 10, Hours: 8})
	}
	b.Rank(tree, claims, Terms{GPUs: 100, Turn: 8 * time.Hour})
	return claims
}

func TestTheUnderServedGoFirstAndWorkBeyondTheBudgetIsFree(t *testing.T) {
	b := opened().read(100, true, ran("vision", 42, 0, 100), ran("product", 41, 0, 100), ran("speech", 1, 0, 100))
	claims := rank(b, NewTree(organisation, nil), "product", "product", "vision", "speech")
	assert.Equal(t, []model.Charge{model.Charged, model.Free, model.Charged, model.Charged},
		[]model.Charge{claims[0].Charge, claims[1].Charge, claims[2].Charge, claims[3].Charge})
	assert.Equal(t, []float64{20, 10, 0}, []float64{claims[0].Ahead, claims[2].Ahead, claims[3].Ahead})
}

func TestWhatATeamLeavesGoesToItsDepartmentFirst(t *testing.T) {
	// For its share vision has had more than product, but research has had less. Both have had more than their share.
	b := opened().read(100, true, ran("vision", 100, 0, 100), ran("product", 45, 0, 100))
	claims := rank(b, NewTree(organisation, []string{"stranger"}), "stranger", "product", "vision")
	assert.Equal(t, model.Free, claims[2].Charge)
	assert.Equal(t, []float64{20, 10, 0}, []float64{claims[0].Ahead, claims[1].Ahead, claims[2].Ahead})
}

func TestBudgetIsSavedUpForALargeClaim(t *testing.T) {
	large, small := &Claim{GPUs: 512, Hours: 8}, &Claim{GPUs: 1, Hours: 8}
	(&balance{budget: 10_000, left: 1000, pacedGPUs: 60}).charge([]*Claim{large, small})
	assert.Equal(t, [2]model.Charge{model.Free, model.Free}, [2]model.Charge{large.Charge, small.Charge})
	large.Charge = ""
	(&balance{budget: 1000, left: 1000, pacedGPUs: 6}).charge([]*Claim{large})
	assert.Equal(t, model.Charged, large.Charge, "a job larger than the whole budget gets its turn too")
}

func TestJobsThatCannotBePausedDrawOnCarriedHoursOnlyUpToTheTeamsShareOfGPUs(t *testing.T) {
	charges := func(unpausable bool) []model.Charge {
		claims := []*Claim{{GPUs: 10, Hours: 84, Unpausable: unpausable}, {GPUs: 10, Hours: 84, Unpausable: unpausable}}
		(&balance{budget: 4000, carried: 2000, left: 1800, pacedGPUs: 100, unpausableGPUs: 12}).charge(claims)
		return []model.Charge{claims[0].Charge, claims[1].Charge}
	}
	assert.Equal(t, []model.Charge{model.Charged, model.Free}, charges(true))
	assert.Equal(t, []model.Charge{model.Charged, model.Charged}, charges(false))
}

func TestHeadroomAndWaitsFollowTheHistory(t *testing.T) {
	short := ran("vision", 6, 0, 50)
	short.Pool, short.ShortOn, short.First, short.Submitted = "p", []string{"n"}, true, at(-2)
	b := opened().read(100, true, short)
	assert.InDelta(t, 6+1.65*3, b.Headroom("p"), 1e-9)
	assert.Zero(t, b.Headroom("other"))
	waits := b.WaitsBySize()
	require.Len(t, waits, 1)
	assert.Equal(t, "2-8", waits[0].Size)
	assert.InEpsilon(t, 2, waits[0].P90.Hours(), 0.1)
}

func TestAQuietWeekIsMadeUpForByFreeWork(t *testing.T) {
	b := opened().read(160, true, ran("vision", 150, 0, 160), ran("product", 70, 0, 160))
	b.read(330, true, ran("vision", 60, 170, 330), ran("speech", 40, 170, 330), ran("product", 40, 170, 330))
	claims := rank(b, NewTree(organisation, nil), "vision", "product", "speech")
	assert.Equal(t, model.Free, claims[2].Charge)
	assert.Zero(t, claims[2].Ahead, "although its department has had more than the other")
}

func TestABudgetGrowsByWhatItsTeamLacks(t *testing.T) {
	tree := NewTree(organisation, nil)
	budgets := func(b *Books, carryOver float64) []float64 {
		all := b.Budgets(tree, Terms{GPUs: 100, CarryOver: carryOver})
		return []float64{all[tree.Of("vision")], all[tree.Of("speech")], all[tree.Of("speech").Parent], all[tree.Of("product")]}
	}
	// Two weeks of a full fleet, in which speech has had nothing: it lacks 8,400 hours.
	b := opened().read(168, true, ran("vision", 70, 0, 168), ran("product", 30, 0, 168))
	assert.InDeltaSlice(t, []float64{8400, 4200, 12_600, 4200}, budgets(b, 1), 1e-6, "one window's lack is its own budget")
	b.read(336, true, ran("vision", 70, 168, 336), ran("product", 30, 168, 336))
	assert.InDeltaSlice(t, []float64{8400, 8400, 16_800, 4200}, budgets(b, 3), 1e-6)
	assert.InDeltaSlice(t, []float64{8400, 6300, 14_700, 4200}, budgets(b, 0.5), 1e-6)
	assert.InDeltaSlice(t, []float64{8400, 4200, 12_600, 4200}, budgets(b, 0), 1e-6)

	// It catches up, and may then spend no more than it has.
	b.read(448, true, ran("speech", 100, 336, 448))
	assert.InDelta(t, 11_200, budgets(b, 3)[1], 1e-6)
	assert.InDelta(t, 11_200, b.Uses(tree)[tree.Of("speech")].Charged, 1e-6)
}

func TestARunThatEndsDuringTheReadIsCountedOnce(t *testing.T) {
	run := ran("vision", 8, 0, 2.01)
	assert.InDelta(t, 8*2.01, opened().read(2, true, run).read(3, true, run).Charged.Since("vision", 0), 0.01)
}

func TestATeamThatHasHadItsHoursIsPaced(t *testing.T) {
	b := opened().read(0, true, Run{Job: "j", Account: "product"})
	b.Jobs["j"].Charge = model.Free
	b.read(100, true, Run{Job: "j", Account: "product", GPUs: 50, Started: at(0)})
	claims := rank(b, NewTree(organisation, nil), "product", "product", "product", "product", "speech", "speech", "speech", "speech")
	assert.Equal(t, []model.Charge{model.Charged, model.Free, model.Charged}, []model.Charge{claims[2].Charge, claims[3].Charge, claims[7].Charge})
}

func TestWithoutAccountingTheBooksDoNotGrow(t *testing.T) {
	b := opened()
	for hour := range 1000 {
		run := ran("vision", 1, float64(hour), 0)
		run.Ended = time.Time{}
		b.read(float64(hour)+0.5, false, run)
	}
	assert.Len(t, b.Jobs, 168)
}
