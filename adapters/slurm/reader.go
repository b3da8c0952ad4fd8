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

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// Reader reads one cluster. It is safe for concurrent use.
type Reader struct {
	options Options
	// server is nil if the tools are used.
	server *server
	// name is Slurm's name for the cluster, as last seen. slurmrestd 22.05 tells it only in jobs.
	name atomic.Pointer[string]
	// enforces says that Slurm has been seen to hold a job to a limit. slurmrestd tells no other way.
	enforces atomic.Bool
	// gauges says that accounting has been seen to record the use of a GPU.
	gauges atomic.Bool
	// writer is nil unless the cluster is steered, and fleet until it has been read.
	writer atomic.Pointer[Writer]
	fleet  atomic.Pointer[fleet]
	shares atomic.Pointer[tree]

	qos          lastRead[record.QOS]
	associations lastRead[record.Association]
}

// source is a way to ask Slurm, for the length of one read.
type source interface {
	fetch(ctx context.Context, kind record.Kind) (record.Reply, error)
	topology(ctx context.Context) (notation.Topology, error)
	// accounted returns at least the jobs that ended since a time.
	accounted(ctx context.Context, cluster string, since time.Time) ([]record.Job, error)
	// steps returns those of a list of jobs, or none if the cluster cannot record the use of GPUs.
	steps(ctx context.Context, cluster string, ids []string, since time.Time) ([]record.Step, error)
	associations(ctx context.Context, cluster string) ([]record.Association, error)
	qos(ctx context.Context) ([]record.QOS, error)
}

// about is what a source says of its cluster. slurmrestd tells no settings.
type about struct {
	name, version string
	settings      map[string]string
}

// reading is a state, with what [Reader.Check] needs to know of how it came about.
type reading struct {
	state                                model.State
	about                                about
	input                                translate.Input
	unexplained                          []string
	errTopology, errAccounting, errRules error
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
	o.Timeout = cmp.Or(o.Timeout, 2*time.Minute)
	r := &Reader{options: o}
	if o.URL == "" {
		return r, nil
	}
	var err error
	if r.server, err = newServer(o); err != nil {
		return nil, err
	}
	return r, nil
}

// Read returns the cluster as it is now, with the jobs that ended since a time. A zero time asks for none.
func (r *Reader) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	got, err := r.read(ctx, endedSince)
	return got.state, err
}

func (r *Reader) connect(ctx context.Context) (source, about, error) {
	if r.server != nil {
		return r.server.connect(ctx)
	}
	return connectTools(ctx, r.options)
}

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
	in.Version, in.Now, in.Zone = about.version, time.Now(), time.Local
	if name := cmp.Or(about.name, clusterOf(in.Jobs)); name != "" {
		r.name.Store(&name)
	}
	own := *cmp.Or(r.name.Load(), new(string))
	if in.Cluster = cmp.Or(r.options.Name, own); in.Cluster == "" {
		return reading{}, errNoName
	}
	if err := got.readRacks(ctx, src, r.options.TopologyFile); err != nil {
		return reading{}, err
	}
	if in.Policy, err = r.readPolicy(ctx, src, about, in.Partitions); err != nil {
		return reading{}, err
	}
	r.fleet.Store(newFleet(*in))
	if r.enforcesLimits(in.Policy, in.Jobs) {
		in.Limits, got.errRules = readRules(ctx, src, in.Policy, cmp.Or(own, in.Cluster))
	}
	if in.EndedSince = endedSince; endedSince.IsZero() {
		in.EndedSince = in.Now.AddDate(100, 0, 0)
	} else {
		var accounted []record.Job
		accounted, got.errAccounting = src.accounted(ctx, own, endedSince)
		in.Jobs = append(in.Jobs, slices.DeleteFunc(accounted, func(j record.Job) bool { return j.Ended.IsZero() })...)
	}
	in.Jobs = slices.DeleteFunc(in.Jobs, isSwitch)
	steered, err := r.unsteer(ctx, in, own)
	if err != nil {
		return reading{}, err
	}
	if err := cmp.Or(ctx.Err(), got.translate(ctx, src)); err != nil {
		return reading{}, err
	}
	steered.show(&got.state)
	if r.writer.Load() != nil && in.Policy.Preempts() {
		if got.state.Preemption.Recent, err = recentPreemptions(ctx, src, in.Policy, own, in.Jobs); err != nil {
			got.state.Warnings = append(got.state.Warnings, err.Error())
		}
	}
	r.readExtras(ctx, src, &got, own, endedSince)
	return got, nil
}

// readExtras adds what a plan can do without: a failure is only a warning.
func (r *Reader) readExtras(ctx context.Context, src source, got *reading, own string, endedSince time.Time) {
	var err error
	state := &got.state
	if state.Shares, err = r.readShares(ctx, src, &got.input, cmp.Or(own, state.Cluster), endedSince); err != nil {
		state.Warnings = append(state.Warnings, sharesWarning(state.Shares, err))
	}
	if endedSince.IsZero() || got.errAccounting != nil {
		return
	}
	if err := r.readUse(ctx, src, state, own); err != nil {
		state.Warnings = append(state.Warnings, "what the ended jobs did with their GPUs is not known: "+err.Error())
	}
}

func (got *reading) readRacks(ctx context.Context, src source, file string) (err error) {
	if file == "" {
		got.input.Topology, got.errTopology = src.topology(ctx)
	} else if got.input.Topology, err = readTopology(file); err != nil {
		return fmt.Errorf("topology: %w", err)
	} else if len(got.input.Topology.Rack) == 0 {
		got.errTopology = errNoRacks(file)
	}
	return nil
}

// fetchAll reads nodes before jobs, on which [reading.translate] relies.
func fetchAll(ctx context.Context, src source) (translate.Input, error) {
	replies := map[record.Kind]record.Reply{}
	for _, kind := range []record.Kind{record.Partitions, record.Reservations, record.Nodes, record.Jobs} {
		var err error
		if replies[kind], err = src.fetch(ctx, kind); err != nil {
			return translate.Input{}, err
		}
	}
	if len(replies[record.Nodes].Nodes) == 0 {
		return translate.Input{}, errors.New("the cluster lists no nodes; if PrivateData hides them, make Dayahead's user an operator")
	}
	return translate.Input{
		Partitions: replies[record.Partitions].Partitions, Reservations: nonNil(replies[record.Reservations].Reservations),
		Nodes: replies[record.Nodes].Nodes, Jobs: replies[record.Jobs].Jobs,
	}, nil
}

// translate makes the state. A job that ended between the reads of nodes and of jobs looks like a hidden
// one, so it then reads the nodes again, and believes only the use that both reads show.
func (got *reading) translate(ctx context.Context, src source) (err error) {
	if got.state, got.unexplained, err = translate.State(got.input); err != nil {
		return err
	}
	if len(got.unexplained) > 0 {
		again, err := src.fetch(ctx, record.Nodes)
		if err != nil {
			return err
		}
		got.input.Nodes = translate.LessUsed(got.input.Nodes, again.Nodes)
		if got.state, got.unexplained, err = translate.State(got.input); err != nil {
			return err
		}
	}
	if len(got.unexplained) > 0 {
		got.state.Warnings = append(got.state.Warnings, unexplainedWarning(got.unexplained))
	}
	if got.errTopology != nil {
		got.state.Warnings = append(got.state.Warnings, oneRackWarning(got.errTopology))
	}
	if got.errRules != nil {
		got.state.Warnings = append(got.state.Warnings, "the limits of accounts and QOS are not known: "+got.errRules.Error())
	}
	if got.state.Unaccounted = got.errAccounting != nil; got.state.Unaccounted {
		got.state.Warnings = append(got.state.Warnings, "only the jobs that ended in the last minutes are known: "+got.errAccounting.Error())
	}
	return nil
}

func oneRackWarning(cause error) string { return "each pool counts as one rack: " + cause.Error() }

func unexplainedWarning(nodes []string) string {
	return "no listed job explains all that is in use on " + excerpt.Of(strings.Join(nodes, ",")) + "; PrivateData may hide jobs from this user"
}

func clusterOf(jobs []record.Job) string {
	for i := range jobs {
		if jobs[i].Cluster != "" {
			return jobs[i].Cluster
		}
	}
	return ""
}

func nonNil[T any](list []T) []T { return append([]T{}, list...) }

// release turns "24.11.5" into 2411, and anything else into 0.
func release(version string) int {
	var year, month int
	if _, err := fmt.Sscanf(version, "%d.%d", &year, &month); err != nil {
		return 0
	}
	return year*100 + month
}
