package history

import (
	"encoding/binary"
	"strings"
)

// text stands for a string in a textStore: its place there, in bytes, plus 1. The zero value is the empty string.
type text uint32

// textStore holds the strings of a history in a few large blocks. A Go string takes 16 bytes and an allocation, and a
// text takes 4. A string that comes often, such as a user's name, is stored once.
//
// In a block, each string follows its length, which is a varint. A string's place is its block's index × textBlockBytes,
// plus its offset in the block.
type textStore struct {
	blocks []*strings.Builder
	// bytes is the size of all blocks.
	bytes int
	// recent has the text of each string that was added lately, so that set need not store it again. It is emptied
	// whenever it has maxRecentTexts entries.
	recent map[string]text
}

// get returns the string that t stands for, without copying it.
func (s *textStore) get(t text) string {
	if t == 0 {
		return ""
	}
	place := int(t - 1)
	rest := s.blocks[place/textBlockBytes].String()[place%textBlockBytes:]
	length, prefix := binary.Uvarint([]byte(rest[:min(len(rest), binary.MaxVarintLen32)]))
	return rest[prefix:][:length]
}

// set makes t stand for value, and stores value if need be.
func (s *textStore) set(t *text, value string) {
	switch {
	case value == "":
		*t = 0
	case value == s.get(*t): // It is set already.
	case s.recent[value] != 0:
		*t = s.recent[value]
	default:
		*t = s.add(value)
	}
}

// add appends a string to the last block, or to a new one. A string that is longer than a block gets its own.
func (s *textStore) add(value string) text {
	prefix := binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen32), uint64(len(value)))
	size := len(prefix) + len(value)
	if len(s.blocks) == 0 || s.blocks[len(s.blocks)-1].Len()+size > textBlockBytes {
		block := &strings.Builder{}
		block.Grow(max(size, textBlockBytes))
		s.blocks = append(s.blocks, block)
		s.bytes += block.Cap()
	}
	last := len(s.blocks) - 1
	t := text(last*textBlockBytes + s.blocks[last].Len() + 1)
	s.blocks[last].Write(prefix)
	s.blocks[last].WriteString(value)
	if s.recent == nil || len(s.recent) == maxRecentTexts {
		s.recent = map[string]text{}
	}
	s.recent[s.get(t)] = t
	return t
}
