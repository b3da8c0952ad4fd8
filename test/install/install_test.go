//go:build e2e

package install

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runsTheDemo does so in an empty folder, with an empty environment.
func runsTheDemo(t *testing.T, program string) {
	t.Helper()
	demo := exec.Command(program, "demo", "--listen", "127.0.0.1:0")
	demo.Dir, demo.Env = t.TempDir(), []string{}
	s := serve(t, demo)
	s.await("Planned for")
	assert.Contains(t, s.get("/"), "assets/pages/plan.js")
	assert.NotEmpty(t, s.get("/assets/pages/plan.js"))
	assert.Contains(t, s.get("/api/v1/plan"), `"fra-h100"`)
	s.stop()
	left, err := os.ReadDir(demo.Dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestGoInstall(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	install := exec.Command("go", "install", "-trimpath", "./cmd/dayahead")
	// The settings of make dist spare compiling everything again.
	install.Dir, install.Env = checkout, append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
	run(t, install)
	assert.Regexp(t, `^dayahead version \S+ \(go1`, run(t, exec.Command(filepath.Join(bin, "dayahead"), "version")))
	runsTheDemo(t, filepath.Join(bin, "dayahead"))
}

func TestTheStaticBinary(t *testing.T) {
	t.Parallel()
	program, err := elf.Open(binary())
	require.NoError(t, err)
	defer program.Close()
	for _, segment := range program.Progs {
		assert.NotContains(t, []elf.ProgType{elf.PT_INTERP, elf.PT_DYNAMIC}, segment.Type)
	}
	assert.Contains(t, run(t, exec.Command(binary(), "version", "--json")), `"version": "`+version+`"`)
	assert.Contains(t, run(t, exec.Command(binary(), "--version")), version)
	runsTheDemo(t, binary())
}

func TestEveryLinkedModuleHasItsNotice(t *testing.T) {
	t.Parallel()
	built, err := buildinfo.ReadFile(binary())
	require.NoError(t, err)
	require.NotEmpty(t, built.Deps)
	var titled []string
	for _, title := range regexp.MustCompile(`(?m)^======== (.+?): `).FindAllStringSubmatch(read(t, dist, "NOTICES"), -1) {
		titled = append(titled, title[1])
	}
	assert.Contains(t, titled, "Go "+built.GoVersion)
	for _, module := range built.Deps {
		assert.Contains(t, titled, module.Path+" "+module.Version)
	}
	assert.Contains(t, read(t, dist, "LICENSE"), "Apache License")
}

// installed returns a scratch root into which dpkg has installed the package, scripts and all, and how to run dpkg on it.
func installed(t *testing.T) (root string, dpkg func(args ...string)) {
	t.Helper()
	root, err := os.MkdirTemp("", "root") //nolint:usetesting // The service's user could not enter t.TempDir.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(root)) })
	require.NoError(t, os.Chmod(root, 0o755))
	for _, dir := range []string{"etc", "var/lib/dpkg"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	write(t, root, "etc/passwd", "root:x:0:0::/root:/bin/sh\n")
	write(t, root, "etc/group", "root:x:0:\n")
	dpkg = func(args ...string) {
		own := []string{"--root=" + root, "--log=/dev/null", "--force-script-chrootless", "--ignore-depends=passwd", "--path-include=*"}
		run(t, exec.Command("dpkg", append(own, args...)...))
	}
	dpkg("--install", packageFile(t))
	return root, dpkg
}

func packageFile(t *testing.T) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dist, "dayahead_"+version+"_*.deb"))
	require.NoError(t, err)
	require.Len(t, found, 1)
	return found[0]
}

func TestThePackage(t *testing.T) {
	t.Parallel()
	root, dpkg := installed(t)
	runsTheDemo(t, filepath.Join(root, "usr/bin/dayahead"))
	assert.Equal(t, read(t, dist, "NOTICES"), read(t, root, "usr/share/doc/dayahead/NOTICES"))
	assert.FileExists(t, filepath.Join(root, "usr/share/doc/dayahead/docs/install.md"))

	// The unit is verified among this machine's own, which it is ordered after.
	run(t, exec.Command("cp", "-an", "/lib/systemd/system", filepath.Join(root, "lib/systemd")))
	assert.Empty(t, run(t, exec.Command("systemd-analyze", "verify", "--root="+root, "--man=no", "--recursive-errors=no", "dayahead.service")))

	// The unit's command runs as the package's user, in a root that has nothing but the package.
	unit := read(t, root, "lib/systemd/system/dayahead.service")
	command := regexp.MustCompile(`(?m)^ExecStart=(\S+) (\S+) (\S+) (\S+)$`).FindStringSubmatch(unit)
	require.NotNil(t, command)
	write(t, root, command[4], "listen: 127.0.0.1:0\nstore: /var/lib/dayahead/dayahead.db\nschedule: TZ=Europe/Oslo 0 * * * *\nclusters: [{name: main}]\n")
	home, err := os.Stat(filepath.Join(root, "var/lib/dayahead"))
	require.NoError(t, err)
	owner := home.Sys().(*syscall.Stat_t)
	require.NotZero(t, owner.Uid)
	assert.Regexp(t, `(?m)^dayahead:.:\d+:\d+::/var/lib/dayahead:`, read(t, root, "etc/passwd"))
	service := &exec.Cmd{Path: command[1], Args: command[1:], Dir: "/var/lib/dayahead", Env: []string{}, Stdin: os.Stdin}
	service.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	s := serve(t, service)
	s.await("not installed")
	s.stop()

	dpkg("--install", packageFile(t))
	dpkg("--purge", "dayahead")
	assert.NoFileExists(t, filepath.Join(root, "usr/bin/dayahead"))
	assert.FileExists(t, filepath.Join(root, "var/lib/dayahead/dayahead.db"))
	assert.FileExists(t, filepath.Join(root, command[4]))
}
