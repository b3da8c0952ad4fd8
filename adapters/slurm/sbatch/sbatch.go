// Package sbatch reads what a call of sbatch asks for, from its arguments, its environment and its script, so that
// "dayahead submit" can choose a cluster for the job. Start at [Job].
package sbatch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/cmdline"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// environmentOptions gives the option that each environment variable sets.
var environmentOptions = map[string]string{
	"SBATCH_ACCOUNT":       "account",
	"SBATCH_CLUSTERS":      "clusters",
	"SLURM_CLUSTERS":       "clusters",
	"SBATCH_GPUS":          "gpus",
	"SBATCH_GPUS_PER_NODE": "gpus-per-node",
	"SBATCH_GPUS_PER_TASK": "gpus-per-task",
	"SBATCH_GRES":          "gres",
	"SBATCH_JOB_NAME":      "job-name",
	"SBATCH_PARTITION":     "partition",
	"SBATCH_QOS":           "qos",
	"SBATCH_RESERVATION":   "reservation",
	"SBATCH_TIMELIMIT":     "time",
}

// ErrNothingToPlace is returned for a call that submits no job with GPUs.
var ErrNothingToPlace = errors.New("it asks for no GPUs")

var errCount = fmt.Errorf("a count of nodes, tasks or GPUs is negative or above %d", maxCount)

// Job returns the job that sbatch would submit. As in sbatch, the arguments override the environment, and that
// overrides the script's #SBATCH lines. The job's Nodes are zero if Slurm chooses how many.
//
// script returns the content of a file, or for "" that of standard input. It is called at most once. An error from
// Job says why Dayahead cannot choose a cluster for the job.
func Job(args []string, getenv func(string) string, script func(path string) (string, error)) (model.Observed, error) {
	fromArgs := cmdline.Options{}
	all := cmdline.Options{}
	// The first word after the options is the script's path, or "" for standard input.
	rest := append(fromArgs.Read(args), "")
	if fromArgs.Has("help") || fromArgs.Has("usage") || fromArgs.Has("version") {
		return model.Observed{}, ErrNothingToPlace
	}
	if rest[0] == ":" { // A colon separates the components of a heterogeneous job.
		return model.Observed{}, errors.New("it has several components")
	}
	if !fromArgs.Has("wrap") {
		text, err := script(rest[0])
		if err != nil {
			return model.Observed{}, err
		}
		if left := all.Read(directives(text)); len(left) > 0 {
			return model.Observed{}, fmt.Errorf("its #SBATCH lines have the word %q", excerpt.Of(left[0]))
		}
	}
	for variable, name := range environmentOptions {
		if value := getenv(variable); value != "" {
			all[name] = value
		}
	}
	maps.Copy(all, fromArgs)
	return jobOf(all)
}

// jobOf returns the job that the options describe. An option that ties the job to one cluster is an error.
func jobOf(o cmdline.Options) (model.Observed, error) {
	job := model.Observed{Name: o["job-name"], Account: o["account"], QOS: o["qos"]}
	job.Tags, job.TagFaults = notation.Tags(o["comment"])
	if o["partition"] != "" {
		job.Queues = strings.Split(o["partition"], ",")
	}
	if err := setSize(&job, o); err != nil {
		return job, err
	}
	for _, name := range []string{"clusters", "dependency", "nodefile", "nodelist", "reservation"} {
		if o.Has(name) {
			return job, fmt.Errorf("--%s ties it to one cluster", name)
		}
	}
	var err error
	job.Limit, err = limitOf(o["time"])
	return job, err
}

// setSize sets the job's GPUs, their type, and its nodes. The first option that asks for GPUs counts: --gpus,
// --gpus-per-node, --gres, then --gpus-per-task.
func setSize(job *model.Observed, o cmdline.Options) error {
	least, _, _ := strings.Cut(o["nodes"], "-")
	job.Nodes, _ = strconv.Atoi(least) // sbatch itself refuses what is no number.
	tasks, _ := strconv.Atoi(o["ntasks"])
	tasksPerNode, _ := strconv.Atoi(o["ntasks-per-node"])
	if min(job.Nodes, tasks, tasksPerNode) < 0 || max(job.Nodes, tasks, tasksPerNode) > maxCount {
		return errCount
	}
	if job.Nodes == 0 && tasksPerNode > 0 {
		job.Nodes = max(1, (tasks+tasksPerNode-1)/tasksPerNode)
	}
	nodes := max(1, job.Nodes)
	for _, source := range []struct {
		// prefix turns each entry of the option's value into an entry of a GRES list.
		option, prefix string
		// times is what the option's count is multiplied by.
		times int
	}{
		{"gpus", "gpu:", 1},
		{"gpus-per-node", "gpu:", nodes},
		{"gres", "", nodes},
		{"gpus-per-task", "gpu:", cmp.Or(tasks, nodes*max(1, tasksPerNode))},
	} {
		if o[source.option] == "" {
			continue
		}
		resources, err := notation.ParseResources(source.prefix + strings.ReplaceAll(o[source.option], ",", ","+source.prefix))
		if err != nil {
			return fmt.Errorf("--%s: %w", source.option, err)
		}
		for _, r := range resources {
			if r.IsGPU() && r.Type != "" {
				job.GPUTypes = []string{r.Type}
			}
		}
		each := resources.Sum(notation.Resource.IsGPU)
		if each > maxCount {
			return errCount
		}
		job.GPUs = source.times * each
		if job.GPUs > 0 {
			// A count for each node fixes the number of nodes, which is 1 unless another was asked for.
			if source.option == "gres" || source.option == "gpus-per-node" {
				job.Nodes = nodes
			}
			return nil
		}
	}
	if o.Has("gpus-per-socket") {
		return errors.New("--gpus-per-socket means something else on each kind of node")
	}
	return ErrNothingToPlace
}
