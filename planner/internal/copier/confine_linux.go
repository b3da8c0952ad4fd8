package copier

import (
	"os/exec"
	"syscall"
)

// confine makes sure that no copy is left running: cancelling the command kills its children too, and the command is
// terminated when Dayahead dies, even by kill -9.
func confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
