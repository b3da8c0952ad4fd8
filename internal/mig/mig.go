// Package mig tells a slice of a Multi-Instance GPU (MIG) from a whole GPU, by the name of its type.
package mig

import (
	"regexp"
	"strconv"
	"strings"
)

// The patterns are for names in lower case.
var (
	// sliceWord matches a name that says what it is, such as "h100.mig.20gb". noSliceWord matches "a100_nomig".
	sliceWord   = regexp.MustCompile(`(^|[^a-z])((mig|slice)s?([^a-z]|$)|mig[abh]\d)`)
	noSliceWord = regexp.MustCompile(`(^|[^a-z])non?[._-]?mig`)
	// sliceProfile matches NVIDIA's name for a slice, which gives its sevenths of the GPU and its memory: "1g.10gb".
	sliceProfile = regexp.MustCompile(`[1-7]g[._-]?\d+g|(^|[^a-z0-9])\d+g[._]\d+gb|^[1-7]g([._-]?\d+)?$`)
	// modelAndSize captures a model that can be sliced, and a size behind it: "a100" and "20" of "a100_20gb".
	modelAndSize = regexp.MustCompile(`(a30|[ah][18]00|[hb]200)[._-](?:.*[._-])?(\d+)g(?:i?b)?(?:[^a-z]|$)`)
	// modelAndBareSize is the same for a name that ends in the size of one of NVIDIA's profiles, with no unit: "h100-47".
	// Other numbers may count a node's GPUs.
	modelAndBareSize = regexp.MustCompile(`(a30|[ah][18]00|[hb]200)[._-](10|12|18|20|23|24|35|40|45|47|71|90)$`)
)

// leastWholeGB has the memory of the smallest whole GPU of each model in modelAndSize.
var leastWholeGB = map[string]int{"a30": 24, "a100": 40, "a800": 40, "h100": 64, "h800": 80, "h200": 96, "b200": 180}

// IsSlice reports whether a GPU type is a slice. Each site chooses these names, as in Slurm's
// gres.conf. A name counts if it has the word "mig" or "slice", or a profile as in "a100_3g.20gb", or a size that is
// too small for the whole model, as in "a100_10gb", "a100_3g" and "h100-47".
func IsSlice(name string) bool {
	// Every such name has one of these characters, and most others do not.
	if !strings.ContainsAny(name, "gGsS._-") {
		return false
	}
	name = strings.ToLower(name)
	if sliceProfile.MatchString(name) || sliceWord.MatchString(name) && !noSliceWord.MatchString(name) {
		return true
	}
	m := modelAndSize.FindStringSubmatch(name)
	if m == nil {
		m = modelAndBareSize.FindStringSubmatch(name)
	}
	if m == nil {
		return false
	}
	size, _ := strconv.Atoi(m[2])
	return size < leastWholeGB[m[1]]
}
