package store

import "github.com/klauspost/compress/zstd"

// These fail only on invalid options.
var (
	quickPacker, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	tightPacker, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1))
	unpacker, _    = zstd.NewReader(nil)
)

// pack compresses a document. A store in memory is a simulation's, which is short of time and not of room.
func (s *Store) pack(document []byte) []byte {
	switch {
	case len(document) == 0:
		return nil
	case s.Lasts():
		return tightPacker.EncodeAll(document, nil)
	}
	return quickPacker.EncodeAll(document, nil)
}

func unpack(packed []byte) ([]byte, error) { return unpacker.DecodeAll(packed, nil) }
