package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// Reader reads one cluster. It is safe for concurrent use.
type Reader struct {
	options Options
	// server is nil if the tools are used.
	server *restServer
	// name is Slurm's name for the cluster, as last seen. slurmrestd 22.05 tells it only in jobs.
	name atomic.Pointer[string]
	// seenAtLimit is true once a job has been seen to wait at a limit. Through slurmrestd, nothing else tells that
	// Slurm enforces limits.
	seenAtLimit atomic.Bool
	// seenGPUUse is true once accounting has been seen to record the use of a GPU.
	seenGPUUse atomic.Bool
	// writer is nil unless the cluster is steered.
	writer atomic.Pointer[Writer]

	// The remaining fields are kept from earlier reads, and are nil or empty until then. lastLayout has the pools and
	// partitions, for the writer. shares has the tree of accounts. qos and associations stand in while slurmdbd is
	// down.
	lastLayout   atomic.Pointer[cachedLayout]
	shares       atomic.Pointer[cachedShares]
	qos          lastRead[record.QOS]
	associations lastRead[record.Association]
}

var errNoName = errors.New("this slurmrestd does not tell its cluster's name while the queue is empty; give the cluster a name in the configuration")

// NewReader checks the options. It does not contact the cluster.
func NewReader(o Options) (*Reader, error) {
	if o.Timeout < 0 {
		return nil, fmt.Errorf("the timeout is %s; it must be positive", o.Timeout)
	}
	if strings.ContainsAny(o.Cluster, ", ") || o.Cluster == "all" {
		return nil, fmt.Errorf("%q is more than one cluster; list each on its own", o.Cluster)
	}
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	r := &Reader{options: o}
	if o.URL == "" {
		return r, nil
	}
	var err error
	if r.server, err = newRESTServer(o); err != nil {
		return nil, err
	}
	return r, nil
}

// Read returns the cluster as it is now, with the jobs that ended since a time. A zero time asks for none.
func (r *Reader) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	got, err := r.read(ctx, endedSince)
	return got.state, err
}

// connect returns the source for one read.
func (r *Reader) connect(ctx context.Context) (source, clusterInfo, error) {
	if r.server != nil {
		return r.server.connect(ctx)
	}
	return connectTools(ctx, r.options)
}

// read asks Slurm for everything that the state is made of, takes Dayahead's own writes out of the records, and
// translates them.
func (r *Reader) read(ctx context.Context, endedSince time.Time) (reading, error) {
	src, about, err := r.connect(ctx)
	if err != nil {
		return reading{}, err
	}
	if r.writer.Load() != nil {
		if err := checkClock(ctx, r.options, src); err != nil {
			return reading{}, err
		}
	}
	got := reading{about: about}
	in := &got.input
	if *in, err = fetchAll(ctx, src); err != nil {
		return reading{}, err
	}
	in.Version = about.version
	in.Now = time.Now()
	in.Zone = time.Local
	if name := cmp.Or(about.name, clusterOf(in.Jobs)); name != "" {
		r.name.Store(&name)
	}
	// The state may call the cluster by another name than Slurm does. slurmName is "" until Slurm has told its name.
	slurmName := *cmp.Or(r.name.Load(), new(string))
	in.Cluster = cmp.Or(r.options.Name, slurmName)
	if in.Cluster == "" {
		return reading{}, errNoName
	}
	if err := got.readRacks(ctx, src, r.options.TopologyFile); err != nil {
		return reading{}, err
	}
	if t, isTools := src.(*tools); isTools && hidesSegments(in.Version) && hasBlocks(in.Topologies) {
		t.addSegments(ctx, in.Jobs)
	}
	if in.Policy, err = r.readPolicy(ctx, src, about, in.Partitions); err != nil {
		return reading{}, err
	}
	r.lastLayout.Store(newCachedLayout(*in))
	if r.enforcesLimits(in.Policy, in.Jobs) {
		in.Limits, got.errLimits = readLimits(ctx, src, in.Policy, cmp.Or(slurmName, in.Cluster))
	}
	if translate.NeedsLicenses(in.Jobs) {
		// Without the counts, the jobs that need a licence are left alone with that reason.
		licenses, _ := src.fetch(ctx, record.Licenses)
		in.Licenses = licenses.Licenses
	}
	in.EndedSince = endedSince
	if endedSince.IsZero() {
		in.EndedSince = in.Now.AddDate(100, 0, 0) // No job has ended that late, so all ended jobs are dropped.
	} else {
		var accounted []record.Job
		accounted, got.errAccounting = src.accounted(ctx, slurmName, endedSince)
		// Of accounting's records, only those of runs that have ended are added.
		in.Jobs = append(in.Jobs, slices.DeleteFunc(accounted, func(j record.Job) bool { return j.Ended.IsZero() })...)
	}
	// The dead-man switch is a job too, and is left out.
	in.Jobs = slices.DeleteFunc(in.Jobs, isSwitch)
	steering, err := r.removeSteering(ctx, in, slurmName)
	if err != nil {
		return reading{}, err
	}
	if err := cmp.Or(ctx.Err(), got.translate(ctx, src)); err != nil {
		return reading{}, err
	}
	steering.addTo(&got.state)
	if r.writer.Load() == nil {
		got.state.Warnings = append(got.state.Warnings, clockWarnings(ctx, src, in.Jobs)...)
	}
	if r.writer.Load() != nil && in.Policy.Preempts() {
		if got.state.Preemption.Recent, err = recentPreemptions(ctx, src, in.Policy, slurmName, in.Jobs); err != nil {
			got.state.Warnings = append(got.state.Warnings, err.Error())
		}
	}
	r.readExtras(ctx, src, &got, slurmName, endedSince)
	return got, nil
}

// readExtras adds the accounts' shares and the ended jobs' use of their GPUs. A plan can do without either, so a
// failure is only a warning.
func (r *Reader) readExtras(ctx context.Context, src source, got *reading, slurmName string, endedSince time.Time) {
	var err error
	state := &got.state
	if state.Shares, err = r.readShares(ctx, src, &got.input, cmp.Or(slurmName, state.Cluster), endedSince); err != nil {
		state.Warnings = append(state.Warnings, sharesWarning(state.Shares, err))
	}
	if endedSince.IsZero() || got.errAccounting != nil {
		return
	}
	if err := r.readUse(ctx, src, state, slurmName); err != nil {
		state.Warnings = append(state.Warnings, "what the ended jobs did with their GPUs is not known: "+err.Error())
	}
}
