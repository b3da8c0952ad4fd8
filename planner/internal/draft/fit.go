package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayahead/planner/internal/tag"
)

// SpeedRange is the range of speeds of the GPUs that a job may use. If the job fits a pool of its home, Slowest is the
// lowest speed at home, since that is what its owner chose the time limit for.
type SpeedRange struct{ Slowest, Fastest float64 }

// checkFit sets the GPU memory that the job needs and the racks that it may span. It returns the speeds of the GPUs that the
// job then fits, or an error that says why it fits nowhere.
func (d *Draft) checkFit() (SpeedRange, error) {
	job := &d.Job
	schedulerRacks := d.Observed.MaxRacks
	// A gang cannot span more racks than it has nodes, so a limit of job.Nodes racks is no limit.
	racksWithoutTag := job.Nodes
	if schedulerRacks > 0 {
		racksWithoutTag = min(schedulerRacks, job.Nodes)
	}
	job.GPUMemoryGB = d.Tags.MemoryGB
	job.MaxRacks = racksWithoutTag
	if racks := d.Tags.MaxRacks; racks > 0 {
		job.MaxRacks = min(racks, racksWithoutTag)
	} else if racks == tag.FewestRacks && schedulerRacks == 0 {
		job.MaxRacks = 0 // In a snapshot, zero asks for the fewest racks.
	}
	if job.Running != nil {
		speed := d.maker.Fleet.PoolOf[job.Running.Nodes[0]].GPU.Speed
		return SpeedRange{speed, speed}, nil
	}
	speeds, err := d.fittingSpeeds()
	// Guessed says that no list of nodes was read.
	if err != nil && (d.Cluster.Guessed || len(d.Cluster.Pools) == 0) {
		// A state from saved scheduler output may list jobs but not all nodes. Keep the job, so that its demand is shown.
		return SpeedRange{1, 1}, nil
	}
	// Return if the job fits, or if its tags restrict nothing and so are not the reason.
	if err == nil || job.GPUMemoryGB == 0 && job.MaxRacks == racksWithoutTag {
		return speeds, err
	}
	// The scheduler knows nothing of our tags and will run the job anyway, so plan it without them.
	job.GPUMemoryGB = 0
	job.MaxRacks = racksWithoutTag
	speeds, errWithoutTags := d.fittingSpeeds()
	if errWithoutTags == nil {
		d.Warn("its gpu_memory and max_racks tags are ignored, since with them %v", err)
	}
	return speeds, errWithoutTags
}

// fittingSpeeds checks the job against each pool in its reach, and returns the range of speeds of the pools that it fits. It
// sets d.Home to the home pools among those. If the job fits no pool, the error says why not.
func (d *Draft) fittingSpeeds() (speeds SpeedRange, err error) {
	// Fleet.Rules has no node sets, so check a copy of the job without one. HasNodes and Holds check the node set instead.
	job := d.Job
	job.NodeSet = ""
	d.Home = nil
	var objections []string
	slowestAtHome := 0.0
	pools := d.Reach.Pools
	// The adapter has seen to it that the job fits without its excluded nodes, but knows nothing of this tag.
	if d.Tags.MaxRacks != 0 && job.Excluded != "" {
		pools = d.Reach.PoolsWithout(d.Cluster.Names(d.Cluster.NodeSets[d.Observed.Excluded]))
	}
	for _, p := range pools {
		why := d.maker.Fleet.Rules.Objection(&job, p.Name)
		switch {
		case why != "": // A rule keeps the job out of the pool.
		case !p.HasNodes(job.Nodes):
			why = fmt.Sprintf("it may use fewer than the %d nodes it needs", job.Nodes)
		case job.RackRules[p.Name].Segment > 1 && !p.Holds(&job, len(p.Racks)):
			why = fmt.Sprintf("the racks hold too few segments of %d nodes", job.RackRules[p.Name].Segment)
		case !p.Holds(&job, d.maker.Fleet.Rules.MostRacks(&job, p.Name)):
			why = "it would span too many racks"
		case speeds.Fastest == 0: // This is the first pool that the job fits.
			speeds = SpeedRange{p.GPU.Speed, p.GPU.Speed}
		default:
			speeds = SpeedRange{min(speeds.Slowest, p.GPU.Speed), max(speeds.Fastest, p.GPU.Speed)}
		}
		if why == "" && p.Home {
			d.Home = append(d.Home, p.Name)
			slowestAtHome = min(cmp.Or(slowestAtHome, p.GPU.Speed), p.GPU.Speed)
		}
		if why != "" && speeds.Fastest == 0 {
			objections = append(objections, "in "+p.Name+" "+why)
		}
	}
	switch {
	case speeds.Fastest > 0:
		speeds.Slowest = cmp.Or(slowestAtHome, speeds.Slowest)
		return speeds, nil
	case objections == nil:
		return speeds, errors.New("it fits no node: none with GPUs is open to it")
	case len(objections) > mostObjections:
		objections = append(slices.Clip(objections[:mostObjections]), fmt.Sprintf("and %d more pools", len(objections)-mostObjections))
	}
	return speeds, errors.New("it fits no node: " + strings.Join(objections, "; "))
}
