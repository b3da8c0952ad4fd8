//go:build !linux

package copier

import "os/exec"

// confine does nothing outside Linux: a timeout ends the command, but not its children.
func confine(*exec.Cmd) {}
