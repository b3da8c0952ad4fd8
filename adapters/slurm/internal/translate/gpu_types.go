package translate

import (
	"cmp"
	"regexp"
	"strings"
)

// Untyped is the type given to GPUs whose model Slurm does not tell.
const Untyped = "gpu"

// gpuFeature matches the features by which sites with untyped GRES tell GPU models apart.
var gpuFeature = regexp.MustCompile(`(?i)^(gpu[_:-]?|nvidia[_-]?|tesla[_-]?|amd[_-]?)*` +
	`([pvah]100|[ah]800|g?[hb][23]00|a[1-4]0g?|l4|l40s?|t4|mi[1-3]\d\d[ax]?|rtx\w+)([_-]\w+)?$`)

// NamesGPU reports whether a node's feature is the name of a GPU model.
func NamesGPU(feature string) bool { return gpuFeature.MatchString(feature) }

// gpuType returns the state's name for the type of a node's GPUs: the type in GRES, or else the longest feature that
// names a GPU model, or else [Untyped].
func (node *modelNode) gpuType() string {
	if node.gresType != "" {
		return node.gresType
	}
	best := ""
	for _, feature := range node.host.Features {
		if len(feature) > len(best) && NamesGPU(feature) {
			best = feature
		}
	}
	return cmp.Or(strings.ToLower(best), Untyped)
}
