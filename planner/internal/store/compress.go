package store

import "github.com/klauspost/compress/zstd"

// The constructors fail only on invalid options.
var (
	fastCompressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	strongCompressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1))
	decompressor, _     = zstd.NewReader(nil)
)

// compress returns nil for an empty document. A store in memory belongs to a simulation, where speed matters more than size.
func (s *Store) compress(document []byte) []byte {
	switch {
	case len(document) == 0:
		return nil
	case s.IsPersistent():
		return strongCompressor.EncodeAll(document, nil)
	}
	return fastCompressor.EncodeAll(document, nil)
}

func decompress(compressed []byte) ([]byte, error) { return decompressor.DecodeAll(compressed, nil) }
