package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asCommand makes the test binary be dayahead itself, so that tests see real streams, signals and exit statuses.
const asCommand = "DAYAHEAD_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// user runs dayahead in a folder of its own, with nothing on PATH.
type user struct {
	t     *testing.T
	dir   string
	env   []string
	stdin string
}

type outcome struct {
	stdout, stderr string
	status         int
}

func newUser(t *testing.T) *user {
	t.Helper()
	dir := t.TempDir()
	// The race detector would otherwise sleep for a second at each exit.
	return &user{t: t, dir: dir, env: []string{asCommand + "=1", "TZ=UTC", "PATH=" + dir, "GORACE=atexit_sleep_ms=0"}}
}

func (u *user) write(name, text string) *user {
	u.t.Helper()
	require.NoError(u.t, os.WriteFile(filepath.Join(u.dir, name), []byte(text), 0o600))
	return u
}

func (u *user) command(line string) *exec.Cmd {
	u.t.Helper()
	self, err := os.Executable()
	require.NoError(u.t, err)
	cmd := exec.CommandContext(u.t.Context(), self, strings.Fields(line)...)
	cmd.Dir, cmd.Env, cmd.Stdin = u.dir, u.env, strings.NewReader(u.stdin)
	return cmd
}

func (u *user) run(line string) outcome {
	u.t.Helper()
	var stdout, stderr strings.Builder
	cmd := u.command(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(u.t, cmd.Start())
	_ = cmd.Wait()
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeeds returns standard output.
func (u *user) succeeds(line string) string {
	u.t.Helper()
	o := u.run(line)
	require.Zero(u.t, o.status, "%s\n%s%s", line, o.stdout, o.stderr)
	return o.stdout
}

// fails expects an error, and no result.
func (u *user) fails(line string, want ...string) {
	u.t.Helper()
	o := u.run(line)
	assert.Equal(u.t, 1, o.status, line)
	assert.Empty(u.t, o.stdout, line)
	for _, text := range want {
		assert.Contains(u.t, o.stderr, text, line)
	}
}

// process is a command that goes on. Its output is both streams.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output *bufio.Reader
}

func (u *user) start(line string) process {
	u.t.Helper()
	cmd := u.command(line)
	output, err := cmd.StdoutPipe()
	require.NoError(u.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(u.t, cmd.Start())
	return process{u.t, cmd, bufio.NewReader(output)}
}

// await returns the next line that holds a text.
func (p process) await(text string) string {
	p.t.Helper()
	for seen := ""; ; {
		line, err := p.output.ReadString('\n')
		seen += line
		require.NoError(p.t, err, "no %q in:\n%s", text, seen)
		if strings.Contains(line, text) {
			return line
		}
	}
}

// stop expects a clean end, and returns the rest of the output.
func (p process) stop(signal os.Signal) string {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
	rest, err := io.ReadAll(p.output)
	require.NoError(p.t, err)
	require.NoError(p.t, p.cmd.Wait(), string(rest))
	return string(rest)
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestAWrongCommandLineIsExplained(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"pln":                               "Did you mean this?",
		"plan":                              "usage: dayahead plan SNAPSHOT",
		"plan a b":                          `unexpected argument "b"`,
		"plan a --tim 1s":                   "see dayahead plan --help",
		"plan a --time 1s --iterations 5":   "give one of them",
		"plan a --time 0":                   "give a positive time",
		"plan a --iterations 0":             "give 1 or more",
		"plan a --threads -1":               "--threads is -1",
		"plan a --threads 1025":             "give 1 to 1024",
		"plan absent.json":                  "absent.json: no such file",
		"check - -":                         "only one file can come from standard input",
		"run":                               "write one with dayahead init",
		"run --mode adviser":                `unknown mode "adviser"; use shadow, advisor or autonomous`,
		"run --mode shadw":                  `unknown mode "shadw"`,
		"snapshot --now 2026-03-03T09:00Z":  "describe saved output",
		"snapshot --slurm-jobs a --now 9am": `--now: "9am" is not a time`,
		"snapshot --slurm-jobs a --zone X":  `--zone: "X" is not a time zone`,
	} {
		u.fails(line, want)
	}
}
