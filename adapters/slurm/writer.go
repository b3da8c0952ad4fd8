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
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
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
	tools   atomic.Pointer[tools]
	recall  atomic.Pointer[recall]
	// deleted is the last headroom that a person was seen to have deleted.
	deleted atomic.Pointer[string]

	// mu puts writes in a row, and guards the rest.
	mu sync.Mutex
	// unseen has the latest writes that Slurm does not show, by object and field.
	unseen map[[2]string]unseenWrite
	// siblings read the other clusters of a federation, by name.
	siblings map[string]*Reader
	switches switches
	// clocked is when the clocks last agreed.
	clocked time.Time
}

type unseenWrite struct {
	model.Change
	at time.Time
}

var errTheirs = fmt.Errorf("a person has set it since Dayahead did, and that stands: %w", model.ErrChanged)

// NewWriter does not contact the cluster. From now on the reader shows what [Writer.Recall] is told.
func NewWriter(reader *Reader, o WriterOptions) (*Writer, error) {
	w := &Writer{reader: reader, options: o, unseen: map[[2]string]unseenWrite{}, siblings: map[string]*Reader{}}
	w.Recall(nil)
	if !reader.writer.CompareAndSwap(nil, w) {
		return nil, errors.New("the cluster already has a writer")
	}
	return w, nil
}

// connect makes sure that the tools lead to the cluster that is read.
func (w *Writer) connect(ctx context.Context) (*tools, error) {
	t := w.tools.Load()
	if t == nil {
		src, _, err := connectTools(ctx, w.reader.options)
		if errors.Is(err, ErrNotInstalled) {
			return nil, fmt.Errorf("steering needs scontrol, squeue, sprio, scancel, sbatch and, with accounting, sacctmgr, even where slurmrestd is read: %w", err)
		}
		if err != nil {
			return nil, err
		}
		t, _ = src.(*tools)
	}
	if read := w.reader.name.Load(); read != nil && *read != t.name() {
		return nil, fmt.Errorf("cluster %s is read, but the tools lead to %s; name the cluster or its slurm.conf", *read, t.name())
	}
	w.tools.Store(t)
	return t, nil
}

// Prepare reads the job again and returns the changes that carry out an action, or none if all is as
// it asks. It changes nothing, and refuses what would do harm or cannot work.
func (w *Writer) Prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	changes, err := w.prepare(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("job %s: %s: %w", a.Job.ID, a.Kind, err)
	}
	return changes, nil
}

func (w *Writer) prepare(ctx context.Context, a model.Action) ([]model.Change, error) {
	t, err := w.connect(ctx)
	if err != nil {
		return nil, err
	}
	switch name := cmp.Or(w.reader.options.Name, t.name()); {
	case a.Job.Cluster != name:
		return nil, fmt.Errorf("it is of cluster %q, and this is %s", a.Job.Cluster, name)
	case a.Kind == model.ActionHeadroom:
		return w.prepareHeadroom(ctx, t, a)
	case !lever.IDPattern.MatchString(a.Job.ID):
		return nil, errors.New("that is not the id of one job or task")
	}
	v, err := w.identify(ctx, t, a)
	switch {
	case err != nil:
		return nil, err
	case v.Overridden(a.Kind):
		return nil, errTheirs
	case a.Undo:
		return v.Undo(a.Kind)
	case v.CheckSteerable() != nil:
		return nil, v.CheckSteerable()
	}
	if err := w.checkSafety(ctx, a, v.Record); err != nil {
		return nil, err
	}
	switch a.Kind {
	case model.ActionPriority:
		return v.Boost(a.Boost, w.options.Nice)
	case model.ActionStartTime:
		return v.StartAt(a.At)
	case model.ActionReservation:
		layout, err := w.reader.layout(ctx)
		if err != nil {
			return nil, err
		}
		return v.Reserve(lever.Window{Nodes: a.Nodes, From: a.At, Until: a.Expires, Overlap: a.Overlap}, layout)
	case model.ActionPlacement:
		return v.Place(a.Pools, func(cluster string) (translate.Layout, error) { return w.layout(ctx, t, cluster) })
	case model.ActionPause:
		if w.signalled(v) {
			return nil, nil
		}
		return v.Pause()
	default:
		return nil, errors.New("the cluster has no such action")
	}
}

// checkSafety refuses an action that the cluster's policy makes harmful.
func (w *Writer) checkSafety(ctx context.Context, a model.Action, job *record.Job) error {
	if a.Kind == model.ActionStartTime && !a.At.After(time.Now()) {
		return nil // It holds the job no longer, or ends a wait after a requeue in which the job has gained no age.
	}
	rules, err := w.reader.policy(ctx)
	if err != nil {
		return err
	}
	if refusal := rules.Refuse(a.Kind, job); refusal != nil {
		return refusal
	}
	return nil
}

// Command returns the command line that [Writer.Apply] would run now.
func (w *Writer) Command(c model.Change) string {
	job, err := lever.CheckChange(c)
	if err != nil {
		return "# " + err.Error()
	}
	var lines []string
	for _, command := range lever.Commands(job, c, time.Now()) {
		lines = append(lines, lever.ShellLine(w.reader.options.aimed(command)...))
	}
	return cmp.Or(strings.Join(lines, "; "), "# job "+job.ID+" needs no command for this")
}
