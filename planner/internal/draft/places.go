package draft

import (
	"slices"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/tag"
)

// setPlaces says where the job may run.
func (d *Draft) setPlaces() (err error) {
	m, o, job := d.maker, d.Observed, &d.Job
	job.Class = d.Tags.Class
	mayRent := m.Config.Policy.Classes[job.Class].MayRent
	if _, tagged := o.Tags["rent"]; tagged && d.Tags.Rent && !mayRent {
		d.Warn("class %s may not rent, so its rent tag is ignored", job.Class)
	}
	sites, rent := d.sites(), d.Tags.Rent && mayRent
	if !d.May(model.ActionPlacement) {
		sites, rent = nil, false
	}
	if d.Reach, err = m.reaches.Of(d.Cluster, o, sites, rent); err != nil {
		return err
	}
	job.NodeSet, job.Sites, job.GPUTypes = d.Reach.NodeSet, d.Reach.Sites, d.gpuTypes()
	job.SentToCloud = d.Reach.SentToCloud
	if job.Checkpoint = d.Tags.Checkpoint && o.Requeueable; d.Tags.Checkpoint && !o.Requeueable {
		d.Warn("the scheduler may not requeue it, so its checkpoint tag is ignored; in Slurm, submit with --requeue")
	}
	for name, gpus := range o.Takes {
		name = d.Cluster.Prefix + name
		known := slices.ContainsFunc(d.Cluster.Pools, func(p *fleet.Pool) bool { return p.Name == name })
		if known && (job.Running == nil || name != job.Running.Pool) {
			d.take(name, gpus)
		}
	}
	return nil
}

// take notes a pool where the job takes up more of a node than it asks for.
func (d *Draft) take(pool string, gpus int) {
	if gpus <= d.Job.GPUsPerNode {
		return
	}
	if d.Job.Takes == nil {
		d.Job.Takes = map[string]int{}
	}
	d.Job.Takes[pool] = gpus
}

func (d *Draft) sites() []string {
	if slices.Contains(d.Tags.Sites, tag.AnySite) {
		return []string{tag.AnySite}
	}
	var sites []string
	for _, word := range d.Tags.Sites {
		named := d.maker.Fleet.SitesNamed(d.Cluster, word)
		if named == nil && d.maker.Fleet.IsComplete() {
			d.Warn("sites names %q, but there is no such site", word)
		}
		sites = append(sites, named...)
	}
	slices.Sort(sites)
	return slices.Compact(sites)
}

// gpuTypes adds other clusters' words for the types that the job asks for.
func (d *Draft) gpuTypes() []string {
	types := d.Observed.GPUTypes
	for _, home := range d.Cluster.Pools {
		if home.GPU.Model == "" || !slices.Contains(d.Observed.GPUTypes, home.GPUType) {
			continue
		}
		for _, p := range d.Reach.Pools {
			if p.Cluster != d.Cluster && p.GPU.Model == home.GPU.Model && p.GPU.MemoryGB >= home.GPU.MemoryGB &&
				!slices.Contains(types, p.GPUType) {
				types = append(slices.Clip(types), p.GPUType)
			}
		}
	}
	return types
}

// HomePools are those in which the job's own scheduler would start it.
func (d *Draft) HomePools() (names []string) {
	for _, p := range d.Reach.Pools {
		if types := d.Observed.GPUTypes; p.Home && (types == nil || slices.Contains(types, p.GPUType)) {
			names = append(names, p.Name)
		}
	}
	return names
}
