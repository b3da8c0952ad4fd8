package main

import (
	"errors"
	"time"

	"github.com/spf13/pflag"

	"dayahead/model/input"
)

// durationValue is a pflag.Value for a duration that may have days, such as "2d12h". pflag's own duration has no days.
type durationValue time.Duration

// durationFlag defines a flag that is parsed as a [durationValue] and stored in *into. value is its default.
func durationFlag(flags *pflag.FlagSet, into *time.Duration, name string, value time.Duration, usage string) {
	*into = value
	flags.Var((*durationValue)(into), name, usage)
}

func (d *durationValue) Set(text string) error {
	parsed, ok := input.ParseDuration(text)
	if !ok {
		return errors.New("invalid duration; write 30s, 90m, 36h or 2d")
	}
	*d = durationValue(parsed)
	return nil
}

// String gives "0" for zero, which the help then does not show as a default.
func (d *durationValue) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (*durationValue) Type() string { return "duration" }
