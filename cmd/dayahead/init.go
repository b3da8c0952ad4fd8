package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"dayahead/adapters/kueue"
	"dayahead/adapters/slurm"
	"dayahead/cmd/dayahead/internal/config"
)

// The systemd unit and the image read their configuration in one folder, and may write only in another.
const (
	serviceConfigDir = "/etc/dayahead"
	serviceStore     = "/var/lib/dayahead/dayahead.db"
)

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
		RunE:  func(cmd *cobra.Command, _ []string) error { return initialise(cmd, force) },
	}
	addConfigFlag(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if there is one")
	return cmd
}

func initialise(cmd *cobra.Command, force bool) error {
	path := configPath(cmd)
	exists := fmt.Errorf("%s already exists; edit it, or replace it with --force", path)
	if _, err := os.Lstat(path); err == nil && !force {
		return exists
	}
	found, k, err := discover(cmd)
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
	}{c, found, k})
	if err != nil {
		return err
	}
	if err = writeFile(path, text.String(), force); errors.Is(err, fs.ErrExist) {
		return exists
	} else if err != nil {
		return err
	}

	var names, described []string
	for _, cluster := range found {
		names = append(names, cluster.Name)
		if cluster.Version == "" {
			described = append(described, cluster.Name+" (no answer)")
		} else {
			described = append(described, fmt.Sprintf("%s (Slurm %s)", cluster.Name, strings.TrimPrefix(cluster.Version, "Slurm ")))
		}
	}
	if k != nil {
		names, described = append(names, k.Name), append(described, fmt.Sprintf("%s (Kueue %s)", k.Name, k.Version))
	}
	return printResult(cmd, map[string]any{"file": path, "clusters": names}, func(w *strings.Builder) {
		flag := ""
		if path != config.DefaultPath {
			flag = " --config " + path
		}
		fmt.Fprintf(w, "Wrote %s for %s.\n\n", path, strings.Join(described, ", "))
		printTable(w, [][]string{
			{"  dayahead doctor" + flag, "checks access, and says what will not be modelled"},
			{"  dayahead run" + flag, "plans the queue and serves the page; it writes nothing to a cluster"},
		})
	})
}

type foundKueue struct {
	Name string
	kueue.Cluster
}

// discover needs one of the two schedulers, and warns if the other is there but cannot be read.
func discover(cmd *cobra.Command) ([]slurm.Cluster, *foundKueue, error) {
	found, errSlurm := slurm.Discover(cmd.Context(), slurm.Options{})
	cluster, errKueue := kueue.Discover(cmd.Context())
	noSlurm, noKueue := errors.Is(errSlurm, slurm.ErrNotInstalled), errors.Is(errKueue, kueue.ErrNoConfig)
	switch {
	case noSlurm && noKueue:
		return nil, nil, fmt.Errorf("%w\nNor is there a kubeconfig. Run init where squeue or kubectl works, or see docs/configuration.md to read slurmrestd. "+
			"dayahead demo needs no cluster", errSlurm)
	case noKueue:
		return found, nil, errSlurm
	case errKueue != nil && noSlurm:
		return nil, nil, errKueue
	case errKueue != nil && errSlurm != nil:
		return nil, nil, errors.Join(errSlurm, errKueue)
	case errKueue != nil:
		warn(cmd, "the Kubernetes cluster is left out: "+errKueue.Error())
		return found, nil, nil //nolint:nilerr // Slurm alone will do.
	case errSlurm != nil && !noSlurm:
		warn(cmd, "Slurm is left out: "+errSlurm.Error())
	}
	// A cloud's context is a long address that ends in the cluster's name.
	k := &foundKueue{cmp.Or(strings.TrimSpace(cluster.Context[strings.LastIndexAny(cluster.Context, "/:")+1:]), "kueue"), cluster}
	for slices.ContainsFunc(found, func(c slurm.Cluster) bool { return c.Name == k.Name }) {
		k.Name += "-kueue"
	}
	return found, k, nil
}

func writeFile(path, text string, replace bool) error {
	mode := os.O_EXCL
	if replace {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
