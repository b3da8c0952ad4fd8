package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/planner"
)

// Actions lists the kinds of action that a cluster is steered by. With neither list, it is all kinds, in the cluster's mode.
type Actions struct {
	// Autonomous kinds are taken without approval, unless the cluster is in advisor mode. Advisor kinds always need one.
	Autonomous []model.ActionKind `json:"autonomous"`
	Advisor    []model.ActionKind `json:"advisor"`
}

func (c *Cluster) validateSteering(faults *faultList, path string) {
	if c.Mode != "" {
		faults.addAt(path+".mode", c.Mode.Check())
	}
	listed := map[model.ActionKind]bool{}
	check := func(key string, kinds []model.ActionKind) {
		for _, kind := range kinds {
			if !slices.Contains(planner.Kinds(), kind) {
				faults.addAt(path+".actions."+key, fmt.Errorf("unknown action %q; known are %s", kind, joinKinds(planner.Kinds())))
			} else if listed[kind] {
				faults.addAt(path+".actions."+key, fmt.Errorf("%s is listed twice; give each action one mode", kind))
			}
			listed[kind] = true
		}
	}
	check("autonomous", c.Actions.Autonomous)
	check("advisor", c.Actions.Advisor)
}

func joinKinds(kinds []model.ActionKind) string {
	words := make([]string, len(kinds))
	for i, kind := range kinds {
		words[i] = string(kind)
	}
	return strings.Join(words, ", ")
}

// Override puts every cluster in one mode, as --mode does. Their lists of actions still hold.
func (c *Config) Override(mode planner.Mode) {
	c.Mode = mode
	for i := range c.Clusters {
		c.Clusters[i].Mode = ""
	}
}

// Modes returns the mode of each kind of action that is taken on a cluster. It is empty for a cluster in shadow mode.
func (c *Config) Modes(cluster *Cluster) map[model.ActionKind]planner.Mode {
	mode := cmp.Or(cluster.Mode, c.Mode)
	actions := cluster.Actions
	modes := map[model.ActionKind]planner.Mode{}
	if mode == planner.Shadow {
		return modes
	}
	if actions.Autonomous == nil && actions.Advisor == nil {
		actions.Autonomous = planner.Kinds()
	}
	for _, kind := range actions.Autonomous {
		modes[kind] = mode
	}
	for _, kind := range actions.Advisor {
		modes[kind] = planner.Advisor
	}
	return modes
}

// CheckSteering returns an error for settings that are good enough for shadow mode, but not for steering.
func (c *Config) CheckSteering() error {
	if c.Store == planner.InMemory {
		return errors.New("store: steering needs a journal that outlives the process; name a file or a postgres:// URL")
	}
	return c.CheckDeadManDelay()
}

// DescribeMode says how a cluster is steered, such as "advisor" or "autonomous for priority; advisor for pause".
func (c *Config) DescribeMode(cluster *Cluster) string {
	modes := c.Modes(cluster)
	var parts []string
	for _, mode := range []planner.Mode{planner.Autonomous, planner.Advisor} {
		kinds := slices.DeleteFunc(planner.Kinds(), func(kind model.ActionKind) bool { return modes[kind] != mode })
		switch len(kinds) {
		case 0:
		case len(planner.Kinds()):
			return string(mode)
		default:
			parts = append(parts, fmt.Sprintf("%s for %s", mode, joinKinds(kinds)))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), string(planner.Shadow))
}

// Writer returns the writer for a Slurm cluster's reader, without contacting the cluster.
func (c *Cluster) Writer(reader *slurm.Reader) (*slurm.Writer, error) {
	return slurm.NewWriter(reader, slurm.WriterOptions{Nice: c.Slurm.Nice, SwitchOptions: c.Slurm.SwitchOptions})
}

// DescribeModes says how all clusters are steered. It names the clusters only if they differ:
// "shadow", or "shadow (fra), advisor (ams)".
func (c *Config) DescribeModes() string {
	var modes, named []string
	for i := range c.Clusters {
		mode := c.DescribeMode(&c.Clusters[i])
		modes = append(modes, mode)
		named = append(named, fmt.Sprintf("%s (%s)", mode, c.Clusters[i].Name))
	}
	if len(slices.Compact(modes)) == 1 {
		return modes[0]
	}
	return strings.Join(named, ", ")
}
