//go:build e2e

package kueuelab

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Proxy stands between a client and the lab's API server, to see and to upset what passes.
type Proxy struct {
	// Kubeconfig leads through it.
	Kubeconfig string

	server *httptest.Server
	mu     sync.Mutex
	writes []string
	before func(*http.Request) (status int)
}

// Proxy returns one for the user of a kubeconfig.
func (l *Lab) Proxy(t testing.TB, kubeconfig string) *Proxy {
	t.Helper()
	user, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	target, err := url.Parse(l.Server())
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(l.config))
	require.NoError(t, err)
	certificate, err := tls.LoadX509KeyPair(l.Dir+"/tls.crt", l.Dir+"/tls.key")
	require.NoError(t, err)

	p := new(Proxy)
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		before := p.before
		if r.Method != http.MethodGet {
			p.writes = append(p.writes, r.Method+" "+r.URL.Path)
		}
		p.mu.Unlock()
		if before != nil {
			if status := before(r); status != 0 {
				http.Error(w, http.StatusText(status), status)
				return
			}
		}
		forward.ServeHTTP(w, r)
	}))
	p.server.TLS, p.server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, forward.ErrorLog
	p.server.StartTLS()
	t.Cleanup(p.Close)
	p.Kubeconfig = l.Kubeconfig(t, p.server.URL, user.BearerToken)
	return p
}

// Before has a function see each request first. If that returns a status, it is the answer.
func (p *Proxy) Before(see func(*http.Request) (status int)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.before = see
}

// Writes lists the requests so far that were not reads.
func (p *Proxy) Writes() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes)
}

// Cut closes all connections, and so all watches.
func (p *Proxy) Cut() { p.server.CloseClientConnections() }

// Close leaves nothing that answers at its address.
func (p *Proxy) Close() {
	p.Before(func(*http.Request) int { return http.StatusServiceUnavailable })
	p.Cut()
	p.server.Close()
}
