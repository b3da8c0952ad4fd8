package render

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"dayahead/model"
)

// Snapshot appends a summary of a snapshot: a row for each pool, and what is left alone.
func Snapshot(w *strings.Builder, s *model.Snapshot) {
	fmt.Fprintf(w, "Snapshot at %s\n%s\n", dateAndTime(s.Now), DescribeSnapshot(s))
	inUse := gpusInUse(s)
	var rows [][]string
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			rent := ""
			if pool.Rent != nil {
				rent = Money(pool.Rent.PerGPUHour)
			}
			used := 0
			for _, node := range pool.Nodes() {
				used += inUse[node]
			}
			rows = append(rows, []string{
				site.Name, pool.Name, pool.GPUType, strconv.Itoa(len(pool.Racks)), strconv.Itoa(pool.Size()),
				strconv.Itoa(pool.Size() * pool.GPUsPerNode), strconv.Itoa(used), rent,
			})
		}
	}
	printFirstRows(w, []string{"SITE", "POOL", "TYPE", "RACKS", "NODES", "GPUS", "IN USE", "RENT"}, rows)
	printLeftAlone(w, s.LeftAlone)
	w.WriteString("\nThis is a summary. To plan it: dayahead snapshot ... | dayahead plan -\n")
}

// gpusInUse returns, by node, the GPUs that jobs hold now, whether they are planned or not.
func gpusInUse(s *model.Snapshot) map[string]int {
	inUse := map[string]int{}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Running != nil {
			for _, node := range job.Running.Nodes {
				inUse[node] += job.TakesIn(job.Running.Pool)
			}
		}
	}
	for _, b := range s.Blocks {
		if b.InUse && !b.From.After(s.Now) {
			for _, node := range b.Nodes {
				inUse[node] += b.GPUs
			}
		}
	}
	return inUse
}

// DescribeSnapshot gives the size of the queue and the fleet in one line. Pools for rent do not count.
func DescribeSnapshot(s *model.Snapshot) string {
	running, gpus, pools := 0, 0, 0
	for i := range s.Jobs {
		if s.Jobs[i].Running != nil {
			running++
		}
	}
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			if pool.Rent == nil {
				pools++
				gpus += pool.Size() * pool.GPUsPerNode
			}
		}
	}
	return fmt.Sprintf("%s (%s running, %s waiting); %s in %s",
		Count(len(s.Jobs), "job"), humanize.Comma(int64(running)), humanize.Comma(int64(len(s.Jobs)-running)),
		Count(gpus, "own GPU"), Count(pools, "pool"))
}

// printLeftAlone appends the jobs, nodes and clusters that are neither planned nor steered, each with its reason.
func printLeftAlone(w *strings.Builder, left []model.LeftAlone) {
	var rows [][]string
	for _, l := range left {
		rows = append(rows, []string{l.Kind + " " + l.ID, l.Reason})
	}
	printFirstRows(w, []string{"LEFT ALONE", "WHY"}, rows)
}
