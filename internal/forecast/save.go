package forecast

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"slices"
)

// format is the version of the saved form. Raise it when the axes, the keys or the meaning of a saved field change.
const format = 1

// saved is a Model as gob encodes it, so its fields must keep their names. Each map is two lists in the order of its keys,
// so that equal models give equal bytes.
type saved struct {
	Format int
	// Lessons is Model.updates, the count of changes. Forgotten is Model.forgotten, the latest time of a dropped job.
	Lessons            uint64
	Forgotten          int64
	GroupKeys, JobKeys []key
	Groups             []*group
	Jobs               []progress
}

// MarshalBinary saves all that was learned. It holds hashes, and no name of a user or a job.
func (m *Model) MarshalBinary() ([]byte, error) {
	s := saved{Format: format, Lessons: m.updates, Forgotten: m.forgotten}
	s.GroupKeys, s.Groups = toLists(m.groups)
	s.JobKeys, s.Jobs = toLists(m.jobs)
	var data bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&data, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	if err := gob.NewEncoder(compressor).Encode(s); err != nil {
		return nil, err
	}
	err = compressor.Close()
	return data.Bytes(), err
}

// UnmarshalBinary replaces the model with a saved one. After an error the model is unchanged.
func (m *Model) UnmarshalBinary(data []byte) error {
	s, err := decode(data)
	if err != nil {
		return fmt.Errorf("the saved forecast cannot be used (%w); learn it again from ended jobs", err)
	}
	*m = Model{groups: fromLists(s.GroupKeys, s.Groups), jobs: fromLists(s.JobKeys, s.Jobs), updates: s.Lessons, forgotten: s.Forgotten}
	return nil
}

func decode(data []byte) (s saved, err error) {
	decompressor, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return s, err
	}
	plain, err := io.ReadAll(decompressor) // Only reading to the end verifies the checksum.
	if err != nil {
		return s, err
	}
	if err := gob.NewDecoder(bytes.NewReader(plain)).Decode(&s); err != nil {
		return s, err
	}
	if s.Format != format || len(s.GroupKeys) != len(s.Groups) || len(s.JobKeys) != len(s.Jobs) {
		return s, fmt.Errorf("it has format %d, and this version reads %d", s.Format, format)
	}
	return s, nil
}

func toLists[V any](from map[key]V) (keys []key, values []V) {
	keys = slices.Sorted(maps.Keys(from))
	for _, k := range keys {
		values = append(values, from[k])
	}
	return keys, values
}

func fromLists[V any](keys []key, values []V) map[key]V {
	joined := make(map[key]V, len(keys))
	for i, k := range keys {
		joined[k] = values[i]
	}
	return joined
}
