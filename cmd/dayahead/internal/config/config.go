// Package config reads dayahead.yaml. It is strict: each fault is reported with its file, line and cause.
//
// Start at [Load]. It parses the YAML (parse.go), writes out aliases and merge keys (tree.go), has the mapstructure
// library fill a [Config] (decode.go, scalar.go), and validates that. The other files each have one section of the
// configuration, with its checks and the adapter that is made of it.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dayahead/model/input"
	"dayahead/planner"
	"dayahead/web"
)

// DefaultPath is where the commands look for the configuration if none is named.
const DefaultPath = "dayahead.yaml"

// Config is the whole file. The keys are those of the json tags, which the model's types share.
type Config struct {
	Mode planner.Mode `json:"mode"`
	// Listen is the address of the web pages. Store is a SQLite file's path or a PostgreSQL URL.
	Listen   string     `json:"listen"`
	Store    string     `json:"store"`
	Clusters []Cluster  `json:"clusters"`
	Web      web.Config `json:"web"`
	planner.Config

	// StoreFile names a file, and StoreEnv an environment variable, that holds a PostgreSQL URL to use in place of
	// Store.
	StoreFile string `json:"store_file"`
	StoreEnv  string `json:"store_env"`

	// file is the path that was loaded, and lines has the line of each key in it, for [Config.UnknownNames].
	file  string
	lines map[string]int
}

// Default returns the configuration of a file that sets no key.
func Default() Config {
	settings := planner.DefaultConfig()
	settings.ForecastStarts = "tick" // A program that embeds the planner gets ticks in shadow mode only if it asks.
	return Config{Mode: planner.Shadow, Listen: web.DefaultAddress, Store: planner.DefaultStore, Config: settings}
}

// Load reads and validates a file. Relative paths in it count from the file's folder.
func Load(path string) (Config, error) {
	content, err := input.ReadFile(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, fmt.Errorf("%s: %w; write one with dayahead init, or name another with --config", path, fs.ErrNotExist)
	}
	if err != nil {
		return Config{}, err
	}
	c, faults := read(path, string(content))
	if err := faults.err(); err != nil {
		return Config{}, err
	}
	c.file = path
	c.lines = faults.lines
	c.resolvePaths(filepath.Dir(path))
	return c, nil
}

// read lays a file's text over the defaults. If each value has the right type, it also checks that they make sense.
func read(path, text string) (Config, *faultList) {
	c := Default()
	faults := newFaultList(path)
	decodeFile(text, &c, faults)
	if len(faults.list) == 0 {
		c.validate(faults)
	}
	return c, faults
}

func (c *Config) validate(faults *faultList) {
	faults.addAt("mode", c.Mode.Check())
	faults.addAt("listen", c.Web.CheckAddress(c.Listen))
	c.Web.Validate(func(path string, fault error) { faults.addAt("web."+path, fault) })
	c.validateStore(faults)
	namedAt := map[string]string{} // the path of each name so far
	for i := range c.Clusters {
		cluster := &c.Clusters[i]
		path := fmt.Sprintf("clusters[%d]", i)
		cluster.validate(faults, path)
		if other, twice := namedAt[cluster.Name]; twice && cluster.Name != "" {
			faults.addAt(path+".name", fmt.Errorf("duplicate name %q, as on line %d; give each cluster its own",
				cluster.Name, faults.lines[other]))
		}
		namedAt[cluster.Name] = path + ".name"
	}
	faults.addPlannerErrors(c.Validate())
}

// resolvePaths makes each path in the configuration absolute. A relative one counts from dir, and ~/ from the home folder.
func (c *Config) resolvePaths(dir string) {
	paths := append(c.Web.Paths(), &c.StoreFile)
	if planner.StoreIsFile(c.Store) {
		paths = append(paths, &c.Store)
	}
	for i := range c.Clusters {
		s := &c.Clusters[i].Slurm
		paths = append(paths, &s.BinDir, &s.Conf, &s.TokenFile, &s.CAFile, &s.TopologyFile)
		p := &c.Clusters[i].Prometheus
		paths = append(paths, &p.TokenFile, &p.PasswordFile, &p.CAFile, &p.CertFile, &p.KeyFile)
		for name, path := range p.HeaderFiles {
			p.HeaderFiles[name] = absolute(dir, path)
		}
		paths = append(paths, c.Clusters[i].Kueue.paths()...)
	}
	for _, path := range paths {
		*path = absolute(dir, *path)
	}
}

// absolute is resolvePaths for one path, which may be empty.
func absolute(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	if resolved, err := filepath.Abs(filepath.Join(dir, path)); err == nil {
		return resolved
	}
	return path
}

// UnknownNames picks out of a snapshot's warnings those that begin with a key of the file. Such a warning says that the
// key names a pool, node or site that no cluster has. It returns them as an error with their lines, and the other
// warnings as they are.
func (c *Config) UnknownNames(warnings []string) (others []string, err error) {
	faults := faultList{file: c.file, lines: c.lines}
	for _, text := range warnings {
		path, _, _ := strings.Cut(text, ": ")
		if faults.lines[path] == 0 {
			others = append(others, text)
			continue
		}
		faults.add(faults.lineOfMessage(text), "", text+"; dayahead snapshot lists the sites and pools")
	}
	return others, faults.err()
}
