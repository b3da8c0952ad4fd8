// Package kueue reads and steers a Kubernetes cluster that runs Kueue. docs/kueue.md says what it
// reads, what it writes and why.
package kueue

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	core "k8s.io/api/core/v1"

	"dayahead/adapters/internal/skew"
	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/object"
	"dayahead/model"
)

// Access names a kubeconfig and one of its contexts. The zero value looks where kubectl does, and then inside the pod.
type Access = kube.Access

// Offer is the most nodes that an autoscaler gives a flavor, and their size.
type Offer = fleet.Offer

// ErrNoConfig says that there is neither a kubeconfig nor a pod's service account.
var ErrNoConfig = kube.ErrNoConfig

// Options say how to reach a cluster, and what it does not tell. The zero value serves most.
type Options struct {
	Name string
	Access
	// Workers are MultiKueue's, by the name of their MultiKueueCluster.
	Workers map[string]Access
	// Timeout is for each request, and a minute by default.
	Timeout time.Duration
	// GPUResources are NVIDIA's and AMD's by default.
	GPUResources []string
	// RackLabel gives racks to nodes whose flavor has no topology.
	RackLabel string
	// RentCohort is "dayahead-rent" by default.
	RentCohort string
	// Offers are by flavor.
	Offers map[string]Offer
	// Namespace has the Lease. By default it is "dayahead" if that exists, and else the context's.
	Namespace string
	// PassHigherClass lets Dayahead help a job past those of a higher priority class.
	PassHigherClass bool
}

// Reader only reads. It is safe for concurrent use.
type Reader struct {
	options  Options
	settings fleet.Settings
	home     *kube.Client
	workers  map[string]*kube.Client
	mirror   *object.Mirror
	// last is nil before the first read, and after one that failed.
	last   atomic.Pointer[fleet.Fleet]
	writer atomic.Pointer[Writer]
}

// NewReader does not contact the cluster.
func NewReader(o Options) *Reader {
	r := &Reader{options: o, home: kube.New(o.Access, o.Timeout), workers: map[string]*kube.Client{}, mirror: object.NewMirror()}
	r.settings = fleet.Settings{RackLabel: o.RackLabel, RentCohort: cmp.Or(o.RentCohort, "dayahead-rent"), Offers: o.Offers, PassHigherClass: o.PassHigherClass}
	if len(o.GPUResources) == 0 {
		o.GPUResources = []string{"nvidia.com/gpu", "amd.com/gpu"}
	}
	for _, name := range o.GPUResources {
		r.settings.GPUResources = append(r.settings.GPUResources, core.ResourceName(name))
	}
	for name, access := range o.Workers {
		r.workers[name] = kube.New(access, o.Timeout)
	}
	return r
}

// Read lists all that bears on GPUs, on the cluster and its workers, and fails unless it has it all.
func (r *Reader) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	f, err := r.read(ctx, endedSince)
	if err != nil {
		return model.State{}, err
	}
	state := f.State
	if w := r.writer.Load(); w != nil {
		state.Can = slices.Clone(fleet.Levers)
		state.Warnings = append(slices.Clip(state.Warnings), w.warnings()...)
	}
	return state, nil
}

func (r *Reader) read(ctx context.Context, endedSince time.Time) (*fleet.Fleet, error) {
	// Jobs that have just ended are always shown, as Slurm does, so that their end is seen between cycles.
	const recent = 10 * time.Minute
	in := fleet.Input{Settings: r.settings, Cluster: r.options.Name, Now: time.Now(), Workers: map[string]*fleet.Objects{}}
	if in.EndedSince = in.Now.Add(-recent); !endedSince.IsZero() && endedSince.Before(in.EndedSince) {
		in.EndedSince = endedSince
	}
	group, ctx := errgroup.WithContext(ctx)
	for name, client := range r.workers {
		objects := new(fleet.Objects)
		in.Workers[name] = objects
		group.Go(kube.Survive(func() error {
			if err := fetch(ctx, client, objects); err != nil {
				return fmt.Errorf("worker %s: %w", name, err)
			}
			return nil
		}))
	}
	in.Home = new(fleet.Objects)
	group.Go(kube.Survive(func() error {
		if err := fetch(ctx, r.home, in.Home); err != nil {
			return err
		}
		if err := fetchClasses(ctx, r.home, in.Home); err != nil {
			return err
		}
		return fetchOwners(ctx, r.home, in.Home)
	}))
	err := group.Wait()
	if err == nil && r.writer.Load() != nil {
		err = skew.Check(r.home.Ahead())
	}
	if err != nil {
		r.last.Store(nil)
		return nil, err
	}
	in.Home.Workloads = withPast(in.Home.Workloads, r.mirror.Past())
	in.Watched = r.mirror.Preemptions()
	f := fleet.New(in)
	r.last.Store(f)
	return f, nil
}

func withPast(listed, past []*object.Workload) []*object.Workload {
	known := map[string]bool{}
	for i := 0; len(past) > 0 && i < len(listed); i++ {
		known[string(listed[i].UID)] = true
	}
	return append(listed, slices.DeleteFunc(past, func(w *object.Workload) bool { return known[string(w.UID)] })...)
}

// Follow watches the Workloads until the context ends, so that reads also show the jobs that ended and
// were deleted between them. If the reader has a writer, it also follows that one's actions through.
func (r *Reader) Follow(ctx context.Context, log *slog.Logger) {
	var keeping sync.WaitGroup
	defer r.last.Store(nil) // Another may steer before this reader follows again.
	defer keeping.Wait()
	log = log.With("cluster", r.options.Name)
	if w := r.writer.Load(); w != nil {
		keeping.Go(func() { w.keep(ctx, log) })
	}
	var told error
	r.mirror.Run(ctx, r.home, func(err error) {
		if told == nil || told.Error() != err.Error() {
			log.Warn("the watch is lost, so all Workloads are listed again", "cause", err)
		}
		told = err
	})
}
