package copier

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"dayahead/model"
)

// Config says how datasets are copied between sites.
type Config struct {
	// Command is a program and its arguments, in which {dataset}, {from} and {to} are replaced. If it is empty, nothing is copied.
	Command []string `json:"command,omitzero" yaml:"command,omitempty"`
	// Parallel is how many copies may run at once.
	Parallel int `json:"parallel" yaml:"parallel"`
	// A copy is tried Attempts times, for at most Timeout each. The wait between begins at Backoff and doubles.
	Attempts int            `json:"attempts" yaml:"attempts"`
	Timeout  model.Duration `json:"timeout" yaml:"timeout"`
	Backoff  model.Duration `json:"backoff" yaml:"backoff"`
	// ClosedFor is how long no copy of a dataset to a site is tried again, after the last attempt has failed.
	ClosedFor model.Duration `json:"closed_for" yaml:"closed_for"`
	// Remember is how long a finished copy is assumed to still exist. After that, it is made again when it is needed.
	Remember model.Duration `json:"remember" yaml:"remember"`
}

// DefaultConfig returns a configuration that lacks only a command.
func DefaultConfig() Config {
	const hour = model.Duration(time.Hour)
	return Config{Parallel: 2, Attempts: 3, Timeout: 12 * hour, Backoff: hour / 60, ClosedFor: 6 * hour, Remember: 14 * 24 * hour}
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// Validate returns an error that names the key and the cause of each fault.
func (c *Config) Validate() error {
	if len(c.Command) == 0 {
		return nil
	}
	var faults []error
	need := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf("copy."+format, args...))
		}
	}
	used := placeholder.FindAllString(strings.Join(c.Command, " "), -1)
	for _, name := range used {
		need(name == "{dataset}" || name == "{from}" || name == "{to}", "command has %s; known are {dataset}, {from} and {to}", name)
	}
	need(slices.Contains(used, "{dataset}") && slices.Contains(used, "{to}"), "command lacks {dataset} or {to}, so every copy would be the same")
	need(c.Command[0] != "" && !placeholder.MatchString(c.Command[0]),
		`command must begin with a program alone, since no shell splits it; write [rclone, copy, "{from}:{dataset}", "{to}:{dataset}"]`)
	need(c.Parallel >= 1, "parallel is %d; it must be at least 1", c.Parallel)
	need(c.Attempts >= 1 && c.Attempts <= maxAttempts, "attempts is %d; it must be from 1 to %d", c.Attempts, maxAttempts)
	need(c.Timeout > 0, "timeout is %s; it must be positive, such as 12h", c.Timeout)
	need(c.Backoff >= 0 && c.Backoff <= model.Duration(maxBackoff), "backoff is %s; it must be from 0s to 1h", c.Backoff)
	need(c.ClosedFor > 0, "closed_for is %s; it must be positive, such as 6h", c.ClosedFor)
	need(c.Remember > 0, "remember is %s; it must be positive, such as 336h", c.Remember)
	return errors.Join(faults...)
}
