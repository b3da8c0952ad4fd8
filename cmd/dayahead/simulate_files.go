package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// resultFile is opened before a long replay, and keeps what it holds until there is something to
// replace it. A nil one was not asked for.
type resultFile struct {
	flag string
	file *os.File
	// blank says that it was made here and has not been written.
	blank bool
}

// openResultFile refuses to overwrite any of the other files.
func openResultFile(flag, path string, others ...string) (*resultFile, error) {
	switch path {
	case "":
		return nil, nil
	case stdinPath:
		return nil, fmt.Errorf("%s needs a file, since the figures go to standard output", flag)
	}
	info, missing := os.Stat(path)
	for _, other := range others {
		if otherInfo, err := os.Stat(other); err == nil && missing == nil && info.Mode().IsRegular() && os.SameFile(info, otherInfo) {
			return nil, fmt.Errorf("%s would overwrite %s; name another file", flag, other)
		}
	}
	_, missing = os.Lstat(path)
	file, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return &resultFile{flag: flag, file: file, blank: errors.Is(missing, fs.ErrNotExist)}, nil
}

func (r *resultFile) write(content func(io.Writer) error) error {
	if r == nil {
		return nil
	}
	r.blank = false
	info, err := r.file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = r.file.Truncate(0)
	}
	if err == nil {
		err = errors.Join(content(r.file), r.file.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.flag, err)
	}
	return nil
}

// abandon leaves no empty file behind. After write it does nothing.
func (r *resultFile) abandon() {
	if r == nil {
		return
	}
	if _ = r.file.Close(); r.blank {
		_ = os.Remove(r.file.Name())
	}
}
