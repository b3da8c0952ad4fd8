package notation

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dayahead/internal/excerpt"
	"dayahead/internal/hostlist"
	"dayahead/internal/mig"
)

// Resource is one entry of a list of Slurm's generic resources (GRES), such as "gpu:h100:8", or of its trackable
// resources (TRES), such as "cpu=8".
type Resource struct {
	// Name is "gpu", "shard", "cpu" and so on. Type is empty for an untyped entry.
	Name, Type string
	// Count is in megabytes for "mem".
	Count int64
	// Detail is what stood in parentheses, such as "IDX:0-3".
	Detail string
	// NoConsume marks a GRES other than GPUs that a job asks for but does not use up.
	NoConsume bool
}

// Resources is a GRES or TRES list.
type Resources []Resource

// quantity matches a count with an optional unit, such as "8", "1.5T" or "40GB".
var quantity = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?)(?:([kmgtp])(i?b)?)?$`)

// IsGPU reports whether the entry counts whole GPUs.
func (r Resource) IsGPU() bool { return r.Name == "gpu" && !r.IsSlice() }

// IsSlice reports whether the entry counts MIG slices, which Slurm also calls "gpu".
func (r Resource) IsSlice() bool { return r.Name == "gpu" && mig.IsSlice(r.Type) }

// IsShare reports whether the entry counts shards or MPS shares, which are parts of whole GPUs.
func (r Resource) IsShare() bool { return r.Name == "shard" || r.Name == "mps" }

// ParseResources reads the GPUs, their shares, and the CPUs, memory and nodes of a list, in every spelling:
// "gpu:h100:8(S:0-1)", "gres:gpu:8", "gres/gpu:h100=8", "mem=1.5T". It skips all other entries, so they cannot be an error.
func ParseResources(list string) (Resources, error) {
	return parseEntries(list, countLimit, func(name string) bool { return slices.Contains(mainResources, name) })
}

// mainResources are the names that ParseResources reads.
var mainResources = []string{"gpu", "shard", "mps", "cpu", "mem", "node"}

// parseEntries reads the entries of a list whose names are wanted. Each count must be below limit.
func parseEntries(list string, limit float64, wanted func(name string) bool) (Resources, error) {
	var all Resources
	for _, entry := range hostlist.SplitOutsideBrackets(list, ",;") {
		entry, detail, opened := strings.Cut(strings.TrimSpace(strings.ReplaceAll(entry, "(null)", "")), "(")
		if opened && !strings.HasSuffix(detail, ")") {
			return nil, fmt.Errorf("resources %q: a parenthesis is not closed", excerpt.Of(list))
		}
		entry = strings.TrimPrefix(strings.TrimPrefix(entry, "gres/"), "gres:")
		head, count, counted := strings.Cut(entry, "=")
		words := strings.Split(head, ":")
		r := Resource{Name: strings.ToLower(words[0]), Count: 1, Detail: strings.TrimSuffix(detail, ")")}
		if !wanted(r.Name) {
			continue
		}
		words = words[1:]
		if i := slices.Index(words, "no_consume"); i >= 0 { // That is a flag of Slurm's, and no type.
			r.NoConsume = r.Name != "gpu"
			words = slices.Delete(words, i, i+1)
		}
		// A job's GRES without device files has its count in the parentheses: "scratch(CNT:400)".
		if inDetail, ok := strings.CutPrefix(r.Detail, "CNT:"); ok && !counted {
			count = inDetail
			counted = true
		}
		// Otherwise, without "=", the count is the last word after the name, if that is the second such word or looks
		// like a count: "gpu:a100:2" and "gpu:2" have a count, but "gpu:a100" has none.
		if last := len(words) - 1; !counted && last >= 0 && (last > 0 || looksLikeCount(r.Name, words[last])) {
			count = words[last]
			counted = true
			words = words[:last]
		}
		if len(words) > 0 {
			r.Type = words[0]
		}
		if counted {
			var ok bool
			if r.Count, ok = parseQuantity(count, r.Name == "mem", limit); !ok {
				return nil, fmt.Errorf("resources %q: %q is not a count", excerpt.Of(list), excerpt.Of(count))
			}
		}
		all = append(all, r)
	}
	return all, nil
}

// looksLikeCount reports whether the one word after a resource's name is its count, and not its type. "tmp:40gb" has a
// count, but in "gpu:40gb" a site has named a type of GPU after its memory.
func looksLikeCount(name, word string) bool {
	match := quantity.FindStringSubmatch(word)
	return match != nil && (name != "gpu" || match[3] == "")
}

// parseQuantity reads a count as Slurm does: "2K" and "2KiB" are 2048, and "2KB" is 2000.
// With megabytes set, the result is in megabytes, and so
// is a count without a unit: "1G" and "1024" both give 1024.
func parseQuantity(text string, megabytes bool, limit float64) (int64, bool) {
	match := quantity.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	n, err := strconv.ParseFloat(match[1], 64)
	if unit := strings.ToLower(match[2]); unit != "" {
		base := 1024.0
		if strings.EqualFold(match[3], "b") && !megabytes {
			base = 1000
		}
		n *= math.Pow(base, float64(1+strings.Index("kmgtp", unit)))
		if megabytes {
			n /= 1 << 20
		}
	}
	return int64(n), err == nil && n < limit
}

// Sum adds up the counts of the entries for which accept returns true.
func (rs Resources) Sum(accept func(Resource) bool) int {
	sum := 0
	for _, r := range rs {
		if accept(r) {
			sum += int(r.Count)
		}
	}
	return sum
}

// Named adds up the counts of the entries with one name, of whatever type.
func (rs Resources) Named(name string) int {
	return rs.Sum(func(r Resource) bool { return r.Name == name })
}

// Distinct undoes a TRES list's double counting, in which the untyped GPU entry includes the typed ones:
// "gres/gpu=6,gres/gpu:a100=4" becomes 2 untyped GPUs and 4 of type a100. Entries with a count of 0 are dropped.
func (rs Resources) Distinct() Resources {
	typed := int64(rs.Sum(func(r Resource) bool { return r.Name == "gpu" && r.Type != "" }))
	var distinct Resources
	for _, r := range rs {
		if r.Name == "gpu" && r.Type == "" {
			r.Count -= typed
		}
		if r.Count > 0 {
			distinct = append(distinct, r)
		}
	}
	return distinct
}

// GPUsTouched returns how many GPUs a shard or MPS entry uses. Its detail has used/total for each GPU, so "2/8,0/8"
// gives 1. "N/A" and "IDX:N/A" also have a slash, and count as none.
func (r Resource) GPUsTouched() int {
	touched := 0
	for part := range strings.SplitSeq(r.Detail, ",") {
		if used, _, ok := strings.Cut(part, "/"); ok && used != "0" && used != "N" && used != "IDX:N" {
			touched++
		}
	}
	return touched
}
