package slurm

import (
	"context"
	"fmt"
	"strings"

	"dayahead/adapters/slurm/internal/record"
)

// Cluster is a cluster that [Discover] found.
type Cluster struct {
	Name string
	// Version is empty for a cluster that did not answer.
	Version string
	// Local is true for the cluster that the tools talk to by default. The others need [Options.Cluster].
	Local bool
}

// Discover returns the cluster that the options lead to, and then the others of its federation.
// If there are no Slurm tools the error is [ErrNotInstalled].
func Discover(ctx context.Context, o Options) ([]Cluster, error) {
	r, err := NewReader(o)
	if err != nil {
		return nil, err
	}
	src, about, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	if about.name == "" {
		// slurmrestd 22.05 tells the cluster's name only in its jobs.
		jobs, err := src.fetch(ctx, record.Jobs)
		if err != nil {
			return nil, err
		}
		about.name = clusterOf(jobs.Jobs)
	}
	if about.name == "" {
		return nil, errNoName
	}
	clusters := []Cluster{{Name: about.name, Version: about.version, Local: o.Cluster == ""}}
	local, ok := src.(*tools) // The federation is read only through the command-line tools.
	if !ok {
		return clusters, nil
	}
	federation, err := local.run(ctx, "scontrol", "show", "federation")
	if err != nil {
		return nil, fmt.Errorf("look for a federation: %w", err)
	}
	for line := range strings.Lines(string(federation)) {
		if member, ok := strings.CutPrefix(line, "Sibling:"); ok {
			o.Cluster, _, _ = strings.Cut(strings.TrimSpace(member), ":")
			_, about, _ := connectTools(ctx, r.optionsFor(o.Cluster)) // A cluster that does not answer gets no version.
			clusters = append(clusters, Cluster{Name: o.Cluster, Version: about.version})
		}
	}
	return clusters, nil
}

// optionsFor returns the reader's options, changed to lead to another cluster of the federation.
func (r *Reader) optionsFor(cluster string) Options {
	o := r.options
	o.Cluster = cluster
	return o
}
