package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"dayahead/adapters/slurm"
	"dayahead/cmd/dayahead/internal/config"
	"dayahead/cmd/dayahead/internal/outfile"
	"dayahead/cmd/dayahead/internal/render"
)

// The systemd unit and the image read their configuration in one folder, and may write only in another.
const (
	serviceConfigDir = "/etc/dayahead"
	serviceStore     = "/var/lib/dayahead/dayahead.db"
)

// firstConfig is the file that init writes.
var firstConfig = template.Must(template.New("").Parse(`# Dayahead's configuration. docs/configuration.md describes every key; dayahead doctor checks them.

mode: shadow                # write nothing; docs/pilot.md leads on to advisor and autonomous
listen: {{.Listen}}      # the page
store: {{.Store}}          # a SQLite file, or a postgres:// URL
schedule: "{{.Schedule}}"    # when to plan: a cron line, in UTC

clusters:
{{- range .Found}}
  - name: {{printf "%q" .Name}}{{if .Local}}           # read with Slurm's tools on PATH{{else}}
    slurm: {cluster: {{printf "%q" .Name}}}{{end}}
{{- end}}
{{- with .Kueue}}
  - name: {{printf "%q" .Name}}
    kueue:{{if .Context}}                  # in the kubeconfig that kubectl uses
      context: {{printf "%q" .Context}}{{else}} {}               # the cluster of this pod{{end}}
{{- if and .Context .Workers}}
      workers:              # MultiKueue's; no job is planned on one that is not read
{{- range $name, $known := .Workers}}
        {{if not $known}}# {{end}}{{printf "%q" $name}}: {{if $known}}{context: {{printf "%q" $name}}}{{else}}{kubeconfig: FILE}{{end}}
{{- end}}
{{- end}}
{{- end}}

# Who may claim what by a tag. Without rules anyone may claim a deadline, so set them before Dayahead steers.
# rules:
#   - {may_deadline: false, may_rent: false}
#   - {accounts: ["prod-*"], may_deadline: true}

# GPU types that dayahead doctor does not know. An A100 has speed 1.
# gpu_types:
#   mygpu: {memory_gb: 48, speed: 0.8}

# Prices of cloud nodes, by partition, flavor or pool. Without one, no job is moved there.
# cloud:
#   burst: {per_gpu_hour: 4.5, lead_time: 10m}
`))

func newInit() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a configuration for the Slurm on PATH, or the Kueue that kubectl reaches",
		Args:  exactly(0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return writeFirstConfig(cmd, force) },
	}
	addConfigFlag(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if there is one")
	return cmd
}

func writeFirstConfig(cmd *cobra.Command, force bool) error {
	path := configPath(cmd)
	errExists := fmt.Errorf("%s already exists; edit it, or replace it with --force", path)
	if _, err := os.Lstat(path); err == nil && !force {
		return errExists
	}
	slurmClusters, kueueCluster, err := discover(cmd)
	if err != nil {
		return err
	}
	c := config.Default()
	if dir, _ := filepath.Abs(filepath.Dir(path)); dir == serviceConfigDir {
		c.Store = serviceStore
	}
	var text strings.Builder
	err = firstConfig.Execute(&text, struct {
		config.Config
		Found []slurm.Cluster
		Kueue *foundKueue
	}{c, slurmClusters, kueueCluster})
	if err != nil {
		return err
	}
	if err = outfile.WriteText(path, text.String(), force); errors.Is(err, fs.ErrExist) {
		return errExists
	} else if err != nil {
		return err
	}

	var names, described []string
	for _, cluster := range slurmClusters {
		names = append(names, cluster.Name)
		if cluster.Version == "" {
			described = append(described, cluster.Name+" (no answer)")
		} else {
			slurmVersion := strings.TrimPrefix(cluster.Version, "Slurm ")
			described = append(described, fmt.Sprintf("%s (Slurm %s)", cluster.Name, slurmVersion))
		}
	}
	if kueueCluster != nil {
		names = append(names, kueueCluster.Name)
		described = append(described, fmt.Sprintf("%s (Kueue %s)", kueueCluster.Name, kueueCluster.Version))
	}
	return printResult(cmd, map[string]any{"file": path, "clusters": names}, func(w *strings.Builder) {
		flag := "" // what the next commands need to find the file
		if path != cmp.Or(os.Getenv(configVariable), config.DefaultPath) {
			flag = " --config " + path
		}
		fmt.Fprintf(w, "Wrote %s for %s.\n\n", path, strings.Join(described, ", "))
		render.Table(w, [][]string{
			{"  dayahead doctor" + flag, "checks access, and says what will not be modelled"},
			{"  dayahead run" + flag, "plans the queue and serves the page; it writes nothing to a cluster"},
		})
	})
}
