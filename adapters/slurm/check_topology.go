package slurm

import (
	"fmt"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/model"
)

// rackWords are what the racks of each kind of topology are called.
var rackWords = map[notation.TopologyKind]string{
	notation.Tree: "leaf switches", notation.Blocks: "blocks", notation.Rings: "rings", notation.Toruses: "toruses",
}

// checkTopology lists the topologies. It warns if they could not be read, or if the plan cannot follow one. A cluster
// with no topology is in order.
func checkTopology(got reading) model.Checkup {
	c := model.Checkup{Name: "topology", Verdict: model.HealthOK}
	if got.errTopology != nil {
		c.Verdict = model.HealthWarning
		c.Detail = got.errTopology.Error()
		c.Remedy = `give Dayahead a topology file: a copy of topology.conf or topology.yaml, or the output of "scontrol show topology"`
		return c
	}
	var lines []string
	for _, topology := range got.input.Topologies {
		if topology.Kind == notation.Flat {
			continue
		}
		line := fmt.Sprintf("%d %s", len(topology.Racks), rackWords[topology.Kind])
		switch {
		case topology.Kind == notation.Unknown:
			line = "it cannot be read, so its gangs are left alone"
			c.Verdict = model.HealthWarning
		case topology.Kind == notation.Toruses:
			line += "; their gangs are left alone"
			c.Verdict = model.HealthWarning
		case topology.Kind == notation.Blocks && hidesSegments(got.about.version):
			line += "; this Slurm does not show a --segment in a job's script, so a gang across blocks may start at another time than planned"
			c.Remedy = "give --segment on the command line, which Slurm's tools can read from accounting, or upgrade to Slurm 25.05"
		}
		if topology.Name != "" {
			line = topology.Name + ": " + line
		}
		lines = append(lines, line)
	}
	c.Detail = strings.Join(lines, "\n")
	if lines == nil {
		c.Detail = "the cluster has none, so each pool is one rack"
	}
	return c
}
