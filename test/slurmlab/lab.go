//go:build e2e

// Package slurmlab gives a test a real Slurm cluster of its own, by the script test/slurm-lab.
//
// The nodes are r1n[1-4] with 8 h100 and r2n[1-4] with 8 a100 in partition gpu, and cloud[1-2] with
// 8 h100, powered down, in partition cloud. Each has 64 CPUs and 512,000 MB. Each version of Slurm is
// unpacked once for the machine, under $SLURM_LAB_CACHE or /var/cache/slurm-lab.
package slurmlab

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"dayahead/test/internal/labs"
)

// Version is a release of Slurm.
type Version string

// The releases that Debian has.
const (
	V2205 Version = "22.05"
	V2411 Version = "24.11"
)

var suites = map[Version]string{V2205: "bookworm", V2411: "trixie"}

// The lab's users. Alice and Bob are plain ones.
const (
	Alice    = "alice"
	Bob      = "bob"
	Operator = "planner"
	Root     = "root"
)

// Preemption is what decides who preempts whom.
type Preemption string

// The kinds of preemption.
const (
	ByQOS       Preemption = "qos"
	ByPartition Preemption = "partition"
)

// Options say how a lab differs from the plain one.
type Options struct {
	// Version is 24.11 by default, and Name is site1.
	Version Version
	Name    string
	// Conf is added to slurm.conf, and AccountingConf to slurmdbd.conf.
	Conf, AccountingConf string
	// Topology replaces topology.conf.
	Topology string
	// Join shares another lab's slurmdbd, as a federation does.
	Join *Lab
	// University adds fair share, limits and preemption of this kind, and takes the cloud away. test/slurm-lab has the details.
	University Preemption
}

// Lab is a running cluster. Its methods fail the test that they are given.
type Lab struct {
	Options
	// Dir is all that jobs see of this machine. They start in its folder "work".
	Dir string
	// URL is that of slurmrestd.
	URL string
}

// EachVersion runs a subtest for each version, side by side, with a lab of its own.
func EachVersion(t *testing.T, o Options, test func(*testing.T, *Lab)) {
	t.Helper()
	for _, version := range []Version{V2205, V2411} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			own := o
			own.Version = version
			test(t, Start(t, own))
		})
	}
}

// Start returns a lab with an empty queue, which ends with the test. It needs root on Debian.
func Start(t *testing.T, o Options) *Lab {
	t.Helper()
	o.Version, o.Name = cmp.Or(o.Version, V2411), cmp.Or(o.Name, "site1")
	require.Contains(t, suites, o.Version, "the lab has no such version of Slurm")
	script := labs.Find(t, "test/slurm-lab")
	port, claim := labs.ClaimPorts(t)
	defer claim.Close()
	dir, err := os.MkdirTemp("", "slurmlab") //nolint:usetesting // The lab's users could not enter t.TempDir.
	require.NoError(t, err)
	l := &Lab{Options: o, Dir: dir, URL: fmt.Sprintf("http://127.0.0.1:%d", port+1)}

	require.NoError(t, os.Chmod(dir, 0o755))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "etc"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "etc", "extra.conf"), []byte(o.Conf+"\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "etc", "extra-dbd.conf"), []byte(o.AccountingConf+"\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "etc", "own-topology.conf"), []byte(o.Topology), 0o644))
	args := []string{dir, "--suite", suites[o.Version], "--name", o.Name, "--port", strconv.Itoa(port)}
	if o.Join != nil {
		args = append(args, "--join", o.Join.Dir)
	}
	if o.University != "" {
		args = append(args, "--university", string(o.University))
	}
	labs.Keep(t, script, args, nil, claim, dir+"/log/init.log", dir+"/log/slurmdbd.log", dir+"/log/slurmctld.log")
	l.awaitREST(t)
	return l
}
