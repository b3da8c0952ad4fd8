package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
)

// ReadAll returns all the text of [NewReader]. It refuses a text of more than limit bytes, and a file that is larger
// than that on the disk.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	return readThrough(r, limit, func(text io.Reader) io.Reader { return text })
}

// ReadFile is [ReadAll] on a file, which its errors name.
func ReadFile(path string, limit int64) ([]byte, error) { return readFile(path, limit, ReadAll) }

// ReadAll is the function [ReadAll] for a text that must also keep to these limits.
func (l JSONLimits) ReadAll(r io.Reader, limit int64) ([]byte, error) {
	return readThrough(r, limit, l.Reader)
}

// ReadFile is [JSONLimits.ReadAll] on a file, which its errors name.
func (l JSONLimits) ReadFile(path string, limit int64) ([]byte, error) {
	return readFile(path, limit, l.ReadAll)
}

// readThrough is ReadAll with a reader between the text and the result, which may refuse the text.
func readThrough(r io.Reader, limit int64, checked func(io.Reader) io.Reader) ([]byte, error) {
	tooLarge := fmt.Errorf("it is larger than the limit of %s; is it the right file?", humanize.IBytes(uint64(limit)))
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
			return nil, tooLarge
		}
	}
	text, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	all, err := io.ReadAll(io.LimitReader(checked(text), limit+1))
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err // The caller names the file.
	}
	switch {
	case err != nil:
		return nil, err
	case int64(len(all)) > limit:
		return nil, tooLarge
	}
	return all, nil
}

func readFile(path string, limit int64, readAll func(io.Reader, int64) ([]byte, error)) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := readAll(file, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}
