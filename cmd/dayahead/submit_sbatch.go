package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"dayahead/cmd/dayahead/internal/config"
)

var (
	errStdin      = errors.New("the script cannot be read from standard input")
	errLongScript = fmt.Errorf("the script is larger than %d MiB", maxScriptBytes>>20)
)

// readScript returns the job's script from a file, or from standard input for an empty path. What it takes from
// standard input is kept for sbatch. It does not read a named pipe, which sbatch would then find empty.
func (s *submission) readScript(path string) (string, error) {
	if path == "" {
		content, err := io.ReadAll(io.LimitReader(s.cmd.InOrStdin(), maxScriptBytes+1))
		if err != nil {
			return "", fmt.Errorf("%w: %w", errStdin, err)
		}
		if len(content) > maxScriptBytes {
			s.scriptStart = content
			return "", errLongScript
		}
		s.script = new(string(content))
		return *s.script, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("the script %s is not a plain file", path)
	} else if err == nil && info.Size() > maxScriptBytes {
		return "", errLongScript
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

// sbatch prepares a call of a cluster's sbatch with the user's arguments, after leadingArgs. The zero [config.Slurm]
// gives the plain sbatch on PATH.
func (s *submission) sbatch(ctx context.Context, cluster config.Slurm, leadingArgs ...string) *exec.Cmd {
	if cluster.Cluster != "" {
		leadingArgs = append(leadingArgs, "--clusters="+cluster.Cluster)
	}
	call := exec.CommandContext(ctx, filepath.Join(cluster.BinDir, "sbatch"), slices.Concat(leadingArgs, s.args)...)
	if cluster.Conf != "" {
		call.Env = append(os.Environ(), "SLURM_CONF="+cluster.Conf)
	}
	if s.script != nil {
		call.Stdin = strings.NewReader(*s.script)
	}
	return call
}

// run runs sbatch with the command's streams, and passes signals on to it. If sbatch fails, the process exits with the
// same status, or as a shell would with 128 plus the signal that killed it.
func (s *submission) run(call *exec.Cmd) error {
	call.Stdout, call.Stderr = s.cmd.OutOrStdout(), s.cmd.ErrOrStderr()
	if s.scriptStart != nil {
		call.Stdin = io.MultiReader(bytes.NewReader(s.scriptStart), s.cmd.InOrStdin())
	} else if s.script == nil {
		call.Stdin = s.cmd.InOrStdin()
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if err := call.Start(); err != nil {
		return fmt.Errorf("nothing was submitted: %w", err)
	}
	go func() {
		for received := range signals {
			_ = call.Process.Signal(received) // It may have ended.
		}
	}()
	err := call.Wait()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := failed.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			os.Exit(128 + int(status.Signal()))
		}
		os.Exit(failed.ExitCode())
	}
	return err
}
