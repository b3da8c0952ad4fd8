// Package config reads dayahead.yaml. It is strict: each fault is reported with its file, line and cause.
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

// DefaultPath is where the commands look for the configuration.
const DefaultPath = "dayahead.yaml"

// maxFileBytes bounds the configuration, and a file of certificates that it names.
const maxFileBytes = 1 << 20

// Config is the whole file. The keys are those of the json tags, which the model's types share.
type Config struct {
	Mode     planner.Mode `json:"mode"`
	Listen   string       `json:"listen"`
	Store    string       `json:"store"`
	Clusters []Cluster    `json:"clusters"`
	Web      web.Config   `json:"web"`
	planner.Config

	// StoreFile or the environment variable StoreEnv may hold a PostgreSQL URL in place of Store.
	StoreFile string `json:"store_file"`
	StoreEnv  string `json:"store_env"`

	file  string
	lines map[string]int
}

// Default is what an empty file would mean.
func Default() Config {
	return Config{Mode: planner.Shadow, Listen: web.DefaultAddress, Store: planner.DefaultStore, Config: planner.DefaultConfig()}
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
	c, d := Default(), newDecoder(path)
	if d.decodeFile(string(content), &c); len(d.faults) == 0 {
		c.validate(d)
	}
	if err := d.err(); err != nil {
		return Config{}, err
	}
	c.file, c.lines = path, d.lines
	c.anchor(filepath.Dir(path))
	return c, nil
}

func (c *Config) validate(d *decoder) {
	d.check("mode", c.Mode.Check())
	d.check("listen", c.Web.CheckAddress(c.Listen))
	c.Web.Validate(func(path string, fault error) { d.check("web."+path, fault) })
	c.validateStore(d)
	first := map[string]string{}
	for i := range c.Clusters {
		cluster, path := &c.Clusters[i], fmt.Sprintf("clusters[%d]", i)
		cluster.validate(d, path)
		if other, twice := first[cluster.Name]; twice && cluster.Name != "" {
			d.check(path+".name", fmt.Errorf("duplicate name %q, as on line %d; give each cluster its own", cluster.Name, d.lines[other]))
		}
		first[cluster.Name] = path + ".name"
	}
	d.adopt(c.Validate())
}

func (c *Config) anchor(dir string) {
	paths := append(c.Web.Paths(), &c.StoreFile)
	if planner.StoreIsFile(c.Store) {
		paths = append(paths, &c.Store)
	}
	for i := range c.Clusters {
		s := &c.Clusters[i].Slurm
		paths = append(paths, &s.BinDir, &s.Conf, &s.TokenFile, &s.CAFile, &s.TopologyFile)
		paths = append(paths, &c.Clusters[i].Prometheus.TokenFile, &c.Clusters[i].Prometheus.CAFile)
		paths = append(paths, c.Clusters[i].Kueue.paths()...)
	}
	for _, path := range paths {
		if *path == "" || filepath.IsAbs(*path) {
			continue
		}
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(*path, "~/") {
			*path = filepath.Join(home, (*path)[2:])
		} else if absolute, err := filepath.Abs(filepath.Join(dir, *path)); err == nil {
			*path = absolute
		}
	}
}
