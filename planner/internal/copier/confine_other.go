//go:build !linux

package copier

import "os/exec"

// confine does nothing here: a timeout ends the command, but not its children.
func confine(*exec.Cmd) {}
