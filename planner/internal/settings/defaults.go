package settings

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/copier"
)

// DefaultSiteOrder is the default of Config.SiteOrder.
const DefaultSiteOrder = 1.5

// DefaultConfig returns the defaults: a plan for the next 24 hours every 30 minutes. The store keeps about two months of
// cycles, twice what a monthly report needs. docs/configuration.md explains each value.
func DefaultConfig() Config {
	const minute, hour = model.Duration(time.Minute), model.Duration(time.Hour)
	return Config{
		Schedule:    "*/30 * * * *",
		Tick:        minute,
		ReadTimeout: 5 * minute,
		History:     14 * 24 * hour,
		SolveTime:   model.Duration(12 * time.Second),
		Policy: model.Policy{
			Horizon: 24 * hour,
			Slot:    5 * minute,
			// Value is the cost of a GPU-hour of work that is left at the horizon, and Waiting the cost per GPU of each hour
			// until the job ends. Late is due once for a missed deadline, and LatePerHour for each hour by which it is missed.
			Classes: map[string]model.Class{
				"default":     {Value: 1, Waiting: 0.1, Late: 2000, LatePerHour: 50, MayRent: true},
				"training":    {Value: 2, Waiting: 0.1, Late: 20000, LatePerHour: 500, MayRent: true},
				"fine-tuning": {Value: 2, Waiting: 0.2, Late: 5000, LatePerHour: 200, MayRent: true},
				"batch":       {Value: 1.5, Waiting: 0.05, Late: 2000, LatePerHour: 50, MayRent: true},
				"experiment":  {Value: 1, Waiting: 0.1},
			},
			Pause:      model.PausePolicy{Window: 2 * hour, Checkpoint: 5 * minute, Restart: 5 * minute, CostPerGPU: 0.25},
			Churn:      model.ChurnPolicy{Cost: 5, Tolerance: 15 * minute, Within: hour},
			MarginRisk: 0.25,
			RentFor:    model.RentForDeadlines,
		},
		DefaultClass:         "default",
		Ageing:               48 * hour,
		SiteOrder:            DefaultSiteOrder,
		Patience:             24 * hour,
		PauseThreshold:       75,
		PauseThresholdPerGPU: 18,
		IdleShare:            0.2,
		Sharing:              defaultSharing(),
		Copy:                 copier.DefaultConfig(),
		CallsPerCycle:        2000,
		DeadManDelay:         30 * minute,
		MostRefusals:         3,
		MostAdvice:           5,
		AdviceLasts:          hour,
		KeepJournal:          30 * 24 * hour,
		KeepCycles:           3000,
	}
}

func defaultSharing() Sharing {
	return Sharing{
		Window:            model.Duration(7 * 24 * time.Hour),
		CarryOver:         1,
		LongestMinRuntime: model.Duration(8 * time.Hour),
		WholeNodeValue:    0.25,
		ShortLimit:        model.Duration(15 * time.Minute),
		HeadroomShare:     0.02,
	}
}
