package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"dayahead/adapters/slurm/internal/lever"
	"dayahead/internal/shell"
	"dayahead/model"
)

// WriterOptions say how a cluster is steered. The zero value serves most clusters.
type WriterOptions struct {
	// Nice steers priority by nice, for a site whose own plugin sets the site factor.
	Nice bool
	// SwitchOptions are further options of sbatch for the dead-man switch, such as its partition and account.
	SwitchOptions []string
}

// Writer steers the cluster of a Reader. It runs the command-line tools, as an operator, even if the
// Reader asks slurmrestd. It is safe for concurrent use.
type Writer struct {
	reader  *Reader
	options WriterOptions
	// tools is nil until the writer has first connected.
	tools atomic.Pointer[tools]
	// inForce is what Recall was last told.
	inForce atomic.Pointer[changesInForce]
	// deletedHeadroom is the last headroom that a person was seen to have deleted, as the New of the change that made
	// it.
	deletedHeadroom atomic.Pointer[string]

	// mu lets only one write run at a time, and guards the fields below.
	mu sync.Mutex
	// hiddenWrites has the latest writes that Slurm may not show: signals and site factors.
	hiddenWrites map[fieldKey]hiddenWrite
	// siblings read the other clusters of a federation, by name.
	siblings map[string]*Reader
	// switches is what the writer knows of the dead-man switches that it has submitted.
	switches switchState
	// clocksAgreedAt is when this machine's clock was last found to agree with the cluster's.
	clocksAgreedAt time.Time
}

// fieldKey names one field of one job, as a change's Object and Field do.
type fieldKey struct{ object, field string }

// hiddenWrite is a change that Slurm may not show, and when it was made.
type hiddenWrite struct {
	model.Change
	at time.Time
}

// errOverridden refuses an action on a lever that a person has changed.
var errOverridden = fmt.Errorf("a person has set it since Dayahead did, and that stands: %w", model.ErrChanged)

// NewWriter returns the writer for a reader's cluster, of which there can be only one. It does not contact the
// cluster. From now on the reader's states show what [Writer.Recall] is told.
func NewWriter(reader *Reader, o WriterOptions) (*Writer, error) {
	w := &Writer{reader: reader, options: o, hiddenWrites: map[fieldKey]hiddenWrite{}, siblings: map[string]*Reader{}}
	w.Recall(nil)
	if !reader.writer.CompareAndSwap(nil, w) {
		return nil, errors.New("the cluster already has a writer")
	}
	return w, nil
}

// connect returns the tools, and makes sure that they lead to the cluster that is read.
func (w *Writer) connect(ctx context.Context) (*tools, error) {
	t := w.tools.Load()
	if t == nil {
		src, _, err := connectTools(ctx, w.reader.options)
		if errors.Is(err, ErrNotInstalled) {
			return nil, fmt.Errorf("steering needs scontrol, squeue, sprio, scancel, sbatch and, with accounting, sacctmgr, even where slurmrestd is read: %w",
				err)
		}
		if err != nil {
			return nil, err
		}
		t, _ = src.(*tools)
	}
	if read := w.reader.name.Load(); read != nil && *read != t.clusterName() {
		return nil, fmt.Errorf("cluster %s is read, but the tools lead to %s; name the cluster or its slurm.conf",
			*read, t.clusterName())
	}
	w.tools.Store(t)
	return t, nil
}

// Command returns the command line that [Writer.Apply] would run now.
func (w *Writer) Command(c model.Change) string {
	job, err := lever.CheckChange(c)
	if err != nil {
		return "# " + err.Error()
	}
	var lines []string
	for _, command := range lever.Commands(job, c, time.Now()) {
		lines = append(lines, shell.Line(w.reader.options.withCluster(command)...))
	}
	return cmp.Or(strings.Join(lines, "; "), "# job "+job.ID+" needs no command for this")
}
