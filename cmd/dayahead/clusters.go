package main

import (
	"errors"
	"fmt"
	"os"
	osuser "os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dayahead/adapters/kueue"
	"dayahead/adapters/slurm"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/planner"
)

func addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().String("config", config.DefaultPath, "the configuration `FILE`")
}

func configPath(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

// loadClusters reads a configuration that must name a cluster, and contacts none of them.
func loadClusters(cmd *cobra.Command) (config.Config, []planner.Cluster, error) {
	path := configPath(cmd)
	c, err := config.Load(path)
	if err != nil {
		return c, nil, err
	}
	if len(c.Clusters) == 0 {
		return c, nil, fmt.Errorf("%s: clusters: there is none; add one, such as clusters: [{name: main}] for the Slurm on PATH, or write one with dayahead init --force", path)
	}
	clusters := make([]planner.Cluster, len(c.Clusters))
	for i := range c.Clusters {
		reader, err := readerOf(&c.Clusters[i])
		if err != nil {
			return c, nil, inFile(path, err)
		}
		clusters[i] = planner.Cluster{Name: c.Clusters[i].Name, Reader: reader}
		if clusters[i].Meter, err = c.Clusters[i].Meter(); err != nil {
			return c, nil, inFile(path, err)
		}
	}
	return c, clusters, nil
}

func readerOf(c *config.Cluster) (planner.Reader, error) {
	if c.Kueue != nil {
		return c.KueueReader(), nil
	}
	return c.Reader()
}

// steerClusters gives a writer to each loaded cluster that is not in shadow mode.
func steerClusters(c *config.Config, clusters []planner.Cluster) error {
	for i := range clusters {
		if clusters[i].Modes = c.Modes(&c.Clusters[i]); len(clusters[i].Modes) == 0 {
			continue
		}
		if err := errors.Join(c.CheckSteering(), addWriter(&clusters[i], c, &c.Clusters[i])); err != nil {
			return err
		}
	}
	return nil
}

func addWriter(cluster *planner.Cluster, c *config.Config, own *config.Cluster) error {
	switch reader := cluster.Reader.(type) {
	case *slurm.Reader:
		writer, err := own.Writer(reader)
		if err == nil {
			cluster.Writer, cluster.Guard = writer, writer
		}
		return err
	case *kueue.Reader:
		writer, err := c.KueueWriter(reader)
		if err == nil {
			cluster.Writer, cluster.Guard, cluster.Unproven = writer, writer, writer.Unproven
		}
		return err
	}
	return fmt.Errorf("cluster %s cannot be steered", own.Name)
}

// describeModes names the clusters only if they differ.
func describeModes(c *config.Config) string {
	var modes, named []string
	for i := range c.Clusters {
		mode := c.DescribeMode(&c.Clusters[i])
		modes, named = append(modes, mode), append(named, fmt.Sprintf("%s (%s)", mode, c.Clusters[i].Name))
	}
	if len(slices.Compact(modes)) == 1 {
		return modes[0]
	}
	return strings.Join(named, ", ")
}

// whoAmI returns the name under which a decision is recorded.
func whoAmI() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if u, err := osuser.Current(); err == nil {
		name = u.Username
	}
	if person := os.Getenv("SUDO_USER"); person != "" && person != name {
		return person + " as " + name
	}
	return name
}
