// Package settings is the configuration of the planner, with its defaults and its checks. docs/configuration.md explains
// each key. Start at [Config]; [Grant] applies the site's rules to one job.
package settings

import (
	"dayahead/model"
	"dayahead/planner/internal/copier"
)

// Config is what a site decides about planning. Start from DefaultConfig.
// With several clusters, a pool, queue or node is named "cluster/name".
type Config struct {
	// Schedule is a cron line, in UTC unless it begins with a zone: "TZ=Europe/Oslo 0 * * * *".
	Schedule string `json:"schedule" yaml:"schedule"`
	// Tick is how often the clusters are read between two cycles, to steer them and to forecast the starts of new jobs.
	Tick model.Duration `json:"tick" yaml:"tick"`
	// ForecastStarts says when starts are forecast: ForecastAtTicks, ForecastAtCycles or ForecastNever. Empty means at cycles.
	ForecastStarts string `json:"forecast_starts,omitzero" yaml:"forecast_starts,omitempty"`
	// ReadTimeout is how long a cluster has to answer before it is left out of the cycle.
	ReadTimeout model.Duration `json:"read_timeout" yaml:"read_timeout"`
	// History is how far back the forecast asks a cluster's accounting for ended jobs.
	History model.Duration `json:"history" yaml:"history"`
	// SolveTime is how long the search may take. If Iterations is set, the search runs for that many iterations instead,
	// which makes its result repeatable.
	SolveTime  model.Duration `json:"solve_time" yaml:"solve_time"`
	Iterations int            `json:"iterations,omitzero" yaml:"iterations,omitempty"`
	// Threads is how many threads the search uses; zero means all cores. Seed seeds the search's random numbers.
	Threads int    `json:"threads,omitzero" yaml:"threads,omitempty"`
	Seed    uint64 `json:"seed,omitzero" yaml:"seed,omitempty"`

	// Policy has the horizon, the slot and the prices. It goes into each snapshot.
	Policy model.Policy `json:"policy" yaml:"policy"`
	// DefaultClass is the class of a job that gets none from a tag or a rule.
	DefaultClass string `json:"default_class" yaml:"default_class"`
	// Ageing is the waiting time over which a job's weight grows by a quarter. After that the weight stays the same. Zero
	// turns ageing off.
	Ageing model.Duration `json:"ageing" yaml:"ageing"`
	// SiteOrder says how far the plan may depart from the order of the scheduler's queue: a delay of the first job counts so
	// many times as much as one of the last. At 1 the order counts for nothing. Zero means the default.
	SiteOrder float64 `json:"site_order,omitzero" yaml:"site_order,omitempty"`
	// Patience guards against starvation: a job's delay counts the more the longer it has waited, and 11 times as much once it
	// has waited this long. The time is shorter for a job that needs much of the fleet. Zero turns the guard off.
	Patience model.Duration `json:"patience" yaml:"patience"`
	// PauseThreshold and PauseThresholdPerGPU are how much a pause must gain beyond its cost to be planned: a fixed amount,
	// and an amount for each GPU of the paused job.
	PauseThreshold       float64 `json:"pause_threshold" yaml:"pause_threshold"`
	PauseThresholdPerGPU float64 `json:"pause_threshold_per_gpu" yaml:"pause_threshold_per_gpu"`
	// IdleShare caps the GPU-hours that reservations may keep idle, as a share of the GPU-hours of all own (not rented) GPUs
	// up to the horizon.
	IdleShare float64 `json:"idle_share" yaml:"idle_share"`
	Limits    Limits  `json:"limits" yaml:"limits"`
	Sharing   Sharing `json:"sharing" yaml:"sharing"`
	// CallsPerCycle caps the calls that steering makes to the clusters' writers from one cycle to the next. Zero means no
	// cap.
	CallsPerCycle int `json:"calls_per_cycle" yaml:"calls_per_cycle"`
	// MostRefusals is how many times in a row a cluster may refuse a lever of a job before Dayahead backs off from that
	// lever. Zero means no back-off.
	MostRefusals int `json:"most_refusals" yaml:"most_refusals"`
	// DeadManDelay is how long after Dayahead's last sign of life the dead-man switch in a cluster takes back the writes in
	// force.
	DeadManDelay model.Duration `json:"dead_man_delay" yaml:"dead_man_delay"`
	// MostAdvice is how many pieces of advice may be open at once. AdviceLasts is how long a piece stays open after the last
	// cycle that offered it.
	MostAdvice  int            `json:"most_advice" yaml:"most_advice"`
	AdviceLasts model.Duration `json:"advice_lasts" yaml:"advice_lasts"`

	// GPUTypes overrides the built-in catalogue of GPU speeds and memory. A key is the catalogue's name for a GPU or a
	// cluster's. A figure of zero keeps the catalogue's.
	GPUTypes map[string]model.GPUType `json:"gpu_types,omitzero" yaml:"gpu_types,omitempty"`
	// Sites gives, by site, the speed and the price of copying data into it. A rate of zero keeps the default.
	Sites map[string]model.Copy `json:"sites,omitzero" yaml:"sites,omitempty"`
	// Cloud gives the rent of cloud nodes. A key names a pool, or a queue; a queue's rent applies to each pool that lies
	// wholly within it.
	Cloud map[string]model.Rent `json:"cloud,omitzero" yaml:"cloud,omitempty"`
	// Datasets are what the data tag may name, besides those that a cluster knows.
	Datasets map[string]model.Dataset `json:"datasets,omitzero" yaml:"datasets,omitempty"`
	// Copy says how datasets are copied between sites.
	Copy   copier.Config    `json:"copy" yaml:"copy"`
	Blocks []RecurringBlock `json:"blocks,omitzero" yaml:"blocks,omitempty"`
	Rules  []Rule           `json:"rules,omitzero" yaml:"rules,omitempty"`

	// KeepCycles is how many cycles the store keeps.
	KeepCycles int `json:"keep_cycles" yaml:"keep_cycles"`
	// KeepJournal is how long the store keeps writes that are no longer in force, and past advice.
	KeepJournal model.Duration `json:"keep_journal" yaml:"keep_journal"`
}

// The values of Config.ForecastStarts.
const (
	ForecastAtTicks  = "tick"
	ForecastAtCycles = "cycle"
	ForecastNever    = "never"
)

// Limits are the site's limits on renting and pausing, which no plan may exceed.
type Limits struct {
	// RentPerDay caps the rent for the runs that begin in any 24 hours. Nil is no cap.
	RentPerDay *float64 `json:"rent_per_day,omitzero" yaml:"rent_per_day,omitempty"`
	// PausedGPUsPerHour caps the GPUs of the jobs that are paused in any hour. Nil is no cap.
	PausedGPUsPerHour *int `json:"paused_gpus_per_hour,omitzero" yaml:"paused_gpus_per_hour,omitempty"`
	// Protection is how long after each of its starts a job cannot be paused.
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
	// GPUs is how many GPUs of each node are held; zero means the whole node. Kills says that whatever runs on the nodes
	// when the block begins is lost, as in maintenance.
	GPUs  int  `json:"gpus,omitzero" yaml:"gpus,omitempty"`
	Kills bool `json:"kills,omitzero" yaml:"kills,omitempty"`
}
