package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/hostlist"
)

// guessNodes makes up a fleet for saved jobs that come without nodes. The fleet has each node on which a job holds
// GPUs. All nodes with one type of GPU get the same number of them: the most that jobs hold on any of those nodes.
func guessNodes(jobs []record.Job) ([]record.Node, error) {
	held := map[string]map[string]int{} // GPUs by node, then by type.
	most := map[string]int{}            // By type, the most GPUs held on one node.
	for i := range jobs {
		if !holdsNodes(&jobs[i]) {
			continue
		}
		allocations, _ := allocationsOf(&jobs[i]) // An error is reported with the job.
		for _, alloc := range allocations {
			for _, r := range alloc.gres {
				if !r.IsGPU() || r.Count == 0 {
					continue
				}
				if held[alloc.Node] == nil {
					held[alloc.Node] = map[string]int{}
				}
				held[alloc.Node][r.Type] += int(r.Count)
				most[r.Type] = max(most[r.Type], held[alloc.Node][r.Type])
			}
		}
		if len(held) > hostlist.MaxNames {
			return nil, errTooManyNodes
		}
	}
	var nodes []record.Node
	for name, types := range held {
		var gres []string
		for _, gresType := range slices.Sorted(maps.Keys(types)) {
			gres = append(gres, fmt.Sprintf("gpu:%s:%d", gresType, most[gresType]))
		}
		nodes = append(nodes, record.Node{Name: name, GRES: strings.Join(gres, ",")})
	}
	return nodes, nil
}
