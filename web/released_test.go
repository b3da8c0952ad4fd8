package web

import (
	"flag"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/require"
)

var record = flag.Bool("record", false, "write the list of released routes in place of checking against it")

// This is one of the gates of docs/gates.md. It is here because only this package can list the routes.
func TestReleasedRoutes(t *testing.T) {
	const path = "../test/gates/release/routes.txt"
	var served []string
	require.NoError(t, chi.Walk(newSite(t, withTokens(t)).server.routes(), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		served = append(served, method+" "+route)
		return nil
	}))
	if *record {
		slices.Sort(served)
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(served, "\n")+"\n"), 0o644))
	}
	released, err := os.ReadFile(path)
	require.NoError(t, err)
	for route := range strings.SplitSeq(strings.TrimSpace(string(released)), "\n") {
		if !slices.Contains(served, route) {
			t.Errorf("released, and no longer served: %s", route)
		}
	}
}
