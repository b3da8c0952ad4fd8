package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// run is a row of Slurm's accounting: one run of a job, or a job that never ran. A job that was requeued has
// several.
type run struct {
	// Record has the run's own times, and the cluster as its Site.
	model.Record
	// at is where the row stands in the file.
	at    location
	ended time.Time
	// comment is kept only if it has "dayahead:" in it, and so may hold tags.
	comment string
	// askedGPUs are the GPUs on the command line that submitted the job.
	askedGPUs int
	// onSlices says that the run had MIG slices. ran is false for a job that never started.
	onSlices, ran bool
	// guessedHour is true if the submission or the start lies in the hour that a clock change repeats, and nothing
	// told which of the two instants is meant.
	guessedHour bool
}

func (r *run) setResources(had resources) {
	r.GPUs, r.Nodes, r.GPUType = had.gpus, had.nodes, had.gpuType
	r.onSlices = had.slices > 0
}

// limitOf converts a time limit in minutes. Slurm's marks for "unlimited" and "not set", which are huge numbers,
// give 0.
func limitOf(minutes float64) time.Duration {
	if minutes <= 0 || minutes > maxDuration.Minutes() {
		return 0
	}
	return time.Duration(minutes * float64(time.Minute))
}

// continues reports whether r is a later run of the same job as last, and not another job that got its id. Slurm
// submits a requeued job anew as its run ends, so r must have been submitted soon after last's end. The gap may be
// longer if last is marked as requeued or has no end.
func (r *run) continues(last *run) bool {
	if r.Site != last.Site || r.ID != last.ID || r.User != last.User {
		return false
	}
	if last.ended.IsZero() {
		return r.Submitted.Sub(last.Submitted) < last.Runtime+longRequeueGap
	}
	if last.State == "REQUEUED" {
		return r.Submitted.Sub(last.ended) < longRequeueGap
	}
	return r.Submitted.Sub(last.ended) < requeueGap
}

// repeats reports whether r is a later row of the same run as last, as when two exports overlap. Both then have the
// same submission, and last either had not started yet or has the same start.
func (r *run) repeats(last *run) bool {
	return r.Submitted.Equal(last.Submitted) && (!last.ran || r.Started.Equal(last.Started))
}

// joinAllRuns replaces the runs in the list by one for each job. If the runs are of several clusters, each id gets its
// cluster as a prefix.
func (in *reader) joinAllRuns() error {
	l := &in.list
	clusterOf := func(p *packedRun) string { return l.texts.get(p.site) }
	// A cluster lists GPUs only if AccountingStorageTRES names them.
	tracksGPUs := slices.ContainsFunc(l.order, func(n uint32) bool { return l.packed(n).gpus > 0 || l.packed(n).onSlices })
	federated := slices.ContainsFunc(l.order, func(n uint32) bool { return clusterOf(l.packed(n)) != clusterOf(l.packed(0)) })
	l.sort(func(a, b *packedRun) int {
		return cmp.Or(
			cmp.Compare(clusterOf(a), clusterOf(b)),
			compareIDs(l.id(a), l.id(b)),
			cmp.Compare(a.submitted, b.submitted),
			cmp.Compare(a.started, b.started),
			cmp.Compare(a.runtime, b.runtime),
		)
	})
	kept := l.order[:0]
	var runs []run
	for rest := l.order; len(rest) > 0; {
		number := rest[0] // The job takes the place of its first run.
		runs, rest = in.takeRunsOfOneJob(runs[:0], rest)
		job, ok := in.joinRuns(runs, tracksGPUs)
		if !ok || !in.accept(runs[0].at, &job.Record) {
			continue
		}
		if federated {
			job.ID = job.Site + ":" + job.ID
		}
		if err := l.set(number, &job); err != nil {
			return err
		}
		kept = append(kept, number)
	}
	l.order = kept
	if !tracksGPUs && len(kept) == 0 {
		for i, n := range in.notes {
			if n.Text == noGPUs {
				in.notes[i].Text += ", or on a cluster whose AccountingStorageTRES lacks gres/gpu"
			}
		}
	}
	return nil
}

// takeRunsOfOneJob appends the runs of the first job among numbers to runs, which is empty, and returns the numbers
// that are left. Of the rows that repeat a run it takes the last, which knows most.
func (in *reader) takeRunsOfOneJob(runs []run, numbers []uint32) (taken []run, rest []uint32) {
	runs = append(runs, in.list.get(numbers[0]))
	for rest = numbers[1:]; len(rest) > 0; rest = rest[1:] {
		next := in.list.get(rest[0])
		last := &runs[len(runs)-1]
		switch {
		case !next.continues(last):
			return runs, rest
		case !next.repeats(last):
			runs = append(runs, next)
		case in.repeatsExpected:
			*last = next
		default:
			in.skip(last.at, repeatedRow)
			*last = next
		}
	}
	return runs, nil
}

// joinRuns makes one of a job's runs, which are in order of time. If the job is left out, it notes why and returns
// false. tracksGPUs says whether accounting lists GPUs for any job.
func (in *reader) joinRuns(runs []run, tracksGPUs bool) (job run, ok bool) {
	first := &runs[0]
	var ran []*run
	for i := range runs {
		switch r := &runs[i]; {
		case r.State == "REVOKED":
			in.skip(r.at, "job that another cluster of the federation ran")
		case r.State == "PENDING":
			in.skip(r.at, "job still waiting")
		case !r.ran:
			in.skip(r.at, neverStarted)
		default:
			ran = append(ran, r)
		}
	}
	if len(ran) == 0 {
		return job, false
	}
	last := ran[len(ran)-1]
	job = *last
	switch {
	case first.Submitted.Before(in.since):
		in.skip(first.at, "job submitted before the time asked for")
		return job, false
	case job.GPUs == 0 && job.onSlices:
		in.skip(job.at, jobOnSlices)
		return job, false
	case !tracksGPUs && job.askedGPUs > 0:
		in.note(job.at, "job whose GPUs were taken from its command line, since accounting lists none; add gres/gpu to AccountingStorageTRES")
		job.GPUs = job.askedGPUs
	case job.GPUs == 0:
		in.skip(first.at, noGPUs)
		return job, false
	}
	job.Submitted = first.Submitted
	job.Started = ran[0].Started
	job.Nodes = min(job.Nodes, job.GPUs)
	job.Runtime = 0
	for _, r := range ran {
		in.cutIfStale(&r.Record)
		job.Runtime = min(maxDuration, job.Runtime+r.Runtime)
		job.Preempted = job.Preempted || r.State == "PREEMPTED"
	}
	if len(ran) > 1 && job.Limit > 0 && job.Runtime > job.Limit {
		// Each run had the whole limit, but a replay runs the job in one piece. So the runs before the last are added
		// to the limit: with a limit of 1 h, runs of 60 and 30 min give a limit of 1 h + 60 min = 2 h.
		job.Limit = min(maxDuration, job.Limit+job.Runtime-last.Runtime)
	}
	in.noteRuns(ran)
	in.applyTags(&job)
	return job, true
}

// noteRuns notes what is unusual about the runs of a job that is kept.
func (in *reader) noteRuns(ran []*run) {
	last := ran[len(ran)-1]
	if len(ran) > 1 {
		in.note(last.at, "requeued job, whose runs were added up")
	}
	if last.Running() && last.Runtime > 0 {
		in.note(last.at, "job still running, which counts with its time so far")
	}
	if strings.Contains(last.ID, "+") {
		in.note(last.at, "component of a heterogeneous job, which counts as a job of its own")
	}
}
