package slurm

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/internal/timerange"
	"dayahead/adapters/slurm/internal/lever"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// readUse adds their use to the most recently ended jobs, at most maxUseJobs of them. A job's use is how busy its GPUs
// were and how much GPU memory it took, both at their peak. Accounting records it for each job step (a run of srun).
// readUse asks for the jobs by id, since a query by time leaves out a job's earlier steps. MaxQueryTimeRange does
// not bind a query by id.
func (r *Reader) readUse(ctx context.Context, src source, state *model.State, cluster string) error {
	var ended []*model.Observed
	for i := range state.Jobs {
		o := &state.Jobs[i]
		isSingleJob := lever.IDPattern.MatchString(o.ID.ID) // a plain job, or one task of an array
		if isSingleJob && o.Phase == model.PhaseEnded && o.GPUs > 0 && !o.Started.IsZero() {
			ended = append(ended, o)
		}
	}
	slices.SortFunc(ended, func(a, b *model.Observed) int { return b.Ended.Compare(a.Ended) })
	var steps []record.Step
	for batch := range slices.Chunk(ended[:min(len(ended), maxUseJobs)], useJobsPerCall) {
		ids := make([]string, len(batch))
		since := batch[0].Started
		for i, o := range batch {
			ids[i] = o.ID.ID
			if o.Started.Before(since) {
				since = o.Started
			}
		}
		more, err := src.steps(ctx, cluster, ids, since)
		if err != nil {
			return err
		}
		steps = append(steps, more...)
	}
	// Nodes that cannot measure their GPUs record 0, so all jobs would seem idle. The figures count only once some
	// use has been seen.
	if slices.ContainsFunc(steps, func(s record.Step) bool { return s.Utilisation.Value > 0 }) {
		r.seenGPUUse.Store(true)
	}
	if r.seenGPUUse.Load() {
		translate.AddUse(state.Jobs, steps)
	}
	return nil
}

// steps implements source. It returns none unless accounting is set to record the use of GPUs.
func (t *tools) steps(ctx context.Context, _ string, ids []string, since time.Time) ([]record.Step, error) {
	if !strings.Contains(t.settings["AccountingStorageTRES"], "gres/gpuutil") {
		return nil, nil
	}
	command := t.sacctCommand(timerange.Range{From: since}, "--jobs="+strings.Join(ids, ","), "--noconvert", "--format="+record.StepColumns)
	output, err := t.run(ctx, command...)
	if err != nil {
		return nil, err
	}
	steps, err := record.DecodeSteps(string(output))
	if err != nil {
		return nil, fmt.Errorf("sacct: %w", err)
	}
	return steps, nil
}

// steps implements source. slurmrestd gives steps only inside their jobs.
func (c *restSession) steps(ctx context.Context, cluster string, ids []string, since time.Time) ([]record.Step, error) {
	if c.version < 39 { // API v0.0.39 came with Slurm 23.02, the first to record the use of GPUs.
		return nil, nil
	}
	// Despite its name, the parameter "step" takes the ids of jobs.
	jobs, err := c.accountedJobs(ctx, cluster, timerange.Range{From: since}, url.Values{"step": ids})
	var steps []record.Step
	for i := range jobs {
		steps = append(steps, jobs[i].Steps...)
	}
	return steps, err
}
