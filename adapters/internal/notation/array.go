package notation

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"dayahead/internal/excerpt"
	"dayahead/internal/hostlist"
)

// Tasks are the waiting tasks of a job array.
type Tasks struct {
	// First are the lowest indices, and More counts the further ones that are not in First.
	First []int
	More  int
	// Cut says that Slurm shortened the list, so that the array has still more tasks than First and More count.
	Cut bool
	// Throttle is how many tasks may run at once. Zero means any number.
	Throttle int
}

// ParseTasks reads an array's indices, "1-9:2,12%4", or the hexadecimal mask that accounting has for them. It lists
// at most maxListed indices, and counts the others.
func ParseTasks(text string, maxListed int) (Tasks, error) {
	var tasks Tasks
	errMalformed := fmt.Errorf("array tasks %q are not a list of indices", excerpt.Of(text))
	list, throttle, throttled := strings.Cut(strings.Trim(text, "[]"), "%")
	if throttled {
		n, err := strconv.ParseUint(throttle, 10, 31)
		if err != nil {
			return Tasks{}, errMalformed
		}
		tasks.Throttle = int(n)
	}
	if digits, isMask := strings.CutPrefix(list, "0x"); isMask {
		mask, ok := new(big.Int).SetString(digits, 16)
		if !ok || mask.Sign() <= 0 {
			return Tasks{}, errMalformed
		}
		for i := range mask.BitLen() {
			if mask.Bit(i) == 1 {
				tasks.add(i, i, 1, maxListed) // The range from i to i is the one index.
			}
		}
		return tasks, nil
	}
	list, tasks.Cut = strings.CutSuffix(list, "...")
	if tasks.Cut {
		list = list[:max(0, strings.LastIndexByte(list, ','))] // the last entry may have lost digits
	}
	highest := -1 // The highest index so far. The ranges must rise.
	for part := range strings.SplitSeq(list, ",") {
		bounds, stride, stepped := strings.Cut(part, ":")
		if !stepped {
			stride = "1"
		}
		indices, err := hostlist.ParseRange(bounds)
		step, errStep := strconv.ParseUint(stride, 10, 31)
		if err != nil || errStep != nil || step == 0 || indices.First <= highest {
			return Tasks{}, errMalformed
		}
		tasks.add(indices.First, indices.Last, int(step), maxListed)
		highest = indices.Last
	}
	return tasks, nil
}

// add appends the indices from first to last in steps, until First has maxListed, and counts the others in More.
func (t *Tasks) add(first, last, step, maxListed int) {
	for ; first <= last && len(t.First) < maxListed; first += step {
		t.First = append(t.First, first)
	}
	if first <= last {
		t.More += (last-first)/step + 1
	}
}
