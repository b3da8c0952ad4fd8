package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	accounts "os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"dayahead/adapters/slurm/sbatch"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/model"
	"dayahead/planner"
)

// choosingTime is how long a cluster may take to choose, so that plain sbatch begins within two seconds.
const choosingTime = 1800 * time.Millisecond

func newSubmit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit [flags] [SBATCH ARGUMENTS]",
		Short: "Submit a job to the best of the clusters that it opted in to",
		Long: `Submit a job to the best of the clusters that it opted in to. All after Dayahead's own flags goes
to sbatch unchanged. If the sidecar gives no answer within two seconds, plain sbatch is run.`,
		Example:               "  dayahead submit --comment=dayahead:sites=any -N2 --gres=gpu:8 -t 4:00:00 train.sh",
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE:                  submit,
	}
	addSidecarFlags(cmd)
	cmd.Flags().String("home", "", "the `CLUSTER` that plain sbatch reaches (default $DAYAHEAD_HOME, or the configuration's on PATH)")
	return cmd
}

// submission is one call of sbatch.
type submission struct {
	cmd  *cobra.Command
	args []string
	// script is nil unless it was read from standard input.
	script *string
	// begun is what was taken from standard input of a script that is too long to read.
	begun []byte
}

func submit(cmd *cobra.Command, args []string) error {
	args, err := takeOwnFlags(cmd, args)
	if err != nil {
		return err
	}
	if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
		return cmd.Help()
	}
	s := &submission{cmd: cmd, args: args}
	job, err := sbatch.Job(args, os.Getenv, s.readScript)
	if errors.Is(err, errStdin) {
		return err
	}
	var to config.Cluster
	if err == nil {
		to, err = s.choose(&job)
	}
	if err != nil && !errors.Is(err, sbatch.ErrNothingToPlace) {
		warn(cmd, fmt.Sprintf("submitting with plain sbatch: %v", err))
	} else if to.Name != "" {
		cmd.PrintErrln("dayahead: submitting to cluster", printable(to.Name))
	}
	// This is the only call that submits. It is never repeated, since a failure may hide a job that was queued.
	return s.run(s.sbatch(context.Background(), to.Slurm))
}

// takeOwnFlags reads those at the front, and returns the rest. sbatch has none of these names.
func takeOwnFlags(cmd *cobra.Command, args []string) ([]string, error) {
	for len(args) > 0 {
		name, value, valued := strings.Cut(args[0], "=")
		if !slices.Contains([]string{"--config", "--server", "--token-file", "--home"}, name) {
			break
		}
		if args = args[1:]; !valued && len(args) == 0 {
			return nil, fmt.Errorf("%s needs a value", name)
		} else if !valued {
			value, args = args[0], args[1:]
		}
		if err := cmd.Flags().Set(name[2:], value); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// maxScriptBytes is four times what Slurm takes by default.
const maxScriptBytes = 16 << 20

var (
	errStdin      = errors.New("the script cannot be read from standard input")
	errLongScript = fmt.Errorf("the script is larger than %d MiB", maxScriptBytes>>20)
)

// readScript leaves a pipe that has a name unread, since sbatch would then find it empty.
func (s *submission) readScript(path string) (string, error) {
	if path == "" {
		content, err := io.ReadAll(io.LimitReader(s.cmd.InOrStdin(), maxScriptBytes+1))
		if err != nil {
			return "", fmt.Errorf("%w: %w", errStdin, err)
		}
		if len(content) > maxScriptBytes {
			s.begun = content
			return "", errLongScript
		}
		s.script = new(string(content))
		return *s.script, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("the script %s is not a plain file", path)
	} else if err == nil && info.Size() > maxScriptBytes {
		return "", errLongScript
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

// choose returns the zero cluster for the job's home, and with any error.
func (s *submission) choose(job *model.Observed) (home config.Cluster, err error) {
	ctx, cancel := context.WithTimeout(s.cmd.Context(), choosingTime)
	defer cancel()
	c, err := askersConfig(s.cmd)
	if err != nil {
		return home, err
	}
	if c.Clusters = slices.DeleteFunc(c.Clusters, func(c config.Cluster) bool { return c.Kueue != nil }); len(c.Clusters) < 2 {
		return home, errors.New("the configuration does not name several clusters that run Slurm")
	}
	onPath := slices.IndexFunc(c.Clusters, func(c config.Cluster) bool { return !aimed(c.Slurm) })
	n := planner.NewJob{
		Cluster: cmp.Or(setting(s.cmd, "home"), c.Clusters[max(0, onPath)].Name), Direct: true,
		Name: job.Name, User: userName(), Account: job.Account, QOS: job.QOS, Queues: job.Queues,
		GPUs: job.GPUs, Nodes: job.Nodes, GPUTypes: job.GPUTypes, Limit: model.Duration(job.Limit), Tags: job.Tags,
	}
	var a planner.Answer
	if err := askSidecar(ctx, s.cmd, "what-if", planner.Question{Submit: &n}, &a); err != nil {
		return home, err
	}
	warn(s.cmd, slices.Concat(job.TagFaults, a.Warnings)...)
	if a.Submitted == nil || a.Submitted.Cluster == "" || a.Submitted.Cluster == n.Cluster {
		return home, nil
	}
	best := a.Submitted.Cluster
	i := slices.IndexFunc(c.Clusters, func(c config.Cluster) bool { return c.Name == best })
	if i < 0 || !aimed(c.Clusters[i].Slurm) {
		return home, fmt.Errorf("cluster %s is best, but the configuration gives it no bin_dir, conf or cluster", best)
	}
	trial := s.sbatch(ctx, c.Clusters[i].Slurm, "--test-only")
	trial.WaitDelay = 50 * time.Millisecond
	if said, err := trial.CombinedOutput(); err != nil {
		return home, fmt.Errorf("cluster %s is best, but did not accept a trial: %w: %s", best, cmp.Or(ctx.Err(), err), strings.Join(strings.Fields(string(said)), " "))
	}
	return c.Clusters[i], nil
}

// aimed reports whether a cluster's sbatch is another than the plain one.
func aimed(s config.Slurm) bool { return s.BinDir != "" || s.Conf != "" || s.Cluster != "" }

func (s *submission) sbatch(ctx context.Context, at config.Slurm, first ...string) *exec.Cmd {
	if at.Cluster != "" {
		first = append(first, "--clusters="+at.Cluster)
	}
	call := exec.CommandContext(ctx, filepath.Join(at.BinDir, "sbatch"), slices.Concat(first, s.args)...)
	if at.Conf != "" {
		call.Env = append(os.Environ(), "SLURM_CONF="+at.Conf)
	}
	if s.script != nil {
		call.Stdin = strings.NewReader(*s.script)
	}
	return call
}

// run gives sbatch our streams and signals, and ends the process with its status if it fails.
func (s *submission) run(call *exec.Cmd) error {
	call.Stdout, call.Stderr = s.cmd.OutOrStdout(), s.cmd.ErrOrStderr()
	if s.begun != nil {
		call.Stdin = io.MultiReader(bytes.NewReader(s.begun), s.cmd.InOrStdin())
	} else if s.script == nil {
		call.Stdin = s.cmd.InOrStdin()
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if err := call.Start(); err != nil {
		return fmt.Errorf("nothing was submitted: %w", err)
	}
	go func() {
		for received := range signals {
			_ = call.Process.Signal(received) // It may have ended.
		}
	}()
	err := call.Wait()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := failed.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			os.Exit(128 + int(status.Signal()))
		}
		os.Exit(failed.ExitCode())
	}
	return err
}

func userName() string {
	if u, err := accounts.Current(); err == nil {
		return u.Username
	}
	return os.Getenv("USER")
}
