package notation

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"dayahead/internal/excerpt"
	"dayahead/internal/hostlist"
)

// Tasks are the waiting tasks of an array.
type Tasks struct {
	// First are the lowest indices, and More says how many follow them.
	First []int
	More  int
	// Cut says that Slurm shortened the list, so that there are more than More.
	Cut bool
	// Throttle is how many tasks may run at once. Zero means any number.
	Throttle int
}

// ParseTasks reads "1-9:2,12%4", or the hexadecimal mask of accounting, and lists at most so many tasks.
func ParseTasks(text string, most int) (Tasks, error) {
	var tasks Tasks
	bad := fmt.Errorf("array tasks %q are not a list of indices", excerpt.Of(text))
	list, throttle, throttled := strings.Cut(strings.Trim(text, "[]"), "%")
	if throttled {
		n, err := strconv.ParseUint(throttle, 10, 31)
		if err != nil {
			return Tasks{}, bad
		}
		tasks.Throttle = int(n)
	}
	if digits, isMask := strings.CutPrefix(list, "0x"); isMask {
		mask, ok := new(big.Int).SetString(digits, 16)
		if !ok || mask.Sign() <= 0 {
			return Tasks{}, bad
		}
		for i := range mask.BitLen() {
			if mask.Bit(i) == 1 {
				tasks.add(i, i, 1, most)
			}
		}
		return tasks, nil
	}
	if list, tasks.Cut = strings.CutSuffix(list, "..."); tasks.Cut {
		list = list[:max(0, strings.LastIndexByte(list, ','))] // the last entry may have lost digits
	}
	highest := -1
	for part := range strings.SplitSeq(list, ",") {
		bounds, stride, stepped := strings.Cut(part, ":")
		if !stepped {
			stride = "1"
		}
		indices, err := hostlist.ParseRange(bounds)
		step, errStep := strconv.ParseUint(stride, 10, 31)
		if err != nil || errStep != nil || step == 0 || indices.First <= highest {
			return Tasks{}, bad
		}
		tasks.add(indices.First, indices.Last, int(step), most)
		highest = indices.Last
	}
	return tasks, nil
}

func (t *Tasks) add(first, last, step, most int) {
	for ; first <= last && len(t.First) < most; first += step {
		t.First = append(t.First, first)
	}
	if first <= last {
		t.More += (last-first)/step + 1
	}
}
