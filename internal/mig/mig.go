// Package mig tells a slice of a Multi-Instance GPU (MIG) from a whole GPU, by the name of its type.
package mig

import (
	"regexp"
	"strconv"
	"strings"
)

// The patterns are for names in lower case.
var (
	// sliceWord matches the word "mig" or "slice", as in "h100.mig.20gb". noSliceWord matches its denial, as in "a100_nomig".
	sliceWord   = regexp.MustCompile(`(^|[^a-z])((mig|slice)s?([^a-z]|$)|mig[abh]\d)`)
	noSliceWord = regexp.MustCompile(`(^|[^a-z])non?[._-]?mig`)
	// sliceProfile matches NVIDIA's name for a slice, which gives its sevenths of the GPU and its memory: "1g.10gb".
	// The "g" of a count of GPUs, as in "v100_32g_8gpu", is no unit of memory.
	sliceProfile = regexp.MustCompile(`[1-7]g[._-]?\d+g([^p]|$)|(^|[^a-z0-9])\d+g[._]\d+gb|^[1-7]g([._-]?\d+)?$`)
	// modelAndSize captures a model that can be sliced, and the memory in GB after it: "a100" and "20" of "a100_20gb".
	modelAndSize = regexp.MustCompile(`(a30|[ah][18]00|[hb]200)[._-](?:.*[._-])?(\d+)g(?:i?b)?(?:[^a-z]|$)`)
	// modelAndBareSize is the same for a name that ends in the size of one of NVIDIA's profiles, with no unit: "h100-47".
	// Only those sizes are listed, since another number may be the count of a node's GPUs, as in "a100_4".
	modelAndBareSize = regexp.MustCompile(`(a30|[ah][18]00|[hb]200)[._-](10|12|18|20|23|24|35|40|45|47|71|90)$`)
)

// leastWholeGB has the memory of the smallest whole GPU of each model in modelAndSize.
var leastWholeGB = map[string]int{"a30": 24, "a100": 40, "a800": 40, "h100": 64, "h800": 80, "h200": 96, "b200": 180}

// IsSlice reports whether a GPU type is a slice. Each site chooses these names, as in Slurm's
// gres.conf. A name counts if it has the word "mig" or "slice", or a profile as in "a100_3g.20gb", or a size that is
// too small for the whole model, as in "a100_10gb", "a100_3g" and "h100-47".
func IsSlice(name string) bool {
	// Skip the patterns for plain names such as "a100". No pattern can match without one of these characters.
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
