// Package settings is the configuration of the planner, with its defaults and its checks.
// docs/configuration.md explains each key.
package settings

import (
	"time"

	"dayahead/model"
	"dayahead/planner/internal/copier"
)

// Config is what a site decides about planning. Start from DefaultConfig.
// With several clusters, a pool, queue or node is named "cluster/name".
type Config struct {
	// Schedule is a cron line, in UTC unless it begins with a zone: "TZ=Europe/Oslo 0 * * * *".
	Schedule string `json:"schedule" yaml:"schedule"`
	// Tick is how often a planner that steers looks at the clusters between cycles.
	Tick model.Duration `json:"tick" yaml:"tick"`
	// ReadTimeout is how long a cluster has to answer before it is left out of the cycle.
	ReadTimeout model.Duration `json:"read_timeout" yaml:"read_timeout"`
	// History is how far back the forecast asks a cluster's accounting for ended jobs.
	History model.Duration `json:"history" yaml:"history"`
	// SolveTime is how long the search may take, unless Iterations is set, which makes it repeatable.
	SolveTime  model.Duration `json:"solve_time" yaml:"solve_time"`
	Iterations int            `json:"iterations,omitzero" yaml:"iterations,omitempty"`
	// Threads of zero means all cores.
	Threads int    `json:"threads,omitzero" yaml:"threads,omitempty"`
	Seed    uint64 `json:"seed,omitzero" yaml:"seed,omitempty"`

	Policy model.Policy `json:"policy" yaml:"policy"`
	// DefaultClass is the class of a job that neither a tag nor a rule gives one.
	DefaultClass string `json:"default_class" yaml:"default_class"`
	// Ageing is the wait over which a job's weight grows by a quarter; it then grows no more. Zero turns it off.
	Ageing model.Duration `json:"ageing" yaml:"ageing"`
	// Patience is the wait after which no job behind it in the queue may delay a job. It is less for
	// a job that needs much of the fleet. Zero turns it off.
	Patience model.Duration `json:"patience" yaml:"patience"`
	// PauseThreshold and PauseThresholdPerGPU are what a pause must gain beyond its cost.
	PauseThreshold       float64 `json:"pause_threshold" yaml:"pause_threshold"`
	PauseThresholdPerGPU float64 `json:"pause_threshold_per_gpu" yaml:"pause_threshold_per_gpu"`
	// IdleShare caps the GPU-hours that reservations may idle, as a share of all own ones up to the horizon.
	IdleShare float64 `json:"idle_share" yaml:"idle_share"`
	Limits    Limits  `json:"limits" yaml:"limits"`
	Sharing   Sharing `json:"sharing" yaml:"sharing"`
	// CallsPerCycle caps the calls that steering makes of the writers from one cycle to the next. Zero is no cap.
	CallsPerCycle int `json:"calls_per_cycle" yaml:"calls_per_cycle"`
	// MostRefusals is how often in a row a cluster may refuse a lever of a job before that rests. Zero lets none rest.
	MostRefusals int `json:"most_refusals" yaml:"most_refusals"`
	// DeadManDelay is how long after Dayahead's last sign of life a cluster takes back what is in force.
	DeadManDelay model.Duration `json:"dead_man_delay" yaml:"dead_man_delay"`
	// MostAdvice is how many pieces are open at once, and AdviceLasts how long after the last cycle that offered one.
	MostAdvice  int            `json:"most_advice" yaml:"most_advice"`
	AdviceLasts model.Duration `json:"advice_lasts" yaml:"advice_lasts"`

	// GPUTypes overrides the catalogue, by its name or a cluster's. A zero figure keeps the catalogue's.
	GPUTypes map[string]model.GPUType `json:"gpu_types,omitzero" yaml:"gpu_types,omitempty"`
	// Sites times and prices copies into each site. A zero rate keeps the default.
	Sites map[string]model.Copy `json:"sites,omitzero" yaml:"sites,omitempty"`
	// Cloud prices a pool, or all the pools that lie within a queue.
	Cloud map[string]model.Rent `json:"cloud,omitzero" yaml:"cloud,omitempty"`
	// Datasets are what the data tag may name, besides those that a cluster knows.
	Datasets map[string]model.Dataset `json:"datasets,omitzero" yaml:"datasets,omitempty"`
	Copy     copier.Config            `json:"copy" yaml:"copy"`
	Blocks   []RecurringBlock         `json:"blocks,omitzero" yaml:"blocks,omitempty"`
	Rules    []Rule                   `json:"rules,omitzero" yaml:"rules,omitempty"`

	// KeepCycles is how many cycles the store keeps.
	KeepCycles int `json:"keep_cycles" yaml:"keep_cycles"`
	// KeepJournal is how long the store keeps writes that are no longer in force, and past advice.
	KeepJournal model.Duration `json:"keep_journal" yaml:"keep_journal"`
}

// Limits are what no plan may exceed.
type Limits struct {
	// RentPerDay caps the rent for the runs that begin in any 24 hours. Nil is no cap.
	RentPerDay *float64 `json:"rent_per_day,omitzero" yaml:"rent_per_day,omitempty"`
	// PausedGPUsPerHour caps the GPUs of the jobs that are paused in any hour. Nil is no cap.
	PausedGPUsPerHour *int `json:"paused_gpus_per_hour,omitzero" yaml:"paused_gpus_per_hour,omitempty"`
	// Protection is how long after each start no job is paused.
	Protection model.Duration `json:"protection,omitzero" yaml:"protection,omitempty"`
}

// RecurringBlock keeps planned runs off nodes at set times, as for reserved inference.
type RecurringBlock struct {
	Reason string `json:"reason,omitzero" yaml:"reason,omitempty"`
	// Pool and Nodes each add nodes. A name in Nodes may hold * and ranges such as gpu[01-04,07].
	Pool  string   `json:"pool,omitzero" yaml:"pool,omitempty"`
	Nodes []string `json:"nodes,omitzero" yaml:"nodes,omitempty"`
	// Schedule is a cron line for the block's beginnings. Without it and Duration, the block always holds.
	Schedule string         `json:"schedule,omitzero" yaml:"schedule,omitempty"`
	Duration model.Duration `json:"duration,omitzero" yaml:"duration,omitempty"`
	// GPUs and Kills are as in model.Block.
	GPUs  int  `json:"gpus,omitzero" yaml:"gpus,omitempty"`
	Kills bool `json:"kills,omitzero" yaml:"kills,omitempty"`
}

// DefaultConfig plans 24 hours ahead every 30 minutes, and keeps the cycles of a month's report with as many to spare.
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
		Patience:             24 * hour,
		PauseThreshold:       75,
		PauseThresholdPerGPU: 1,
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
