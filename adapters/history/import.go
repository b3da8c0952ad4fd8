package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"dayahead/adapters/internal/timerange"
)

// importFormat is sacct's --format with the columns that a replay can use.
const importFormat = "JobID,Cluster,User,Account,QOS,Partition,State,Submit,Start,End,ElapsedRaw,Suspended,TimelimitRaw," +
	"NNodes,AllocTRES,ReqTRES,JobName,Comment,SubmitLine"

// importDelimiter is odd enough not to occur in a job's name or comment by chance. With --parsable, sacct also ends
// each row with it. So a line break in the last column can be told from the end of the row.
const importDelimiter = "|~^|"

// Accounting says which jobs [Import] takes from a Slurm cluster.
type Accounting struct {
	// From is the earliest first submission.
	From time.Time
	// Cluster is as for sacct --clusters. Empty means the local one.
	Cluster string
	// BinDir holds sacct. Empty means the PATH.
	BinDir string
}

// Import runs sacct for all users and reads its output. Under PrivateData=jobs, Slurm shows other users' jobs only to
// an operator. Of the options only Zone counts, for deadline tags that name no zone.
func Import(ctx context.Context, a Accounting, o Options) (History, error) {
	return collect(ImportStream(ctx, a, o))
}

// ImportStream is [Import] for a caller that needs only one record at a time.
func ImportStream(ctx context.Context, a Accounting, o Options) (Stream, error) {
	if a.From.Unix() <= 0 || !a.From.Before(time.Now()) {
		return Stream{}, errors.New("the time to import must begin after 1970 and before now")
	}
	in := &reader{times: timeParser{zone: o.Zone}, since: a.From.Truncate(time.Second)}
	err := timerange.Ask(a.From, func(r timerange.Range) error {
		in.repeatsExpected = r.From.After(a.From)
		return a.query(ctx, r, in)
	})
	if err != nil {
		return Stream{}, err
	}
	s, err := in.history()
	return s, a.inOutput(err)
}

// query runs sacct for one range of time, and has in read its output.
func (a Accounting) query(ctx context.Context, r timerange.Range, in *reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sacct := a.command(ctx, r)
	var stderr strings.Builder
	sacct.Stderr = &stderr
	output, err := sacct.StdoutPipe()
	if err == nil {
		err = sacct.Start()
	}
	if err != nil {
		return fmt.Errorf("%w; run this where Slurm's commands are installed, or name their folder with --slurm-bin",
			err)
	}
	errRead := in.read(output)
	// Draining the output lets sacct end. If sacct failed, its error says more than the parser's.
	_, _ = io.Copy(io.Discard, output)
	err = sacct.Wait()
	if ctx.Err() != nil {
		return fmt.Errorf("sacct: %w", context.Cause(ctx))
	}
	// sacct may exit with 0 after a failed query.
	if err != nil || strings.Contains(stderr.String(), "error:") {
		return fmt.Errorf("sacct failed: %.1000s", cmp.Or(strings.TrimSpace(stderr.String()), fmt.Sprint(err)))
	}
	return a.inOutput(errRead)
}

// inOutput adds what was asked to an error about sacct's output. For a cluster that it does not know, sacct lists
// nothing and does not complain. It returns nil for nil.
func (a Accounting) inOutput(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sacct for cluster %s since %s: %w", cmp.Or(a.Cluster, "(local)"), a.From.UTC().Format(time.RFC3339), err)
}

// command returns the call of sacct that lists every run of every user's jobs in a range of time.
func (a Accounting) command(ctx context.Context, r timerange.Range) *exec.Cmd {
	args := []string{
		"--allusers", "--allocations", "--duplicates", "--parsable", "--noconvert", "--delimiter=" + importDelimiter,
		"--format=" + importFormat, "--starttime=" + r.Start(), "--endtime=" + r.End(),
	}
	if a.Cluster != "" {
		args = append(args, "--clusters="+a.Cluster)
	}
	program := "sacct"
	if a.BinDir != "" {
		program = filepath.Clean(a.BinDir) + string(filepath.Separator) + program
	}
	sacct := exec.CommandContext(ctx, program, args...)
	sacct.Env = append(os.Environ(), "SLURM_TIME_FORMAT=%s")
	sacct.WaitDelay = sacctWaitDelay
	return sacct
}

// ParseSince reads the start of an import: a time in any spelling of a history, or how long ago, such as 14d.
func ParseSince(text string, now time.Time, o Options) (time.Time, error) {
	if ago, err := parseUnitDuration(text); err == nil {
		return now.Add(-ago), nil
	}
	m, err := (&timeParser{zone: o.Zone, order: o.DateOrder}).parse(text)
	// A bare 14 would be read as epoch seconds, in 1970, which is not what was meant.
	if err != nil || m.early.Year() < minPlausibleYear {
		return time.Time{}, fmt.Errorf("%q is neither a duration nor a time; write 14d, 36h or 2026-03-01", text)
	}
	return m.early, nil
}
