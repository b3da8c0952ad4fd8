package web

import (
	"fmt"
	"strings"
)

// A chart's own units. The page stretches it to fit.
const chartWidth, chartHeight = 960.0, 100.0

// chart is a usage as stacked steps, from the floor to the capacity. Blocks hang from the top.
type chart struct {
	// Layers are drawn in order. Each reaches down to the floor, and so covers the lower part of the last.
	Layers  []layer
	Blocked string
	Tips    []tip

	Capacity, InUseNow int
	GPUHours           float64
	// Busy is the percentage of the unblocked GPU-hours that jobs take.
	Busy float64
}

type layer struct {
	Colour int
	Path   string
}

// tip is what a stretch of the chart says under the pointer.
type tip struct {
	X, Width float64
	Text     string
}

func newChart(u *usage, g grid) chart {
	c := chart{Capacity: u.capacity, InUseNow: u.inUse(0), Blocked: steps(u.blocked, u.capacity, 0, 1)}
	top, used, offered := make([]int, g.slots), 0, 0
	for colour, row := range u.byColour {
		before := used
		for t, gpus := range row {
			top[t] += gpus
			used += gpus
		}
		if used > before {
			c.Layers = append([]layer{{colour, steps(top, u.capacity, chartHeight, -1)}}, c.Layers...)
		}
	}
	for _, gpus := range u.blocked {
		offered += u.capacity - gpus
	}
	c.GPUHours, c.Busy = float64(used)*g.slot.Hours(), 100*float64(used)/float64(max(1, offered))

	stride, perSlot := max(1, g.slots/24), chartWidth/float64(g.slots)
	for t := 0; t < g.slots; t += stride {
		c.Tips = append(c.Tips, tip{float64(t) * perSlot, float64(stride) * perSlot, fmt.Sprintf("At %s: %s in use, %s blocked, %s free",
			clock(g.now, g.timeOf(t)), number(top[t]), number(u.blocked[t]), number(max(0, u.capacity-top[t]-u.blocked[t])))})
	}
	return c
}

// steps returns the SVG path of the area between a base line and a row, which goes down (1) or up (-1) from it.
func steps(row []int, capacity int, base, direction float64) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %g", base)
	last := 0
	for t, gpus := range row {
		if gpus != last {
			share := min(1, float64(gpus)/float64(max(1, capacity)))
			fmt.Fprintf(&path, "H%.1fV%.1f", chartWidth*float64(t)/float64(len(row)), base+direction*share*chartHeight)
			last = gpus
		}
	}
	fmt.Fprintf(&path, "H%gV%gZ", chartWidth, base)
	return path.String()
}
