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
)

// importFormat is sacct's --format with the columns that a replay can use.
const importFormat = "JobID,Cluster,User,Account,State,Submit,Start,End,ElapsedRaw,Suspended,TimelimitRaw," +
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
	if a.From.Unix() <= 0 || !a.From.Before(time.Now()) {
		return History{}, errors.New("the time to import must begin after 1970 and before now")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sacct := a.command(ctx)
	var stderr strings.Builder
	sacct.Stderr = &stderr
	output, err := sacct.StdoutPipe()
	if err == nil {
		err = sacct.Start()
	}
	if err != nil {
		return History{}, fmt.Errorf("%w; run this where Slurm's commands are installed, or name their folder with --slurm-bin",
			err)
	}
	h, errRead := readAccounting(output, a, o)
	// Draining the output lets sacct end. If sacct failed, its error says more than the parser's.
	_, _ = io.Copy(io.Discard, output)
	err = sacct.Wait()
	if ctx.Err() != nil {
		return History{}, fmt.Errorf("sacct: %w", context.Cause(ctx))
	}
	// sacct may exit with 0 after a failed query.
	if err != nil || strings.Contains(stderr.String(), "error:") {
		return History{}, fmt.Errorf("sacct failed: %.1000s", cmp.Or(strings.TrimSpace(stderr.String()), fmt.Sprint(err)))
	}
	if errRead != nil {
		// For a cluster that it does not know, sacct lists nothing and does not complain.
		return History{}, fmt.Errorf("sacct for cluster %s since %s: %w",
			cmp.Or(a.Cluster, "(local)"), a.From.UTC().Format(time.RFC3339), errRead)
	}
	return h, nil
}

// command returns the call of sacct that lists every run of every user's jobs since a.From.
func (a Accounting) command(ctx context.Context) *exec.Cmd {
	// Slurm reads "uts" as epoch seconds, which no zone or clock change can shift.
	args := []string{
		"--allusers", "--allocations", "--duplicates", "--parsable", "--noconvert", "--delimiter=" + importDelimiter,
		"--format=" + importFormat, fmt.Sprintf("--starttime=uts%d", a.From.Unix()), "--endtime=now",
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

// readAccounting reads sacct's output, without the jobs that were first submitted before a.From.
func readAccounting(output io.Reader, a Accounting, o Options) (History, error) {
	in, err := newReader(output, Options{Zone: o.Zone})
	if err != nil {
		return History{}, err
	}
	in.since = a.From.Truncate(time.Second)
	return in.read()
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
