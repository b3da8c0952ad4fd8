//go:build e2e

// Package operator_test runs the dayahead command against real Slurm, as an operator would, with a slot
// of seconds. Each test has labs of its own, and goes by Slurm's records.
package operator_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dayahead/test/slurmlab"
)

// binary is the command under test.
var binary string

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them run at once than there are cores. -parallel overrides this.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "dayahead")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "dayahead")
	if output, err := exec.Command("go", "build", "-o", binary, "dayahead/cmd/dayahead").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("go build: %v\n%s", err, output))
	}
	m.Run()
}

const (
	shortSlot = `
iterations: 10000
threads: 1
policy: {slot: 5s, horizon: 1h, pause: {window: 10m, checkpoint: 10s, restart: 5s}}
`
	quickCycles = `
schedule: "@every 5s"
tick: 2s
`
	pricedCloud = "cloud: {%s: {per_gpu_hour: 6, lead_time: 5s}}\n"
)

// sidecar is a folder with a configuration, in which dayahead is run.
type sidecar struct {
	t        *testing.T
	dir, bin string
	// env is nil for that of the test.
	env     []string
	process *exec.Cmd
}

// configure writes a configuration for a lab, and for the clusters that it is federated with. The tools
// pass through a script that logs what writes, and stops for good after one that matches the file "trap".
func configure(t *testing.T, lab *slurmlab.Lab, keys string, siblings ...*slurmlab.Lab) *sidecar {
	t.Helper()
	s := &sidecar{t: t, dir: t.TempDir(), bin: lab.Tools(t, slurmlab.Operator)}
	const wrap = `for tool in scontrol scancel sbatch; do mv $tool $tool.real; cat >$tool <<E
#!/bin/sh
case " \$* " in *" show "* | *" --version "*) exec \$0.real "\$@" ;; esac
echo "\${0##*/} \$*" >>$0/writes
\$0.real "\$@" || exit
if echo "\$*" | grep -qsf $0/trap; then touch $0/trapped; while [ -e $0/trapped ]; do sleep 1; done; fi
E
chmod +x $tool; done`
	cmd := exec.Command("sh", "-ec", wrap, s.dir)
	cmd.Dir = s.bin
	require.NoError(t, cmd.Run())
	clusters := fmt.Sprintf("clusters:\n  - {name: %s, slurm: {bin_dir: %q}}\n", lab.Name, s.bin)
	for _, other := range siblings {
		clusters += fmt.Sprintf("  - {name: %s, slurm: {bin_dir: %q, cluster: %[1]s}}\n", other.Name, s.bin)
	}
	s.write("dayahead.yaml", clusters+shortSlot+keys)
	return s
}

// with adds keys under the first cluster's slurm.
func (s *sidecar) with(keys string) *sidecar {
	if keys != "" {
		s.write("dayahead.yaml", strings.Replace(s.read("dayahead.yaml"), "slurm: {", "slurm: {"+keys+", ", 1))
	}
	return s
}

// allowing limits the first cluster to some kinds of action.
func (s *sidecar) allowing(actions string) *sidecar {
	s.write("dayahead.yaml", strings.Replace(s.read("dayahead.yaml"), "slurm: {", "actions: {autonomous: ["+actions+"]}, slurm: {", 1))
	return s
}

func (s *sidecar) write(name, text string) {
	s.t.Helper()
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

// read returns nothing for a file that is not there yet.
func (s *sidecar) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(text)
}

func (s *sidecar) command(line string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), binary, strings.Fields(line)...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// try runs a command to its end, and returns standard output, or an error that quotes standard error.
func (s *sidecar) try(line string) (string, error) {
	var stderr strings.Builder
	cmd := s.command(line)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("dayahead %s: %w: %s", line, err, stderr.String())
	}
	return string(output), err
}

func (s *sidecar) do(line string) string {
	s.t.Helper()
	output, err := s.try(line)
	require.NoError(s.t, err)
	return output
}

// start is launch, and waits for the first plan.
func (s *sidecar) start(mode string) *sidecar {
	s.t.Helper()
	s.launch(mode)
	eventually(s.t, "a plan", func() bool { return s.cycles() > 0 })
	return s
}

// launch runs the sidecar until the test ends.
func (s *sidecar) launch(mode string) {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	require.NoError(s.t, err)
	defer log.Close()
	s.process = s.command("run --listen 127.0.0.1:0 --mode " + mode)
	s.process.Stdout, s.process.Stderr = log, log
	require.NoError(s.t, s.process.Start())
	s.t.Cleanup(func() {
		_ = s.process.Wait() // The end of the test has killed it.
		if s.t.Failed() {
			s.t.Logf("the sidecar's log:\n%s\nits writes:\n%s", s.read("log"), s.read("writes"))
		}
	})
}

func (s *sidecar) cycles() int { return strings.Count(s.read("log"), "msg=planned") }

// awaitCycles waits for so many more plans.
func (s *sidecar) awaitCycles(n int) {
	s.t.Helper()
	for seen := s.cycles(); n > 0; n, seen = n-1, seen+1 {
		eventually(s.t, "a cycle", func() bool { return s.cycles() > seen })
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(500 * time.Millisecond) {
		require.True(t, time.Now().Before(end), "gave up waiting for %s", what)
	}
}
