package web

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"dayahead/model"
)

// colours is how many the style sheet has for classes. Smaller classes share the last.
const colours = 6

// timeline is the picture of the horizon.
type timeline struct {
	Legend []swatch
	Ticks  []tick
	// Own is all the pools that are not rented.
	Own   chart
	Sites []siteChart
	// Idle names the cloud offers that the plan does not use.
	Idle []string
}

type swatch struct {
	Name   string
	Colour int
}

type tick struct {
	Percent float64
	Label   string
}

type siteChart struct {
	Name  string
	Pools []poolChart
}

type poolChart struct {
	model.Pool
	Chart chart
}

// newTimeline also gives each row its colour.
func newTimeline(s *model.Snapshot, rows []row) timeline {
	g := gridOf(s)
	t := timeline{Legend: colourClasses(rows), Ticks: ticksOf(g)}
	pools, own := usageOf(s, rows), newUsage(g.slots)
	for _, site := range s.Sites {
		drawn := siteChart{Name: site.Name}
		for _, pool := range site.Pools {
			c := newChart(pools[pool.Name], g)
			if pool.Rent == nil {
				own.add(pools[pool.Name])
			} else if c.GPUHours == 0 {
				t.Idle = append(t.Idle, pool.Name)
				continue
			}
			drawn.Pools = append(drawn.Pools, poolChart{pool, c})
		}
		if drawn.Pools != nil {
			t.Sites = append(t.Sites, drawn)
		}
	}
	t.Own = newChart(own, g)
	return t
}

// colourClasses goes by name, so that a class keeps its colour from plan to plan.
func colourClasses(rows []row) (legend []swatch) {
	gpus := map[string]int{}
	for i := range rows {
		gpus[rows[i].Class] += rows[i].GPUs()
	}
	names := slices.Sorted(maps.Keys(gpus))
	if len(names) > colours {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(gpus[b], gpus[a]) })
		names = append(slices.Sorted(slices.Values(names[:colours-1])), "other classes")
	}
	for colour, name := range names {
		legend = append(legend, swatch{name, colour})
	}
	for i := range rows {
		if rows[i].Colour = slices.Index(names, rows[i].Class); rows[i].Colour < 0 {
			rows[i].Colour = colours - 1
		}
	}
	return legend
}

// ticksOf marks about eight round hours of local time.
func ticksOf(g grid) (ticks []tick) {
	now, horizon := g.now.Local(), g.timeOf(g.slots).Sub(g.now)
	step := max(1, int(horizon.Hours()/8))
	for hour := 0; ; hour += step {
		at := time.Date(now.Year(), now.Month(), now.Day(), hour, 0, 0, 0, now.Location())
		percent := 100 * at.Sub(now).Seconds() / horizon.Seconds()
		label := at.Format("15:04")
		if at.Hour() == 0 {
			label = at.Format("Mon 2")
		}
		switch {
		case percent > 96:
			return ticks
		case percent >= 0:
			ticks = append(ticks, tick{percent, label})
		}
	}
}

// firstSites keeps a large fleet from pushing the queue out of sight. It also counts the pools left out.
func (t *timeline) firstSites(all bool) (sites []siteChart, more int) {
	const enough = 20
	shown := 0
	for _, site := range t.Sites {
		room := len(site.Pools)
		if !all {
			room = min(room, enough-shown)
		}
		if room > 0 {
			sites = append(sites, siteChart{site.Name, site.Pools[:room]})
		}
		shown, more = shown+room, more+len(site.Pools)-room
	}
	return sites, more
}
