// Package sbatch reads what a call of sbatch asks for, from its arguments, its environment and its script.
package sbatch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// ErrNothingToPlace is for a call that submits no job with GPUs.
var ErrNothingToPlace = errors.New("it asks for no GPUs")

// maxCount keeps the product of nodes, tasks and GPUs from overflowing.
const maxCount = 1_000_000

var errCount = fmt.Errorf("a count of nodes, tasks or GPUs is negative or above %d", maxCount)

// Job returns the job that sbatch would submit. Its Nodes are zero if Slurm chooses how many.
// script returns the content of a file, or for "" that of standard input. It is called at most once.
// An error says why the job is not one to choose a cluster for.
func Job(args []string, getenv func(string) string, script func(path string) (string, error)) (model.Observed, error) {
	given, all := options{}, options{}
	rest := append(given.read(args), "")
	if given.has("help") || given.has("usage") || given.has("version") {
		return model.Observed{}, ErrNothingToPlace
	}
	several := errors.New("it has several components")
	if rest[0] == ":" {
		return model.Observed{}, several
	}
	if !given.has("wrap") {
		text, err := script(rest[0])
		if err != nil {
			return model.Observed{}, err
		}
		if left := all.read(directives(text)); len(left) > 0 {
			return model.Observed{}, fmt.Errorf("its #SBATCH lines have the word %q", excerpt.Of(left[0]))
		}
	}
	for variable, name := range variables {
		if value := getenv(variable); value != "" {
			all[name] = value
		}
	}
	maps.Copy(all, given)
	return all.job()
}

func (o options) job() (model.Observed, error) {
	job := model.Observed{Name: o["job-name"], Account: o["account"], QOS: o["qos"]}
	job.Tags, job.TagFaults = notation.Tags(o["comment"])
	if o["partition"] != "" {
		job.Queues = strings.Split(o["partition"], ",")
	}
	if err := o.setGang(&job); err != nil {
		return job, err
	}
	for _, name := range []string{"clusters", "dependency", "nodefile", "nodelist", "reservation"} {
		if o.has(name) {
			return job, fmt.Errorf("--%s ties it to one cluster", name)
		}
	}
	var err error
	job.Limit, err = limitOf(o["time"])
	return job, err
}

func (o options) setGang(job *model.Observed) error {
	least, _, _ := strings.Cut(o["nodes"], "-")
	job.Nodes, _ = strconv.Atoi(least) // sbatch judges what is no number.
	tasks, _ := strconv.Atoi(o["ntasks"])
	tasksEach, _ := strconv.Atoi(o["ntasks-per-node"])
	if min(job.Nodes, tasks, tasksEach) < 0 || max(job.Nodes, tasks, tasksEach) > maxCount {
		return errCount
	}
	if job.Nodes == 0 && tasksEach > 0 {
		job.Nodes = max(1, (tasks+tasksEach-1)/tasksEach)
	}
	nodes := max(1, job.Nodes)
	for _, way := range []struct {
		option, prefix string
		times          int
	}{
		{"gpus", "gpu:", 1}, {"gpus-per-node", "gpu:", nodes}, {"gres", "", nodes},
		{"gpus-per-task", "gpu:", cmp.Or(tasks, nodes*max(1, tasksEach))},
	} {
		if o[way.option] == "" {
			continue
		}
		resources, err := notation.ParseResources(way.prefix + strings.ReplaceAll(o[way.option], ",", ","+way.prefix))
		if err != nil {
			return fmt.Errorf("--%s: %w", way.option, err)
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
		if job.GPUs = way.times * each; job.GPUs > 0 {
			if way.option == "gres" || way.option == "gpus-per-node" {
				job.Nodes = nodes
			}
			return nil
		}
	}
	if o.has("gpus-per-socket") {
		return errors.New("--gpus-per-socket means something else on each kind of node")
	}
	return ErrNothingToPlace
}

var timeLimit = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,6})(?::(\d{1,6}))?(?::(\d{1,6}))?$`)

// limitOf returns zero for no limit. The first number counts hours after days or before two more, and else minutes.
func limitOf(text string) (time.Duration, error) {
	if text == "" || text == "-1" || strings.EqualFold(text, "unlimited") || strings.EqualFold(text, "infinite") {
		return 0, nil
	}
	parts := timeLimit.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("--time %q is not a time limit", excerpt.Of(text))
	}
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	if parts[1] == "" && parts[4] == "" {
		units = []time.Duration{0, time.Minute, time.Second, 0}
	}
	var limit time.Duration
	for i, unit := range units {
		n, _ := strconv.Atoi(parts[i+1])
		limit += time.Duration(n) * unit
	}
	return limit, nil
}
