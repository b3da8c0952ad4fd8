package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayahead/planner/internal/tag"
)

// SpeedRange is that of the GPUs that a job may use. Slowest is of those at its home, which its time limit is meant for.
type SpeedRange struct{ Slowest, Fastest float64 }

// fit sets the job's needs for memory and locality, and returns the speeds that it may then run at,
// or why it fits nowhere.
func (d *Draft) fit() (SpeedRange, error) {
	job, asked := &d.Job, d.Observed.MaxRacks
	// A gang cannot span more racks than it has nodes, so that many never binds.
	unbound := job.Nodes
	if asked > 0 {
		unbound = min(asked, job.Nodes)
	}
	job.GPUMemoryGB, job.MaxRacks = d.Tags.MemoryGB, unbound
	if racks := d.Tags.MaxRacks; racks > 0 {
		job.MaxRacks = min(racks, unbound)
	} else if racks == tag.FewestRacks && asked == 0 {
		job.MaxRacks = 0
	}
	if job.Running != nil {
		speed := d.maker.Fleet.PoolOf[job.Running.Nodes[0]].GPU.Speed
		return SpeedRange{speed, speed}, nil
	}
	speeds, err := d.speeds()
	if err != nil && (d.Cluster.Guessed || len(d.Cluster.Pools) == 0) {
		// Saved output may have jobs and no nodes. Their demand is still worth seeing.
		return SpeedRange{1, 1}, nil
	}
	if err == nil || job.GPUMemoryGB == 0 && job.MaxRacks == unbound {
		return speeds, err
	}
	// The scheduler knows nothing of our tags and will run the job anyway, so plan it without them.
	job.GPUMemoryGB, job.MaxRacks = 0, unbound
	speeds, still := d.speeds()
	if still == nil {
		d.Warn("its gpu_memory and max_racks tags are ignored, since with them %v", err)
	}
	return speeds, still
}

func (d *Draft) speeds() (speeds SpeedRange, err error) {
	// The reach stands in for the node set, which the fleet's problem does not have.
	job := d.Job
	job.NodeSet, d.Home = "", nil
	var objections []string
	slowestAtHome := 0.0
	for _, p := range d.Reach.Pools {
		why := d.maker.Fleet.Rules.Objection(&job, p.Name)
		switch {
		case why != "":
		case !p.HasNodes(job.Nodes):
			why = fmt.Sprintf("it may use fewer than the %d nodes it needs", job.Nodes)
		case !p.Holds(&job):
			why = "it would span too many racks"
		case speeds.Fastest == 0:
			speeds = SpeedRange{p.GPU.Speed, p.GPU.Speed}
		default:
			speeds = SpeedRange{min(speeds.Slowest, p.GPU.Speed), max(speeds.Fastest, p.GPU.Speed)}
		}
		if why == "" && p.Home {
			d.Home, slowestAtHome = append(d.Home, p.Name), min(cmp.Or(slowestAtHome, p.GPU.Speed), p.GPU.Speed)
		}
		if why != "" && speeds.Fastest == 0 {
			objections = append(objections, "in "+p.Name+" "+why)
		}
	}
	const shown = 3
	switch {
	case speeds.Fastest > 0:
		speeds.Slowest = cmp.Or(slowestAtHome, speeds.Slowest)
		return speeds, nil
	case objections == nil:
		return speeds, errors.New("it fits no node: none with GPUs is open to it")
	case len(objections) > shown:
		objections = append(slices.Clip(objections[:shown]), fmt.Sprintf("and %d more pools", len(objections)-shown))
	}
	return speeds, errors.New("it fits no node: " + strings.Join(objections, "; "))
}
