package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"dayahead/adapters/internal/timerange"
)

// ErrNotInstalled says that a Slurm tool was not found.
var ErrNotInstalled = errors.New("Slurm's tools are not installed") //nolint:staticcheck // Slurm is a name.

// run returns a tool's output, or an error that quotes what the tool said.
func (t *tools) run(ctx context.Context, command ...string) ([]byte, error) {
	return t.runWithInput(ctx, "", command...)
}

// withCluster adds --clusters to a command if the options name a cluster. sacctmgr has no such option, since it
// serves all clusters.
func (o *Options) withCluster(command []string) []string {
	if o.Cluster == "" || command[0] == "sacctmgr" {
		return command
	}
	return slices.Insert(slices.Clone(command), 1, "--clusters="+o.Cluster)
}

// runWithInput is run with a standard input, which only sbatch is given.
func (t *tools) runWithInput(ctx context.Context, input string, command ...string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	path := command[0]
	args := t.withCluster(command)[1:]
	if t.BinDir != "" {
		path = t.BinDir + string(filepath.Separator) + path
	}
	var stdout, stderr answerBuffer
	cmd := exec.CommandContext(limited, path, args...)
	cmd.Env = t.environment()
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = toolWaitDelay
	if command[0] == "sbatch" {
		cmd.Stdin = strings.NewReader(input)
		cmd.Env = slices.DeleteFunc(cmd.Env, withheldFromSbatch)
	}
	err := cmd.Run()
	if err == nil && timerange.Refused(stderr.text.String()) { // sacct may exit with 0 all the same.
		err = errors.New("refused")
	}
	shortCommand := strings.Join(command[:min(len(command), 5)], " ")
	switch {
	case stdout.err != nil:
		return nil, fmt.Errorf("%s: %w", shortCommand, stdout.err)
	case err == nil:
		return stdout.text.Bytes(), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s: %w", shortCommand, ctx.Err())
	case limited.Err() != nil:
		return nil, fmt.Errorf("%s: no answer in %s; if slurmctld is up, raise the timeout", shortCommand, t.Timeout)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w: no %s in %s", ErrNotInstalled, command[0], cmp.Or(t.BinDir, "PATH"))
	}
	message := strings.Join(strings.Fields(cmp.Or(stderr.text.String(), stdout.text.String())), " ")
	return nil, fmt.Errorf("%s: %w: %.400s", shortCommand, err, message)
}

// environment returns this process's environment for a tool. It drops the variables by which a user's shell filters
// or reshapes the tools' output, and sets those that make the output exact.
func (t *tools) environment() []string {
	prefixes := []string{"SQUEUE_", "SINFO_", "SACCT_", "SCONTROL_", "SPRIO_", "SCANCEL_", "SLURM_JSON=", "SLURM_TOPO_LEN="}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(variable, p) })
	})
	// Times are printed as seconds since 1970, which have no zone to get wrong. SLURM_BITSTR_LEN=0 keeps the list of
	// an array's tasks from being cut short.
	env = append(env, "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0")
	if t.Conf != "" {
		env = append(env, "SLURM_CONF="+t.Conf)
	}
	return env
}

// withheldFromSbatch reports whether a variable, NAME=value, is kept from sbatch. sbatch stores its environment
// with the job, where secrets would be exposed, so it gets only what it needs.
func withheldFromSbatch(variable string) bool {
	needed := []string{"PATH=", "HOME=", "USER=", "LD_LIBRARY_PATH=", "SLURM_CONF", "SLURM_JWT="}
	return !slices.ContainsFunc(needed, func(p string) bool { return strings.HasPrefix(variable, p) })
}
