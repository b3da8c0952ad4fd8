package slurm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/translate"
	"dayahead/internal/excerpt"
	"dayahead/model"
)

// Check looks at access, version, PrivateData, GPUs, topology, accounting, and which levers would work. It only reads.
func (r *Reader) Check(ctx context.Context) []model.Checkup {
	got, err := r.read(ctx, time.Now().Add(-checkLookBack))
	if err != nil {
		return []model.Checkup{{
			Name:    "access",
			Verdict: model.HealthFailed,
			Detail:  err.Error(),
			Remedy:  r.accessRemedy(err),
		}}
	}
	nodes := 0
	for _, pool := range got.state.Sites[0].Pools {
		nodes += pool.Size()
	}
	checks := []model.Checkup{
		{
			Name:    "access",
			Verdict: model.HealthOK,
			Detail:  fmt.Sprintf("read %d nodes and %d jobs %s", len(got.input.Nodes), len(got.input.Jobs), r.channel()),
		},
		checkVersion(got),
		checkVisibility(got),
		checkGPUs(got, nodes),
		checkTopology(got),
		checkAccounting(got),
	}
	return append(checks, checkLevers(got.input.Policy)...)
}

// channel says how the cluster is read, for a message.
func (r *Reader) channel() string {
	if r.options.URL != "" {
		return "through slurmrestd"
	}
	return "through the command-line tools"
}

// accessRemedy says what to try after a read has failed.
func (r *Reader) accessRemedy(err error) string {
	switch {
	case errors.Is(err, ErrNotInstalled):
		return "run Dayahead on a login node, name the folder of Slurm's tools, or use slurmrestd"
	case r.options.URL != "":
		return `check the URL, and renew the token with "scontrol token username=USER lifespan=SECONDS"`
	}
	return `check that "scontrol ping" and "squeue --json" work for this user; the latter needs a Slurm built with json-c`
}

// checkVersion warns of a version of Slurm outside those that Dayahead knows, or of one that hides what it needs.
func checkVersion(got reading) model.Checkup {
	version := got.about.version
	const oldest, newest = "22.05", "26.05"
	c := model.Checkup{Name: "version", Verdict: model.HealthOK, Detail: "Slurm " + version}
	switch series := releaseNumber(version); {
	case series < releaseNumber(oldest):
		c.Verdict = model.HealthWarning
		c.Remedy = "upgrade to " + oldest + " or later; older output may be misread"
	case series > releaseNumber(newest):
		c.Verdict = model.HealthWarning
		c.Remedy = "this Dayahead knows Slurm up to " + newest + `; compare "dayahead snapshot" with squeue, or upgrade Dayahead`
	case got.input.ExclusiveHidden:
		c.Verdict = model.HealthWarning
		c.Detail += ", in a version of its JSON that does not show --exclusive"
		c.Remedy = "let slurmrestd serve v0.0.44 too, or read the cluster through Slurm's tools"
	}
	return c
}

// checkVisibility warns if Slurm's PrivateData setting may hide jobs from Dayahead's user. Here and below, got is the
// result of the read, with its raw input and the errors of its optional parts.
func checkVisibility(got reading) model.Checkup {
	const remedy = `make Dayahead's user an operator: "sacctmgr modify user NAME set adminlevel=operator"`
	c := model.Checkup{Name: "private data", Verdict: model.HealthOK, Detail: "the listed jobs explain every GPU in use"}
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
	// On these nodes, more GPUs are in use than the listed jobs hold.
	case len(got.unexplained) > 0:
		c.Verdict = model.HealthWarning
		c.Detail = unexplainedWarning(got.unexplained)
		c.Remedy = remedy
	// Jobs of two users in the queue would prove that Dayahead's user sees the jobs of others.
	case hidden != nil && len(users) < 2:
		c.Verdict = model.HealthWarning
		c.Remedy = "unless that is done, " + remedy
		c.Detail = "PrivateData hides " + strings.Join(hidden, ", ") + " from plain users, and the queue does not show whether this is one"
	}
	return c
}

// checkGPUs checks that Slurm knows the nodes' GPUs and their types. nodes counts the nodes in all pools.
func checkGPUs(got reading, nodes int) model.Checkup {
	const configure = `set GresTypes=gpu and each node's Gres=gpu:TYPE:COUNT in slurm.conf, and list the devices in gres.conf`
	pools := got.state.Sites[0].Pools
	c := model.Checkup{
		Name:    "gpus",
		Verdict: model.HealthOK,
		Detail:  fmt.Sprintf("%d GPU nodes in %d pools", nodes, len(pools)),
	}
	var withoutGRES []string
	for _, node := range got.input.Nodes {
		if !strings.Contains(node.GRES, "gpu") && slices.ContainsFunc(node.Features, translate.NamesGPU) {
			withoutGRES = append(withoutGRES, node.Name)
		}
	}
	switch {
	case nodes == 0:
		c.Verdict = model.HealthFailed
		c.Detail = "no node has whole GPUs in its GRES"
		c.Remedy = configure
	case withoutGRES != nil:
		c.Verdict = model.HealthWarning
		c.Remedy = configure
		c.Detail = "these nodes have a GPU's name as a feature, but no GPU in their GRES: " + excerpt.Of(strings.Join(withoutGRES, ","))
	case slices.ContainsFunc(pools, func(p model.Pool) bool { return p.GPUType == translate.Untyped }):
		c.Verdict = model.HealthWarning
		c.Remedy = "give them a type, as in Gres=gpu:h100:8, or a feature that names the model"
		c.Detail += "; some GPUs have no type, so they all count as one model"
	}
	return c
}

// checkAccounting warns if the ended jobs could not be read.
func checkAccounting(got reading) model.Checkup {
	if got.errAccounting != nil {
		return model.Checkup{
			Name:    "accounting",
			Verdict: model.HealthWarning,
			Detail:  got.errAccounting.Error(),
			Remedy:  "run slurmdbd, and let Dayahead's user read it; without it, jobs that end between cycles teach the forecasts nothing",
		}
	}
	return model.Checkup{Name: "accounting", Verdict: model.HealthOK, Detail: "ended jobs can be read"}
}
