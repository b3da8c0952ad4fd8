package main

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/model"
)

// stdinPath stands for standard input wherever a file is read.
const stdinPath = "-"

// readFile returns a file's content. Its errors name the file.
func readFile(cmd *cobra.Command, path string) (content []byte, err error) {
	if path == stdinPath {
		content, err = io.ReadAll(cmd.InOrStdin())
	} else {
		content, err = os.ReadFile(path)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return content, inFile(path, err)
}

// inFile puts a file's name before each line of an error.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if path == stdinPath {
		path = "standard input"
	}
	return errors.New(path + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
}

// stdinOnce refuses to read two files from standard input.
func stdinOnce(paths ...string) error {
	seen := false
	for _, path := range paths {
		if path == stdinPath && seen {
			return errors.New("only one file can come from standard input; give the other by its name")
		}
		seen = seen || path == stdinPath
	}
	return nil
}

// readSnapshot reads a valid snapshot, and prints its warnings.
func readSnapshot(cmd *cobra.Command, path string) (model.Snapshot, error) {
	content, err := readFile(cmd, path)
	if err != nil {
		return model.Snapshot{}, err
	}
	snapshot, err := model.ReadSnapshot(bytes.NewReader(content))
	if err != nil {
		return model.Snapshot{}, inFile(path, err)
	}
	warn(cmd, snapshot.Warnings()...)
	return snapshot, nil
}

func readPlan(cmd *cobra.Command, path string) (model.Plan, error) {
	content, err := readFile(cmd, path)
	if err != nil {
		return model.Plan{}, err
	}
	if bytes.HasPrefix(content, []byte(planHeading)) {
		return model.Plan{}, inFile(path, errors.New("this is a plan as text; write it with dayahead plan --json"))
	}
	plan, err := model.ReadPlan(bytes.NewReader(content))
	return plan, inFile(path, err)
}
