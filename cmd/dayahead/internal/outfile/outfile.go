// Package outfile writes the files that commands produce, and replaces none unless it is asked to.
// [WriteAtomically] is for a backup, [WriteText] for a configuration, and [Pending] for the results of a replay.
package outfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteAtomically creates a file that only its owner may read. The file gets its name only once the output of the
// function write is on the disk. It fails if a file already has the name.
func WriteAtomically(path string, write func(io.Writer) error) error {
	errExists := fmt.Errorf("%s already exists; name a new file", path)
	if _, err := os.Lstat(path); err == nil {
		return errExists
	}
	part, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".part")
	if err != nil {
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(part.Name())
	if err = write(part); err == nil {
		err = part.Sync()
	}
	if err = errors.Join(err, part.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name was taken meanwhile. Not every file system has links.
	if err = os.Link(part.Name(), path); errors.Is(err, fs.ErrExist) {
		return errExists
	} else if err != nil {
		if err = os.Rename(part.Name(), path); err != nil {
			return err
		}
	}
	folder, err := os.Open(filepath.Dir(path))
	if err == nil { // A folder without read permission cannot be synced.
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}

// WriteText creates a file that all may read. Unless replace is set, it fails with [fs.ErrExist] if the file exists.
func WriteText(path, text string, replace bool) error {
	mode := os.O_EXCL
	if replace {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
