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

// importFormat is what a replay can use of sacct's columns.
const importFormat = "JobID,Cluster,User,Account,State,Submit,Start,End,ElapsedRaw,Suspended,TimelimitRaw,NNodes,AllocTRES,ReqTRES,JobName,Comment,SubmitLine"

// importDelimiter is one that no job's name or comment has by chance. Closing each row with it too
// keeps a line break in the last column apart from the end of the row.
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

// Import runs sacct for all users and reads its output. Under PrivateData=jobs, Slurm shows other
// users' jobs only to an operator. Of the options only Zone counts, for deadline tags that have none.
func Import(ctx context.Context, a Accounting, o Options) (History, error) {
	if a.From.Unix() <= 0 || !a.From.Before(time.Now()) {
		return History{}, errors.New("the time to import must begin after 1970 and before now")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sacct := a.command(ctx)
	var complaint strings.Builder
	sacct.Stderr = &complaint
	output, err := sacct.StdoutPipe()
	if err == nil {
		err = sacct.Start()
	}
	if err != nil {
		return History{}, fmt.Errorf("%w; run this where Slurm's commands are installed, or name their folder with --slurm-bin", err)
	}
	h, unread := readAccounting(output, a, o)
	_, _ = io.Copy(io.Discard, output) // Lets sacct end, whose own failure says more than a parser's.
	if err := sacct.Wait(); ctx.Err() != nil {
		return History{}, fmt.Errorf("sacct: %w", context.Cause(ctx))
	} else if err != nil || strings.Contains(complaint.String(), "error:") { // It may exit with 0 after a failed query.
		return History{}, fmt.Errorf("sacct failed: %.1000s", cmp.Or(strings.TrimSpace(complaint.String()), fmt.Sprint(err)))
	}
	if unread != nil {
		// For a cluster that it does not know, sacct lists nothing and does not complain.
		return History{}, fmt.Errorf("sacct for cluster %s since %s: %w", cmp.Or(a.Cluster, "(local)"), a.From.UTC().Format(time.RFC3339), unread)
	}
	return h, nil
}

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
	sacct.WaitDelay = time.Second
	return sacct
}

func readAccounting(output io.Reader, a Accounting, o Options) (History, error) {
	in, err := newReading(output, Options{Zone: o.Zone})
	if err != nil {
		return History{}, err
	}
	in.since = a.From.Truncate(time.Second)
	return in.read()
}

// ParseSince reads the start of an import: a time in any spelling of a history, or how long ago, such as 14d.
func ParseSince(text string, now time.Time, o Options) (time.Time, error) {
	if ago, err := unitDuration(text); err == nil {
		return now.Add(-ago), nil
	}
	m, err := (&clock{zone: o.Zone, order: o.DateOrder}).parse(text)
	// A bare 14 is not meant as epoch seconds.
	if err != nil || m.early.Year() < 1980 {
		return time.Time{}, fmt.Errorf("%q is neither a duration nor a time; write 14d, 36h or 2026-03-01", text)
	}
	return m.early, nil
}
