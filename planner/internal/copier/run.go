package copier

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// run runs a command without a shell. Its error quotes the last of the command's output, with secrets hidden.
func run(ctx context.Context, command []string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// confine has Linux terminate the command when its parent dies. The parent is the thread that started the command,
	// so that thread must outlive it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	output := newOutputTail(os.Environ())
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.WaitDelay = outputCloseTimeout
	confine(cmd)
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // A shared ssh connection may keep the output open.
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("no end within the copy.timeout of %s", timeout)
	}
	if last := output.String(); last != "" {
		return fmt.Errorf("%s: %w: %s", command[0], err, last)
	}
	return fmt.Errorf("%s: %w", command[0], err)
}
