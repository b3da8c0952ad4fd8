package config

import (
	"errors"
	"fmt"
	"strings"

	"dayahead/planner"
)

// Cluster names a cluster and says how to reach it.
type Cluster struct {
	Name  string `json:"name"`
	Slurm Slurm  `json:"slurm"`
	// Kueue is nil for a Slurm cluster.
	Kueue *Kueue `json:"kueue"`
	// Mode is empty if the cluster takes the mode at the top of the file.
	Mode    planner.Mode `json:"mode"`
	Actions Actions      `json:"actions"`

	Prometheus Prometheus `json:"prometheus"`
}

func (c *Cluster) validate(faults *faultList, path string) {
	switch {
	case strings.TrimSpace(c.Name) == "":
		faults.addAt(path, errors.New("the cluster has no name; add one, such as name: main"))
	case strings.Contains(c.Name, "/"):
		faults.addAt(path+".name", fmt.Errorf("%q has a slash, which joins a cluster's name to a job's; leave it out", c.Name))
	}
	c.validateSteering(faults, path)
	c.Prometheus.validate(faults, path+".prometheus")
	if c.Kueue != nil {
		c.validateKueue(faults, path)
		return
	}
	c.Slurm.validate(faults, path+".slurm.")
}
