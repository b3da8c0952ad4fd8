// Package slurm reads and steers a Slurm cluster, of version 22.05 to 26.05.
//
// A [Reader] reads the cluster into a [model.State], through the command-line tools (tools.go) or through
// slurmrestd (rest.go). Start at Reader.read in reader.go. [ReadSaved] does the same for saved output.
//
// Only a [Writer] changes anything, and always through the tools. [Writer.Prepare] turns an action into changes,
// [Writer.Arm] submits the dead-man switch that would take them back, and [Writer.Apply] makes them.
//
// The packages under internal run no command. record decodes Slurm's output, translate makes the state of it,
// policy says which levers are safe, and lever says what a change means on Slurm.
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
