package history

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// resources is what a job had or asked for, over all its nodes.
type resources struct {
	gpus, nodes int
	// slices counts MIG slices, which are not GPUs.
	slices int
}

func firstWithGPUs(lists ...resources) (found resources) {
	for _, r := range lists {
		if r.gpus > 0 || r.slices > 0 {
			return r
		}
		found.nodes = cmp.Or(found.nodes, r.nodes)
	}
	return found
}

var migProfile = regexp.MustCompile(`\dg\.\d+gb`)

// tresSum adds up trackable resources. Slurm may list a GPU twice, as gres/gpu and as gres/gpu:a100.
type tresSum struct{ untyped, typed, slices, nodes int }

func (s *tresSum) add(name string, count int) {
	kind, gpuType, typed := strings.Cut(name, ":")
	switch {
	case kind == "node":
		s.nodes = count
	case kind != "gres/gpu":
	case migProfile.MatchString(gpuType):
		s.slices += count
	case typed:
		s.typed += count
	default:
		s.untyped += count
	}
}

func (s tresSum) resources() resources {
	return resources{gpus: min(maxGPUs, max(s.typed, s.untyped-s.slices)), nodes: s.nodes, slices: s.slices}
}

// parseTRES reads "cpu=8,gres/gpu:a100=2,gres/gpu=2,node=1".
func parseTRES(text string) (resources, error) {
	var sum tresSum
	for item := range strings.SplitSeq(text, ",") {
		name, value, ok := strings.Cut(strings.TrimSpace(item), "=")
		if !ok {
			return resources{}, fmt.Errorf("%q is not a list such as cpu=8,gres/gpu=2; was it cut short?", text)
		}
		if name == "node" || name == "gres/gpu" || strings.HasPrefix(name, "gres/gpu:") {
			count, err := nodeCount(value)
			if err != nil {
				return resources{}, fmt.Errorf("%q has no count for %s; was it cut short?", text, name)
			}
			sum.add(name, count)
		}
	}
	return sum.resources(), nil
}

var (
	gresGPU    = regexp.MustCompile(`^(?:gres[/:])?gpu(?::([^:=]+))??(?:[:=](\d+))?$`)
	gresDetail = regexp.MustCompile(`\([^)]*\)`)
)

// parseGRES reads "gpu:a100:2,mps:100", as in --gres and in AllocGRES before Slurm 20.11.
func parseGRES(text string) (resources, error) {
	var sum tresSum
	for item := range strings.SplitSeq(gresDetail.ReplaceAllString(text, ""), ",") {
		if m := gresGPU.FindStringSubmatch(item); m != nil {
			count, err := numbers{}.count(cmp.Or(m[2], "1"))
			if err != nil {
				return resources{}, err
			}
			sum.add(strings.TrimSuffix("gres/gpu:"+m[1], ":"), count)
		}
	}
	return sum.resources(), nil
}

var gpuOption = regexp.MustCompile(`\s(--gpus-per-node|--gpus|--gres)[= ](\S+)|\s(-G) ?(\S+)`)

// gpusOnCommandLine returns the GPUs that the options of sbatch or srun ask for, or 0.
func gpusOnCommandLine(line string, nodes int) int {
	m := gpuOption.FindStringSubmatch(line)
	if m == nil {
		return 0
	}
	option, value := m[1]+m[3], m[2]+m[4]
	if option != "--gres" {
		value = "gpu:" + strings.ReplaceAll(value, ",", ",gpu:")
	}
	asked, _ := parseGRES(value) // What is not a count asks for nothing.
	if option == "--gres" || option == "--gpus-per-node" {
		return min(maxGPUs, asked.gpus*max(1, nodes))
	}
	return asked.gpus
}
