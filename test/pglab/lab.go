//go:build e2e

// Package pglab gives a test a real PostgreSQL of its own, which listens only on a socket in its folder.
package pglab

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Password is that of the only user, ada. It is in every URL, and must show nowhere else.
const Password = "s3cret-of-ada"

// Lab is a running server.
type Lab struct {
	bin, dir string
	as       syscall.SysProcAttr
	made     atomic.Int64
}

// Start returns a server that ends with the test.
func Start(t testing.TB) *Lab {
	t.Helper()
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
		require.NotEmpty(t, found, "PostgreSQL's initdb is not installed; run make e2e, or install the package postgresql")
		initdb = found[len(found)-1]
	}
	initdb, err = filepath.EvalSymlinks(initdb) // The other programs lie beside the real one.
	require.NoError(t, err)
	dir, err := os.MkdirTemp("", "pg") //nolint:usetesting // Another user must reach it, by a path short enough for a socket.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.WriteFile(filepath.Join(dir, "password"), []byte(Password), 0o644))

	l := &Lab{bin: filepath.Dir(initdb), dir: dir}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		require.NoError(t, os.Chown(dir, uid, gid))
		l.as.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	l.Run(t, "", "initdb", "-D", "data", "-U", "ada", "--pwfile", "password", "--auth=scram-sha-256", "--no-sync", "--locale=C", "-E", "UTF8")
	l.Run(t, "", "pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", "-F -p 5432 -c listen_addresses= -k "+dir)
	t.Cleanup(func() { l.Run(t, "", "pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate") })
	return l
}

// Run runs one of PostgreSQL's programs with an input, and returns its output.
func (l *Lab) Run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(l.Program(program), args...)
	cmd.Dir, cmd.SysProcAttr, cmd.Stdin, cmd.Stderr = l.dir, &l.as, strings.NewReader(input), &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "%s: %s%s", program, output, stderr.String())
	return string(output)
}

// Database returns the URL of a new, empty one.
func (l *Lab) Database(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", l.made.Add(1))
	l.Run(t, "", "createdb", "--maintenance-db", l.url("postgres"), name)
	return l.url(name)
}

func (l *Lab) url(database string) string {
	return "postgres://ada:" + Password + "@/" + database + "?port=5432&host=" + url.QueryEscape(l.dir)
}

// Program returns the path of one of PostgreSQL's programs.
func (l *Lab) Program(name string) string { return filepath.Join(l.bin, name) }
