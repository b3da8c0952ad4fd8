package outlook

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"time"

	"dayahead/model"
)

// format is the version of the saved form. Raise it when the features or the meaning of a saved field change.
const format = 1

// saved is a Forecaster as gob encodes it, so its fields must keep their names.
type saved struct {
	Format     int
	Jobs       []*model.Observed
	LastStart  time.Time
	Correction correction
	Followed   map[jobKey]*followed
}

// MarshalBinary saves all that was learned.
func (f *Forecaster) MarshalBinary() ([]byte, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	err := gob.NewEncoder(compressor).Encode(saved{format, f.history.jobs, f.history.lastStart, f.correction, f.followed})
	err = errors.Join(err, compressor.Close())
	return data.Bytes(), err
}

// UnmarshalBinary replaces all that was learned. After an error the forecaster is unchanged.
func (f *Forecaster) UnmarshalBinary(data []byte) error {
	decompressor, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	plain, err := io.ReadAll(decompressor) // Only reading to the end verifies the checksum.
	if err != nil {
		return err
	}
	var s saved
	if err := gob.NewDecoder(bytes.NewReader(plain)).Decode(&s); err != nil {
		return err
	}
	if s.Format != format {
		return fmt.Errorf("it has format %d, and this version reads %d", s.Format, format)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.history = history{jobs: s.Jobs, byKey: make(map[jobKey]*model.Observed, len(s.Jobs)), lastStart: s.LastStart}
	for _, o := range s.Jobs {
		f.history.byKey[keyOf(o)] = o
	}
	f.correction, f.followed = s.Correction, s.Followed
	return nil
}
