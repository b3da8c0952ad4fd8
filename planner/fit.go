package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// speedRange is that of the GPUs that a job may use. The slowest are those at home, which its time limit is meant for.
type speedRange struct{ slowest, fastest float64 }

// fit sets the job's needs for memory and locality, and returns the speeds that it may then run at,
// or why it fits nowhere.
func (d *draft) fit() (speedRange, error) {
	job, asked := &d.job, d.observed.MaxRacks
	// A gang cannot span more racks than it has nodes, so that many never binds.
	unbound := job.Nodes
	if asked > 0 {
		unbound = min(asked, job.Nodes)
	}
	job.GPUMemoryGB, job.MaxRacks = d.claims.memoryGB, unbound
	if racks := d.claims.maxRacks; racks > 0 {
		job.MaxRacks = min(racks, unbound)
	} else if racks == fewestRacks && asked == 0 {
		job.MaxRacks = 0
	}
	if job.Running != nil {
		speed := d.maker.poolOf[job.Running.Nodes[0]].gpu.Speed
		return speedRange{speed, speed}, nil
	}
	speeds, err := d.speeds()
	if err != nil && (d.cluster.Guessed || len(d.cluster.pools) == 0) {
		// Saved output may have jobs and no nodes. Their demand is still worth seeing.
		return speedRange{1, 1}, nil
	}
	if err == nil || job.GPUMemoryGB == 0 && job.MaxRacks == unbound {
		return speeds, err
	}
	// The scheduler knows nothing of our tags and will run the job anyway, so plan it without them.
	job.GPUMemoryGB, job.MaxRacks = 0, unbound
	speeds, still := d.speeds()
	if still == nil {
		d.warn("its gpu_memory and max_racks tags are ignored, since with them %v", err)
	}
	return speeds, still
}

func (d *draft) speeds() (speeds speedRange, err error) {
	// The reach stands in for the node set, which the fleet's problem does not have.
	job := d.job
	job.NodeSet, d.home = "", nil
	var objections []string
	slowestAtHome := 0.0
	for _, p := range d.reach.pools {
		why := d.maker.problem.Objection(&job, p.Name)
		switch {
		case why != "":
		case racksNeeded(p.racks, job.Nodes) > len(p.racks):
			why = fmt.Sprintf("it may use fewer than the %d nodes it needs", job.Nodes)
		case !p.holds(&job):
			why = "it would span too many racks"
		case speeds.fastest == 0:
			speeds = speedRange{p.gpu.Speed, p.gpu.Speed}
		default:
			speeds = speedRange{min(speeds.slowest, p.gpu.Speed), max(speeds.fastest, p.gpu.Speed)}
		}
		if why == "" && p.home {
			d.home, slowestAtHome = append(d.home, p.Name), min(cmp.Or(slowestAtHome, p.gpu.Speed), p.gpu.Speed)
		}
		if why != "" && speeds.fastest == 0 {
			objections = append(objections, "in "+p.Name+" "+why)
		}
	}
	const shown = 3
	switch {
	case speeds.fastest > 0:
		speeds.slowest = cmp.Or(slowestAtHome, speeds.slowest)
		return speeds, nil
	case objections == nil:
		return speeds, errors.New("it fits no node: none with GPUs is open to it")
	case len(objections) > shown:
		objections = append(slices.Clip(objections[:shown]), fmt.Sprintf("and %d more pools", len(objections)-shown))
	}
	return speeds, errors.New("it fits no node: " + strings.Join(objections, "; "))
}
