//go:build e2e

package store

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPostgreSQL(t *testing.T) {
	socket := startPostgres(t)
	location := func(database string) string {
		return "postgres://ada:s3cret@/" + database + "?port=5432&host=" + url.QueryEscape(socket)
	}
	admin, made := open(t, location("postgres")), 0
	contract(t, func(t *testing.T) string {
		made++
		name := fmt.Sprint("test", made)
		_, err := admin.db.Exec("CREATE DATABASE " + name)
		require.NoError(t, err)
		return location(name)
	})
	t.Run("a wrong password is not shown", func(t *testing.T) {
		_, err := Open(t.Context(), strings.Replace(location("postgres"), "s3cret", "hunter2", 1))
		require.ErrorContains(t, err, "password authentication failed")
		assert.NotContains(t, err.Error(), "hunter2")
	})
}

// startPostgres starts a server that lasts as long as the test, and returns the folder of its only socket.
func startPostgres(t *testing.T) string {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
		require.NotEmpty(t, found, "PostgreSQL's initdb is not installed; run make e2e, or install the package postgresql")
		initdb = found[len(found)-1]
	}
	dir, err := os.MkdirTemp("", "pg") //nolint:usetesting // Another user must reach it, by a path short enough for a socket.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	password, data := filepath.Join(dir, "password"), filepath.Join(dir, "data")
	require.NoError(t, os.WriteFile(password, []byte("s3cret"), 0o644))

	var as syscall.SysProcAttr
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		require.NoError(t, os.Chown(dir, uid, gid))
		as.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	run := func(program string, args ...string) {
		cmd := exec.Command(filepath.Join(filepath.Dir(initdb), program), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &as
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s: %s", program, out)
	}
	run("initdb", "-D", data, "-U", "ada", "--pwfile", password, "--auth=scram-sha-256", "--no-sync", "--locale=C", "-E", "UTF8")
	run("pg_ctl", "start", "-w", "-D", data, "-l", filepath.Join(dir, "log"), "-o", "-F -p 5432 -c listen_addresses= -k "+dir)
	t.Cleanup(func() { run("pg_ctl", "stop", "-w", "-D", data, "-m", "immediate") })
	return dir
}
