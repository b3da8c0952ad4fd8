package main

import (
	"errors"
	"time"

	"github.com/spf13/pflag"

	"dayahead/model/input"
)

// durationValue is the value of a flag that takes a duration as a tag does. The library's own takes no days.
type durationValue time.Duration

// durationFlag adds such a flag, with its default value.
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
