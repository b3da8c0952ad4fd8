package lever

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/model"
)

// signals gives the name of the signal for each value that a job's checkpoint tag may have. It has only signals
// that a job can catch.
var signals = map[string]string{
	"YES": "USR1", "TRUE": "USR1", "ON": "USR1", "1": "USR1",
	"2": "INT", "3": "QUIT", "10": "USR1", "12": "USR2", "14": "ALRM", "15": "TERM",
	"HUP": "HUP", "INT": "INT", "QUIT": "QUIT", "USR1": "USR1", "USR2": "USR2", "TERM": "TERM",
	"ALRM": "ALRM", "URG": "URG", "XCPU": "XCPU", "TSTP": "TSTP", "CONT": "CONT",
}

// Pause returns the change that sends the job the signal which its own checkpoint tag names. It returns none if the
// job is already stopping.
func (v *View) Pause() ([]model.Change, error) {
	tags, _ := notation.Tags(v.Record.Comment)
	signal := signals[strings.TrimPrefix(strings.ToUpper(tags["checkpoint"]), "SIG")]
	switch {
	case signal == "":
		return nil, errors.New("its comment names no signal to checkpoint on, so a signal would kill it; its owner may add dayahead:checkpoint=USR1")
	case !v.Record.Requeueable:
		return nil, errors.New("it is not a batch job that may be requeued")
	case v.Phase == model.PhaseStopping:
		return nil, nil
	case v.AtOtherCluster || !slices.Equal(v.Record.States, []string{"RUNNING"}):
		return nil, fmt.Errorf("the job is not running here, but %s", cmp.Or(strings.Join(v.Record.States, "+"), "unknown"))
	}
	// Old names the present run, such as "run 2", so that a later run cannot get this signal. Once marks a change
	// that cannot be taken back.
	return []model.Change{{Object: v.String(), Field: Signal, Old: v.Value(Signal), New: signal, Once: true}}, nil
}
