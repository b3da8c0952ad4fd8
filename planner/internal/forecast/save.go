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

// format changes with the axes, the keys or the meaning of a saved field.
const format = 1

// saved is a Model with its maps in the order of their keys.
type saved struct {
	Format             int
	Lessons            uint64
	Forgotten          int64
	GroupKeys, JobKeys []key
	Groups             []*group
	Jobs               []progress
}

// MarshalBinary saves all that was learned. It holds hashes, and no name of a user or a job.
func (m *Model) MarshalBinary() ([]byte, error) {
	s := saved{Format: format, Lessons: m.lessons, Forgotten: m.forgotten}
	s.GroupKeys, s.Groups = split(m.groups)
	s.JobKeys, s.Jobs = split(m.jobs)
	var data bytes.Buffer
	packer, err := gzip.NewWriterLevel(&data, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	if err := gob.NewEncoder(packer).Encode(s); err != nil {
		return nil, err
	}
	err = packer.Close()
	return data.Bytes(), err
}

// UnmarshalBinary replaces the model with a saved one. After an error it is as it was.
func (m *Model) UnmarshalBinary(data []byte) error {
	s, err := unpack(data)
	if err != nil {
		return fmt.Errorf("the saved forecast cannot be used (%w); learn it again from ended jobs", err)
	}
	*m = Model{groups: join(s.GroupKeys, s.Groups), jobs: join(s.JobKeys, s.Jobs), lessons: s.Lessons, forgotten: s.Forgotten}
	return nil
}

func unpack(data []byte) (s saved, err error) {
	unpacker, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return s, err
	}
	plain, err := io.ReadAll(unpacker) // Only reading to the end verifies the checksum.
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

func split[V any](from map[key]V) (keys []key, values []V) {
	keys = slices.Sorted(maps.Keys(from))
	for _, k := range keys {
		values = append(values, from[k])
	}
	return keys, values
}

func join[V any](keys []key, values []V) map[key]V {
	joined := make(map[key]V, len(keys))
	for i, k := range keys {
		joined[k] = values[i]
	}
	return joined
}
