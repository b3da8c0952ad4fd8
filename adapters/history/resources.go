package history

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/internal/excerpt"
	"dayahead/model/input"
)

// resources is what a job had or asked for, over all its nodes.
type resources struct {
	gpus, nodes int
	// slices counts MIG slices, which are not GPUs.
	slices int
	// gpuType has the types of the GPUs, with commas between them. It is empty unless every GPU has a type.
	gpuType string
}

// resourcesOf counts the GPUs, MIG slices and nodes of a list in which nothing is counted twice. maxGPUs bounds the
// nodes as well as the GPUs.
func resourcesOf(list notation.Resources) resources {
	return resources{
		gpus:   min(maxGPUs, list.Sum(notation.Resource.IsGPU)),
		nodes:  min(maxGPUs, list.Named("node")),
		slices: list.Sum(notation.Resource.IsSlice),

		gpuType: gpuTypeOf(list),
	}
}

// gpuTypeOf returns resources.gpuType for a list in which nothing is counted twice.
func gpuTypeOf(list notation.Resources) string {
	var types []string
	for _, r := range list {
		if r.IsGPU() {
			types = append(types, input.ToUTF8(r.Type))
		}
	}
	if slices.Contains(types, "") {
		return ""
	}
	slices.Sort(types)
	return strings.Join(slices.Compact(types), ",")
}

// firstWithGPUs returns the first of its arguments that has GPUs or MIG slices. If none has, the result has only
// the first count of nodes that is not 0.
func firstWithGPUs(lists ...resources) (found resources) {
	for _, r := range lists {
		if r.gpus > 0 || r.slices > 0 {
			return r
		}
		found.nodes = cmp.Or(found.nodes, r.nodes)
	}
	return found
}

// parseTRES reads "cpu=8,gres/gpu:a100=2,gres/gpu=2,node=1".
func parseTRES(text string) (resources, error) {
	list, err := notation.ParseResources(text)
	// A whole list has an "=" in each entry, and so one more than it has commas.
	if err == nil && strings.Count(text, "=") <= strings.Count(text, ",") {
		err = fmt.Errorf("%q is not a list such as cpu=8,gres/gpu=2; was it cut short?", excerpt.Of(text))
	}
	// The untyped entry gres/gpu includes the typed ones, and Distinct removes that double count.
	return resourcesOf(list.Distinct()), err
}

// parseGRES reads "gpu:a100:2,mps:100", as in --gres and in AllocGRES before Slurm 20.11.
func parseGRES(text string) (resources, error) {
	list, err := notation.ParseResources(text)
	return resourcesOf(list), err
}

// gpuOption matches an option of sbatch or srun that asks for GPUs. Groups 1 and 2 are a long option and its value,
// and groups 3 and 4 are -G and its value.
var gpuOption = regexp.MustCompile(`\s(--gpus-per-node|--gpus|--gres)[= ](\S+)|\s(-G) ?(\S+)`)

// gpusOnCommandLine returns the GPUs in all that the options of sbatch or srun ask for, or 0. An option that counts
// per node is multiplied by nodes: --gres=gpu:8 on 2 nodes gives 16.
func gpusOnCommandLine(line string, nodes int) int {
	m := gpuOption.FindStringSubmatch(line)
	if m == nil {
		return 0
	}
	// Only one pair of groups has matched, and the other is empty.
	option := m[1] + m[3]
	value := m[2] + m[4]
	// Turn a value such as "a100:2" into a GRES list, "gpu:a100:2".
	if option != "--gres" {
		value = "gpu:" + strings.ReplaceAll(value, ",", ",gpu:")
	}
	asked, _ := parseGRES(value) // A value that cannot be read counts as no GPUs.
	if option == "--gres" || option == "--gpus-per-node" {
		return min(maxGPUs, asked.gpus*max(1, nodes))
	}
	return asked.gpus
}
