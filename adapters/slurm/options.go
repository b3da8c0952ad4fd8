// Package slurm reads a Slurm cluster, 22.05 to 25.11, into a [model.State]: through the
// command-line tools, through slurmrestd, or from saved output. Only a [Writer] changes anything.
package slurm

import (
	"net/http"
	"time"
)

// Options say how to reach one cluster. The zero value reads the Slurm on PATH.
type Options struct {
	// Name is what the state calls the cluster. The default is Slurm's own name for it.
	Name string

	// BinDir holds squeue, scontrol and the other tools. The default is to look on PATH.
	BinDir string
	// Cluster picks one of the clusters that share a slurmdbd, as -M does.
	Cluster string
	// Conf is the slurm.conf that the tools use, as SLURM_CONF.
	Conf string

	// URL is that of slurmrestd: http://host:port, https://host/prefix or unix:///path.
	// If it is set, only a [Writer] runs tools.
	URL string
	// User is sent with the token. The default is the user that the token names.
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

	// AcceptPreemptions allows the actions after which Slurm may preempt a job that it would have left running.
	AcceptPreemptions bool
	// PassHigherQOS lets Dayahead help a job past those of a higher QOS.
	PassHigherQOS bool
}
