package sim

import (
	"time"

	"dayahead/model"
)

// FiveSitesName is the name of the built-in scenario with several sites, types of GPU and a cloud.
const FiveSitesName = "five-sites"

const fiveSitesWarmUpDays = 2

// scenarioEpoch is the midnight at which the warm-up of each built-in scenario begins.
var scenarioEpoch = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

// ownPool is a pool of five-sites that is not rented. Inference, which is work outside the queue, reserves half racks
// from the start of the pool. allDayHalves counts those that it has all day, and daytimeHalves the next ones, which it
// has for twelve hours a day.
type ownPool struct {
	name, gpuType                      string
	racks, allDayHalves, daytimeHalves int
}

// ownSite is a site of five-sites other than the cloud.
type ownSite struct {
	name string
	// gbPerHour is the speed of a copy to the site.
	gbPerHour float64
	// jobShare is the share of all jobs that have their home at the site. It differs from the site's share of the fleet.
	jobShare float64
	pools    []ownPool
}

// fiveSites has each site's name, GB an hour and share of the jobs. Each of its pools has a name and a type of GPU,
// its racks, and the half racks that inference takes all day and by day.
var fiveSites = []ownSite{
	{"fra", 9000, 0.30, []ownPool{{"h100", "H100", 24, 6, 5}, {"a100", "A100", 16, 4, 4}}},
	{"ams", 3000, 0.22, []ownPool{{"h200", "H200", 16, 4, 4}, {"a100", "A100", 16, 4, 4}}},
	{"sto", 4500, 0.24, []ownPool{{"b200", "B200", 12, 2, 3}, {"h100", "H100", 20, 4, 4}}},
	{"hel", 9000, 0.10, []ownPool{{"mi250x", "MI250X", 16, 4, 3}, {"mi300x", "MI300X", 8, 2, 2}}},
	{"par", 3000, 0.14, []ownPool{{"h100", "H100", 12, 2, 2}, {"a100-40", "A100-40", 12, 2, 2}}},
}

// FiveSites returns a fictional fleet of 9,728 GPUs with more work than fits, for so many days after
// a warm-up. The seed decides which jobs are submitted and when; the teams and their scripts are the same for every
// seed. A longer scenario begins with the same jobs as a shorter one.
//
// Its figures were chosen before Dayahead was ever run on it. A test keeps them from changing.
func FiveSites(days int, seed uint64) *Scenario {
	s := &Scenario{
		Name: FiveSitesName, Fictional: true, Seed: seed, nodesFail: true, WarmUp: fiveSitesWarmUpDays * 24 * time.Hour,
		Policy: basePolicy(), Scheduler: DefaultScheduler(), Datasets: map[string]model.Dataset{},
		GPUTypes: map[string]model.GPUType{
			"A100-40": {MemoryGB: 40, Speed: 0.9}, "A100": {MemoryGB: 80, Speed: 1},
			"H100": {MemoryGB: 80, Speed: 2.2}, "H200": {MemoryGB: 141, Speed: 2.5}, "B200": {MemoryGB: 180, Speed: 4},
			"MI250X": {MemoryGB: 128, Speed: 1.1}, "MI300X": {MemoryGB: 192, Speed: 2.3},
		},
	}
	days += fiveSitesWarmUpDays
	for _, own := range fiveSites {
		site := model.Site{Name: own.name, Copy: model.Copy{GBPerHour: own.gbPerHour, CostPerGB: 0.01}}
		for _, p := range own.pools {
			pool := newPool(own.name+"-"+p.name, p.gpuType, p.racks*nodesPerRack)
			site.Pools = append(site.Pools, pool)
			// Inference lasts 30 days longer than the submissions, so that it goes on while the last jobs finish.
			s.Inference = append(s.Inference, p.inference(pool, days+30)...)
		}
		s.Sites = append(s.Sites, site)
	}
	s.Sites = append(s.Sites, model.Site{
		Name: "cloud", Copy: model.Copy{GBPerHour: 2000, CostPerGB: 0.03},
		// The arguments after the type are the racks, the price for a GPU-hour, and whether the pool is spot.
		Pools: []model.Pool{
			cloudPool("h100-demand", "H100", 2, 6.5, false), cloudPool("a100-demand", "A100", 2, 3.2, false),
			cloudPool("h100-spot", "H100", 4, 4.7, true), cloudPool("a100-spot", "A100", 4, 2.2, true),
		},
	})
	for i := range fiveSitesClasses {
		fiveSitesClasses[i].addJobs(s, days)
	}
	return s
}

// cloudPool returns a pool for rent, at a price for each GPU-hour.
func cloudPool(name, gpuType string, racks int, price float64, spot bool) model.Pool {
	pool := newPool("cloud-"+name, gpuType, racks*nodesPerRack)
	pool.Rent = &model.Rent{PerGPUHour: price, Spot: spot, LeadTime: model.Duration(10 * time.Minute)}
	return pool
}

// inference returns the blocks that inference has in the pool. A half rack that is taken all day has one block for
// all the days. The daytime begins at 6 or 7 o'clock, by turns from rack to rack.
func (p ownPool) inference(pool model.Pool, days int) []model.Block {
	var blocks []model.Block
	add := func(halfRack, fromHour, untilHour int) {
		const size = nodesPerRack / 2
		rack := pool.Racks[halfRack/2]
		firstNode := halfRack % 2 * size
		blocks = append(blocks, model.Block{
			Nodes: rack.Nodes[firstNode : firstNode+size], Reason: "inference",
			From:  scenarioEpoch.Add(time.Duration(fromHour) * time.Hour),
			Until: scenarioEpoch.Add(time.Duration(untilHour) * time.Hour),
		})
	}
	for half := range p.allDayHalves {
		add(half, 0, 24*days)
	}
	for half := p.allDayHalves; half < p.allDayHalves+p.daytimeHalves; half++ {
		rack := half / 2
		startHour := 6 + rack%2
		for day := range days {
			from := 24*day + startHour
			add(half, from, from+12)
		}
	}
	return blocks
}
