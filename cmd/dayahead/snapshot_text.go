package main

import (
	"fmt"
	"strconv"
	"strings"

	"dayahead/model"
)

func printSnapshot(w *strings.Builder, s *model.Snapshot) {
	fmt.Fprintf(w, "Snapshot at %s\n%s\n", date(s.Now), describeSnapshot(s))
	inUse := map[string]int{}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Running != nil {
			inUse[job.Running.Pool] += job.Nodes * job.TakesIn(job.Running.Pool)
		}
	}
	var rows [][]string
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			rent := ""
			if pool.Rent != nil {
				rent = money(pool.Rent.PerGPUHour)
			}
			rows = append(rows, []string{
				site.Name, pool.Name, pool.GPUType, strconv.Itoa(len(pool.Racks)), strconv.Itoa(pool.Size()),
				strconv.Itoa(pool.Size() * pool.GPUsPerNode), strconv.Itoa(inUse[pool.Name]), rent,
			})
		}
	}
	printFirstRows(w, []string{"SITE", "POOL", "TYPE", "RACKS", "NODES", "GPUS", "IN USE", "RENT"}, rows)
	printLeftAlone(w, s.LeftAlone)
	w.WriteString("\nThis is a summary. To plan it: dayahead snapshot ... | dayahead plan -\n")
}
