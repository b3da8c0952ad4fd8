package outfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Pending is a file that is opened before long work, so that a wrong path fails at once. The file keeps its old content
// until [Pending.Write]. A nil Pending stands for a file that was not asked for, and its methods do nothing.
type Pending struct {
	// flag is the flag that named the file, for error messages.
	flag string
	file *os.File
	// createdEmpty is set if Open created the file and nothing has been written to it.
	createdEmpty bool
}

// Open opens the file that a flag names, or returns nil for an empty path. It refuses a file that is also one of the
// others: the further files that the command reads or writes.
func Open(flag, path string, others ...string) (*Pending, error) {
	switch path {
	case "":
		return nil, nil
	case "-":
		return nil, fmt.Errorf("%s needs a file, since the figures go to standard output", flag)
	}
	info, errStat := os.Stat(path)
	for _, other := range others {
		otherInfo, err := os.Stat(other)
		if err == nil && errStat == nil && info.Mode().IsRegular() && os.SameFile(info, otherInfo) {
			return nil, fmt.Errorf("%s would overwrite %s; name another file", flag, other)
		}
	}
	// Unlike Stat, Lstat also finds a link that leads nowhere, which Abandon must not remove.
	_, errStat = os.Lstat(path)
	file, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return &Pending{flag: flag, file: file, createdEmpty: errors.Is(errStat, fs.ErrNotExist)}, nil
}

// Write replaces the file's content, and closes the file.
func (p *Pending) Write(content func(io.Writer) error) error {
	if p == nil {
		return nil
	}
	p.createdEmpty = false
	info, err := p.file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = p.file.Truncate(0)
	}
	if err == nil {
		err = errors.Join(content(p.file), p.file.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", p.flag, err)
	}
	return nil
}

// Abandon closes the file, and removes it if [Open] created it. After [Pending.Write] it does nothing.
func (p *Pending) Abandon() {
	if p == nil {
		return
	}
	_ = p.file.Close()
	if p.createdEmpty {
		_ = os.Remove(p.file.Name())
	}
}
