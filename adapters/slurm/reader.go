// Package slurm reads a Slurm cluster, 22.05 to 25.11, into a [model.State]: through the
// command-line tools, through slurmrestd, or from saved output. It writes nothing.
package slurm

import (
	"context"
	"errors"
	"net/http"
	"time"

	"dayahead/model"
)

// Options say how to reach one cluster. The zero value reads the Slurm on PATH.
type Options struct {
	// Name is what the state calls the cluster. The default is Slurm's own name for it.
	Name string

	// BinDir holds squeue, sinfo, scontrol and sacct. The default is to look on PATH.
	BinDir string
	// Cluster picks one of the clusters that share a slurmdbd, as -M does.
	Cluster string
	// Conf is the slurm.conf that the tools use, as SLURM_CONF.
	Conf string

	// URL is that of slurmrestd: http://host:port, https://host/prefix or unix:///path.
	// If it is set, no tool is run.
	URL string
	// User is sent with the token. It may be empty if the token names its user.
	User string
	// Token returns the JWT. It is called for each read, so a token may be rotated at any time.
	Token func() (string, error)
	// Client makes the requests, for a site with its own certificate authority. It may be nil.
	Client *http.Client

	// TopologyFile is a topology.conf, a topology.yaml or the output of "scontrol show topology".
	// It is read each time, in place of asking Slurm. slurmrestd tells no topology.
	TopologyFile string
	// Timeout bounds each command or request. The default is two minutes.
	Timeout time.Duration
	// Zone is that of times which Slurm prints as text. The live channels get epochs and need none.
	Zone *time.Location
}

// Reader reads one cluster. It is safe for concurrent use.
type Reader struct{ options Options }

// NewReader checks the options. It does not contact the cluster.
func NewReader(o Options) (*Reader, error) { return &Reader{o}, nil }

// Read returns the cluster as it is now, with the jobs that ended since a time. A zero time asks for none.
func (r *Reader) Read(ctx context.Context, endedSince time.Time) (model.State, error) {
	return model.State{}, errPending
}

// Saved names files of saved output. Any of them may be empty.
type Saved struct {
	// Name is what the state calls the cluster. The default is the name in the files, or "slurm".
	Name string

	Jobs, Nodes, Reservations, Topology, Partitions string
	// Now is when the output was saved. The default is the latest moment that the files show to have passed.
	Now time.Time
	// Zone is that of times in text files. Without it they are an error.
	Zone *time.Location
}

// ReadSaved returns the state in saved output, and the moment that it is taken to be of.
func ReadSaved(s Saved) (model.State, time.Time, error) { return model.State{}, s.Now, errPending }

// Cluster is a cluster that [Discover] found.
type Cluster struct {
	Name string
	// Version is empty for a cluster that did not answer.
	Version string
	// Local is the cluster that the tools talk to by default. The others need [Options.Cluster].
	Local bool
}

// Discover returns the cluster that the options lead to, and then the others of its federation.
// If there are no Slurm tools the error is [ErrNotInstalled].
func Discover(ctx context.Context, o Options) ([]Cluster, error) { return nil, errPending }

// ErrNotInstalled says that a Slurm tool was not found.
var ErrNotInstalled = errors.New("Slurm's tools are not installed")

// Verdict is the outcome of a check.
type Verdict string

// The verdicts.
const (
	Passed Verdict = "ok"
	// Warned means that the cluster can be planned, but less well.
	Warned Verdict = "warning"
	// Failed means that it cannot be planned.
	Failed Verdict = "failed"
)

// Check is one finding about a cluster.
type Check struct {
	// Name is the subject, such as "version" or "topology".
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Remedy is the way out, unless the check passed.
	Remedy string `json:"remedy,omitzero"`
}

// Check looks at access, version, PrivateData, GPUs, topology and accounting. It only reads.
func (r *Reader) Check(ctx context.Context) []Check {
	return []Check{{Name: "access", Verdict: Failed, Detail: errPending.Error()}}
}

var errPending = errors.New("the Slurm reader is not built yet")
