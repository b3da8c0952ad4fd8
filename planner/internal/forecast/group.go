package forecast

import (
	"cmp"
	"math/bits"
	"strings"
	"unicode"
)

const (
	// assumptionWeight is how many jobs the assumption counts for that is made without history.
	assumptionWeight = 1
	// broaderWeight is how many of a group's own jobs the broader groups count for.
	broaderWeight = 3
)

// trait is something that the jobs of a group have in common.
type trait uint8

const (
	sameUser trait = 1 << iota
	sameName
	sameSize
	sameLimit
)

// levels are the kinds of group, from the broadest to the narrowest.
var levels = [...]struct {
	traits trait
	// memory is about how many of the latest jobs a bin remembers.
	memory float32
}{
	{0, 500},
	{sameLimit, 150},
	{sameLimit | sameSize, 50},
	{sameUser, 50},
	{sameUser | sameName, 30},
	{sameUser | sameName | sameLimit, 30},
	{sameUser | sameName | sameLimit | sameSize, 25},
}

// group is the life table of like jobs. Its fields are saved as they lie.
type group struct {
	// Reached counts the jobs that ended in a bin or got through it, and EndedIn the former. Older ones count for less.
	Reached, EndedIn [bins]float32
	// Jobs counts all that it has seen, and Ended those that it saw end.
	Jobs, Ended uint64
	// Used is Model.lessons at its last change.
	Used uint64
	// Longest is the highest bin in which a job ended.
	Longest uint8
}

// key is a hash that stands for a group or a job. It is the same in every process.
type key uint64

// emptyKey and with are 64-bit FNV-1a, a word at a time and with the high bits folded in.
const emptyKey key = 14695981039346656037

func (k key) with(word uint64) key {
	k = (k ^ key(word)) * 1099511628211
	return k ^ k>>32
}

func (k key) withText(text string) key {
	for i := range len(text) {
		k = k.with(uint64(text[i]))
	}
	return k
}

// keysOf returns a job's group at each level, or zero at one that would add nothing to a broader one.
// Jobs with and without a limit share no group, since their axes differ.
func keysOf(j *Job) (keys [len(levels)]key) {
	owner := cmp.Or(j.User, j.Team)
	// These are in the order of the traits. Sizes go by powers of two.
	values := [...]key{emptyKey.withText(owner), stem(j.Name), key(bits.Len(uint(max(1, j.GPUs) - 1))), key(j.Limit)}
	has, root := sameSize, emptyKey
	if owner != "" {
		has |= sameUser
	}
	if values[1] != emptyKey {
		has |= sameName
	}
	if j.Limit > 0 {
		has, root = has|sameLimit, root.with(1)
	}
	var used uint16
	for i, level := range levels {
		traits := level.traits & has
		if used&(1<<traits) != 0 {
			continue
		}
		used |= 1 << traits
		keys[i] = root.with(uint64(traits) << 8)
		for bit, value := range values {
			if traits&(1<<bit) != 0 {
				keys[i] = keys[i].with(uint64(value))
			}
		}
	}
	return keys
}

// stem hashes what stays the same in the names of a series of jobs: the letters, in lower case,
// of the words that are not hexadecimal numbers. So "Train_17" and "train-3fa9c2" have one stem.
func stem(name string) key {
	k := emptyKey
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		before, hex, digits := k, true, false
		for _, r := range word {
			if unicode.IsDigit(r) {
				digits = true
				continue
			}
			r = unicode.ToLower(r)
			k, hex = k.with(uint64(r)), hex && r <= 'f'
		}
		if hex && digits {
			k = before
		}
	}
	return k
}
