package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/adapters/slurm/sbatch"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
	"dayahead/planner"
)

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
	cmd.Flags().String("home", "",
		"the `CLUSTER` that plain sbatch reaches (default $DAYAHEAD_HOME, or the configuration's on PATH)")
	return cmd
}

// submission is one job on its way to sbatch. args are the arguments for sbatch.
type submission struct {
	cmd  *cobra.Command
	args []string
	// script is nil unless it was read from standard input.
	script *string
	// scriptStart is the part that was read from standard input of a script that turned out too long.
	// sbatch gets it before the rest.
	scriptStart []byte
}

// submit runs sbatch once: on the cluster that the sidecar chooses, or else as plain sbatch would.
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
	var target config.Cluster
	if err == nil {
		target, err = s.chooseCluster(&job)
	}
	if err != nil && !errors.Is(err, sbatch.ErrNothingToPlace) {
		warn(cmd, fmt.Sprintf("submitting with plain sbatch: %v", err))
	} else if target.Name != "" {
		cmd.PrintErrln("dayahead: submitting to cluster", render.Printable(target.Name))
	}
	// This is the only call that submits. It is never repeated, since a failure may hide a job that was queued.
	return s.run(s.sbatch(context.Background(), target.Slurm))
}

// takeOwnFlags sets Dayahead's flags from the front of args, and returns the rest, which is for sbatch. sbatch has no
// flag with one of these names.
func takeOwnFlags(cmd *cobra.Command, args []string) ([]string, error) {
	for len(args) > 0 {
		name, value, hasValue := strings.Cut(args[0], "=")
		if !slices.Contains([]string{"--config", "--server", "--token-file", "--home"}, name) {
			break
		}
		args = args[1:]
		if !hasValue {
			if len(args) == 0 {
				return nil, fmt.Errorf("%s needs a value", name)
			}
			value = args[0]
			args = args[1:]
		}
		if err := cmd.Flags().Set(name[2:], value); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// chooseCluster asks the sidecar for the job's best cluster, and tries the job there with sbatch --test-only. The zero
// cluster stands for plain sbatch. It is returned if the job's home is best, and with every error.
func (s *submission) chooseCluster(job *model.Observed) (plainSbatch config.Cluster, err error) {
	ctx, cancel := context.WithTimeout(s.cmd.Context(), chooseTimeout)
	defer cancel()
	c, err := loadOptionalConfig(s.cmd)
	if err != nil {
		return plainSbatch, err
	}
	c.Clusters = slices.DeleteFunc(c.Clusters, func(c config.Cluster) bool { return c.Kueue != nil })
	if len(c.Clusters) < 2 {
		return plainSbatch, errors.New("the configuration does not name several clusters that run Slurm")
	}
	// Unless --home says otherwise, the job's home is the cluster that the sbatch on PATH reaches, or else the first.
	// Direct limits the answer to the places where the job can be submitted at once.
	onPath := slices.IndexFunc(c.Clusters, func(c config.Cluster) bool { return !hasOwnSbatch(c.Slurm) })
	newJob := planner.NewJob{
		Cluster: cmp.Or(flagOrEnv(s.cmd, "home"), c.Clusters[max(0, onPath)].Name), Direct: true,
		Name: job.Name, User: userName(), Account: job.Account, QOS: job.QOS, Queues: job.Queues,
		GPUs: job.GPUs, Nodes: job.Nodes, GPUTypes: job.GPUTypes, Limit: model.Duration(job.Limit), Tags: job.Tags,
	}
	var answer planner.Answer
	if err := askSidecar(ctx, s.cmd, "what-if", planner.Question{Submit: &newJob}, &answer); err != nil {
		return plainSbatch, err
	}
	warn(s.cmd, slices.Concat(job.TagFaults, answer.Warnings)...)
	if answer.Submitted == nil || answer.Submitted.Cluster == "" || answer.Submitted.Cluster == newJob.Cluster {
		return plainSbatch, nil
	}
	best := answer.Submitted.Cluster
	i := slices.IndexFunc(c.Clusters, func(c config.Cluster) bool { return c.Name == best })
	if i < 0 || !hasOwnSbatch(c.Clusters[i].Slurm) {
		return plainSbatch, fmt.Errorf("cluster %s is best, but the configuration gives it no bin_dir, conf or cluster", best)
	}
	trial := s.sbatch(ctx, c.Clusters[i].Slurm, "--test-only")
	trial.WaitDelay = trialWaitDelay
	if output, err := trial.CombinedOutput(); err != nil {
		return plainSbatch, fmt.Errorf("cluster %s is best, but did not accept a trial: %w: %s",
			best, cmp.Or(ctx.Err(), err), strings.Join(strings.Fields(string(output)), " "))
	}
	return c.Clusters[i], nil
}

// hasOwnSbatch reports whether a cluster is reached by other means than the plain sbatch on PATH.
func hasOwnSbatch(s config.Slurm) bool { return s.BinDir != "" || s.Conf != "" || s.Cluster != "" }
