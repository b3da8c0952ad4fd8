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
	// at is where the row stands in the file.
	at                  location
	cluster, id, state  string
	user, account, name string
	// comment is kept only if it has "dayahead:" in it, and so may hold tags.
	comment string
	resources
	// askedGPUs are the GPUs on the command line that submitted the job.
	askedGPUs int

	submitted, started, ended time.Time
	// elapsed is the run time. limit is the time limit, or 0 if there is none.
	elapsed, limit time.Duration
	// ran is false for a job that never started.
	ran bool
	// guessedHour is true if the submission or the start lies in the hour that a clock change repeats, and nothing
	// told which of the two instants is meant.
	guessedHour bool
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
func (r run) continues(last run) bool {
	if r.cluster != last.cluster || r.id != last.id || r.user != last.user {
		return false
	}
	if last.ended.IsZero() {
		return r.submitted.Sub(last.submitted) < last.elapsed+longRequeueGap
	}
	if last.state == "REQUEUED" {
		return r.submitted.Sub(last.ended) < longRequeueGap
	}
	return r.submitted.Sub(last.ended) < requeueGap
}

// keepRuns groups the runs by job, and adds one record for each job to the history. If the runs are of several
// clusters, each id gets its cluster as a prefix.
func (in *reader) keepRuns(runs []run) error {
	// A cluster lists GPUs only if AccountingStorageTRES names them.
	tracksGPUs := slices.ContainsFunc(runs, func(r run) bool { return r.gpus > 0 || r.slices > 0 })
	federated := slices.ContainsFunc(runs, func(r run) bool { return r.cluster != runs[0].cluster })
	slices.SortStableFunc(runs, func(a, b run) int {
		return cmp.Or(
			cmp.Compare(a.cluster, b.cluster),
			cmp.Compare(len(a.id), len(b.id)),
			cmp.Compare(a.id, b.id),
			a.submitted.Compare(b.submitted),
			a.started.Compare(b.started),
			cmp.Compare(a.elapsed, b.elapsed),
		)
	})
	for len(runs) > 0 {
		n := 1
		for n < len(runs) && runs[n].continues(runs[n-1]) {
			n++
		}
		if record, ok := in.joinRuns(runs[:n], tracksGPUs); ok {
			if federated {
				record.ID = record.Site + ":" + record.ID
			}
			if err := in.keep(runs[0].at, record); err != nil {
				return err
			}
		}
		runs = runs[n:]
	}
	if !tracksGPUs && len(in.records) == 0 {
		for i, n := range in.notes {
			if n.Text == noGPUs {
				in.notes[i].Text += ", or on a cluster whose AccountingStorageTRES lacks gres/gpu"
			}
		}
	}
	return nil
}

// joinRuns makes one record of a job's runs, which are in order of time. If the job is left out, it notes why and
// returns false. tracksGPUs says whether accounting lists GPUs for any job.
func (in *reader) joinRuns(runs []run, tracksGPUs bool) (model.Record, bool) {
	first := runs[0]
	var ran []run
	for i, r := range runs {
		switch {
		// The next row has the same submission, and this row either had not started yet or has the same start.
		case i+1 < len(runs) && r.submitted.Equal(runs[i+1].submitted) && (!r.ran || r.started.Equal(runs[i+1].started)):
			in.skip(r.at, repeatedRow) // Two exports overlap, and the later row knows more.
		case r.state == "REVOKED":
			in.skip(r.at, "job that another cluster of the federation ran")
		case r.state == "PENDING":
			in.skip(r.at, "job still waiting")
		case !r.ran:
			in.skip(r.at, neverStarted)
		default:
			ran = append(ran, r)
		}
	}
	if len(ran) == 0 {
		return model.Record{}, false
	}
	last := ran[len(ran)-1]
	switch {
	case first.submitted.Before(in.since):
		in.skip(first.at, "job submitted before the time asked for")
		return model.Record{}, false
	case last.gpus == 0 && last.slices > 0:
		in.skip(last.at, "job on MIG slices")
		return model.Record{}, false
	case !tracksGPUs && last.askedGPUs > 0:
		in.note(last.at, "job whose GPUs were taken from its command line, since accounting lists none; add gres/gpu to AccountingStorageTRES")
		last.gpus = last.askedGPUs
	}
	record := model.Record{
		ID:        last.id,
		Submitted: first.submitted,
		Started:   ran[0].started,
		GPUs:      last.gpus,
		Nodes:     min(last.nodes, last.gpus),
		Limit:     last.limit,
		Team:      last.account,
		User:      last.user,
		Name:      last.name,
		Site:      last.cluster,
	}
	for _, r := range ran {
		record.Runtime = min(maxDuration, record.Runtime+r.elapsed)
	}
	if len(ran) > 1 && record.Limit > 0 && record.Runtime > record.Limit {
		// Each run had the whole limit, but a replay runs the job in one piece. So the runs before the last are added
		// to the limit: with a limit of 1 h, runs of 60 and 30 min give a limit of 1 h + 60 min = 2 h.
		record.Limit = min(maxDuration, record.Limit+record.Runtime-last.elapsed)
	}
	if record.GPUs > 0 {
		in.noteRuns(ran)
		in.applyTags(last, &record)
	}
	return record, true
}

// noteRuns notes what is unusual about the runs of a job that is kept.
func (in *reader) noteRuns(ran []run) {
	last := ran[len(ran)-1]
	if len(ran) > 1 {
		in.note(last.at, "requeued job, whose runs were added up")
	}
	if (last.state == "RUNNING" || last.state == "SUSPENDED") && last.elapsed > 0 {
		in.note(last.at, "job still running, which counts with its time so far")
	}
	if strings.Contains(last.id, "+") {
		in.note(last.at, "component of a heterogeneous job, which counts as a job of its own")
	}
}
