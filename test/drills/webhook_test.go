//go:build e2e

package drills_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// webhook returns the key that names one, and a function for all that was posted to it.
func webhook(t *testing.T) (key string, notices func() string) {
	t.Helper()
	var mu sync.Mutex
	var posted strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // What is missing fails the drill.
		mu.Lock()
		defer mu.Unlock()
		posted.Write(body)
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("web: {webhook: %q}\n", server.URL), func() string {
		mu.Lock()
		defer mu.Unlock()
		return posted.String()
	}
}
