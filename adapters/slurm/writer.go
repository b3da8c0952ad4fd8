package slurm

import (
	"context"
	"errors"
	"time"

	"dayahead/model"
)

// WriterOptions say how a cluster is steered. The zero value serves most clusters.
type WriterOptions struct {
	// Nice steers priority by nice, for a site whose own plugin sets the site factor.
	Nice bool
	// SwitchOptions are further options of sbatch for the dead-man switch, such as its partition and account.
	SwitchOptions []string
}

// Writer steers the cluster of a Reader, through the command-line tools.
type Writer struct{}

// NewWriter does not contact the cluster.
func NewWriter(*Reader, WriterOptions) (*Writer, error) { return nil, errors.ErrUnsupported }

// Prepare returns the changes that carry out an action.
func (*Writer) Prepare(context.Context, model.Action) ([]model.Change, error) {
	return nil, errors.ErrUnsupported
}

// Apply makes a change.
func (*Writer) Apply(context.Context, model.Change) error { return errors.ErrUnsupported }

// Current returns the present value of a change's field.
func (*Writer) Current(context.Context, model.Change) (string, error) {
	return "", errors.ErrUnsupported
}

// Command returns the command line of a change.
func (*Writer) Command(model.Change) string { return "" }

// Recall tells the reader and the writer which changes are in force.
func (*Writer) Recall([]model.Change) {}

// Arm sets the dead-man switch.
func (*Writer) Arm(context.Context, []model.Change, time.Time) error { return errors.ErrUnsupported }
