package forecast

import (
	"cmp"
	"math/bits"
	"strings"
	"unicode"
)

// trait is a set of things that the jobs of a group have in common, one in each bit.
type trait uint8

const (
	sameUser trait = 1 << iota
	sameName
	sameSize
	sameLimit
)

// group is the life table of similar jobs: their work is cut into bins, and the table counts where they end.
// It is saved with gob, so its fields must keep their names.
type group struct {
	// Reached counts, for each bin, the jobs that ended in the bin or got through it. EndedIn counts those that ended in it.
	// Older jobs count for less. EndedIn over Reached is the bin's hazard: the chance that a job which gets there ends there.
	Reached, EndedIn [bins]float32
	// Jobs counts all the jobs that the group has seen, and Ended those that it saw end.
	Jobs, Ended uint64
	// Used is the value of the counter Model.updates at the group's last change. The lowest are dropped first.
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

// keysOf returns the key of a job's group at each of the levels, which are sets of traits from the broadest to the
// narrowest. A key is zero where the group would repeat a broader one. For a job without a name, for instance, the group
// of user and name is that of the user.
// Jobs with and without a limit share no group, since their bins differ.
func keysOf(j *Job) (keys [len(levels)]key) {
	owner := cmp.Or(j.User, j.Team)
	// These are in the order of the traits. Sizes go by powers of two.
	values := [...]key{emptyKey.withText(owner), stem(j.Name), key(bits.Len(uint(max(1, j.GPUs) - 1))), key(j.Limit)}
	// has is the traits that are known of this job.
	has := sameSize
	root := emptyKey
	if owner != "" {
		has |= sameUser
	}
	if values[1] != emptyKey { // The name has a stem.
		has |= sameName
	}
	if j.Limit > 0 {
		has |= sameLimit
		root = root.with(1) // This keeps the keys apart from those of jobs without a limit.
	}
	var used uint16 // has a bit for each set of traits that a broader level has had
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
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	k := emptyKey
	for word := range strings.FieldsFuncSeq(name, isSeparator) {
		beforeWord := k
		onlyHex := true
		hasDigit := false
		for _, r := range word {
			if unicode.IsDigit(r) {
				hasDigit = true
				continue
			}
			r = unicode.ToLower(r)
			k = k.with(uint64(r))
			onlyHex = onlyHex && r <= 'f'
		}
		if onlyHex && hasDigit {
			k = beforeWord
		}
	}
	return k
}
