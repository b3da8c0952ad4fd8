package slurm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// Verdict is the outcome of a check.
type Verdict string

// The verdicts.
const (
	Passed Verdict = "ok"
	// Warned means that the cluster can be planned, but less well.
	Warned Verdict = "warning"
	// Failed means that it cannot be planned.
	Failed Verdict = "failed"
)

// Check is one finding about a cluster.
type Check struct {
	// Name is the subject, such as "version" or "topology".
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Remedy is the way out, unless the check passed.
	Remedy string `json:"remedy,omitzero"`
}

// Check looks at access, version, PrivateData, GPUs, topology and accounting. It only reads.
func (r *Reader) Check(ctx context.Context) []Check {
	got, err := r.read(ctx, time.Now().Add(-time.Hour))
	if err != nil {
		return []Check{{"access", Failed, err.Error(), r.accessRemedy(err)}}
	}
	nodes := 0
	for _, pool := range got.state.Sites[0].Pools {
		for _, rack := range pool.Racks {
			nodes += len(rack.Nodes)
		}
	}
	return []Check{
		{"access", Passed, fmt.Sprintf("read %d nodes and %d jobs %s", len(got.input.Nodes), len(got.input.Jobs), r.channel()), ""},
		checkVersion(got.about.version), checkVisibility(got), checkGPUs(got, nodes), checkTopology(got), checkAccounting(got),
	}
}

func (r *Reader) channel() string {
	if r.options.URL != "" {
		return "through slurmrestd"
	}
	return "through the command-line tools"
}

func (r *Reader) accessRemedy(err error) string {
	switch {
	case errors.Is(err, ErrNotInstalled):
		return "run Dayahead on a login node, name the folder of Slurm's tools, or use slurmrestd"
	case r.options.URL != "":
		return `check the URL, and renew the token with "scontrol token username=USER lifespan=SECONDS"`
	}
	return `check that "scontrol ping" and "squeue --json" work for this user; the latter needs a Slurm built with json-c`
}

func checkVersion(version string) Check {
	const oldest, newest = "22.05", "25.11"
	c := Check{Name: "version", Verdict: Passed, Detail: "Slurm " + version}
	switch series := release(version); {
	case series < release(oldest):
		c.Verdict, c.Remedy = Warned, "upgrade to "+oldest+" or later; older output may be misread"
	case series > release(newest):
		c.Verdict, c.Remedy = Warned, "this Dayahead knows Slurm up to "+newest+`; compare "dayahead snapshot" with squeue, or upgrade Dayahead`
	}
	return c
}

func checkVisibility(got reading) Check {
	const remedy = `make Dayahead's user an operator: "sacctmgr modify user NAME set adminlevel=operator"`
	c := Check{Name: "private data", Verdict: Passed, Detail: "the listed jobs explain every GPU in use"}
	var hidden []string
	for _, kind := range []string{"jobs", "nodes", "partitions", "reservations"} {
		if strings.Contains(strings.ToLower(got.about.settings["PrivateData"]), kind) {
			hidden = append(hidden, kind)
		}
	}
	users := map[string]bool{}
	for _, job := range got.input.Jobs {
		users[job.User] = true
	}
	switch {
	case len(got.unexplained) > 0:
		c.Verdict, c.Detail, c.Remedy = Warned, unexplainedWarning(got.unexplained), remedy
	case hidden != nil && len(users) < 2:
		c.Verdict, c.Remedy = Warned, "unless that is done, "+remedy
		c.Detail = "PrivateData hides " + strings.Join(hidden, ", ") + " from plain users, and the queue does not show whether this is one"
	}
	return c
}

func checkGPUs(got reading, nodes int) Check {
	const configure = `set GresTypes=gpu and each node's Gres=gpu:TYPE:COUNT in slurm.conf, and list the devices in gres.conf`
	pools := got.state.Sites[0].Pools
	c := Check{Name: "gpus", Verdict: Passed, Detail: fmt.Sprintf("%d GPU nodes in %d pools", nodes, len(pools))}
	var bare []string
	for _, node := range got.input.Nodes {
		if !strings.Contains(node.GRES, "gpu") && slices.ContainsFunc(node.Features, translate.NamesGPU) {
			bare = append(bare, node.Name)
		}
	}
	switch {
	case nodes == 0:
		c.Verdict, c.Detail, c.Remedy = Failed, "no node has whole GPUs in its GRES", configure
	case bare != nil:
		c.Verdict, c.Remedy = Warned, configure
		c.Detail = "these nodes have a GPU's name as a feature, but no GPU in their GRES: " + notation.Clip(strings.Join(bare, ","))
	case slices.ContainsFunc(pools, func(p model.Pool) bool { return p.GPUType == translate.Untyped }):
		c.Verdict, c.Remedy = Warned, "give them a type, as in Gres=gpu:h100:8, or a feature that names the model"
		c.Detail += "; some GPUs have no type, so they all count as one model"
	}
	return c
}

func checkTopology(got reading) Check {
	racks := map[string]bool{}
	for _, rack := range got.input.Topology.Rack {
		racks[rack] = true
	}
	c := Check{Name: "topology", Verdict: Passed, Detail: fmt.Sprintf("%d leaf switches or blocks", len(racks))}
	switch {
	case len(racks) > 0:
	case got.errTopology != nil:
		c.Verdict, c.Detail = Warned, got.errTopology.Error()
		c.Remedy = `give Dayahead a topology file: a copy of topology.conf, or the output of "scontrol show topology"`
	default:
		c.Detail = "the cluster has none, so each pool is one rack"
	}
	return c
}

func checkAccounting(got reading) Check {
	if got.errAccounting != nil {
		return Check{"accounting", Warned, got.errAccounting.Error(),
			"run slurmdbd, and let Dayahead's user read it; without it, jobs that end between cycles teach the forecasts nothing"}
	}
	return Check{"accounting", Passed, "ended jobs can be read", ""}
}
