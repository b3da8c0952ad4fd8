package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// DefaultAddress is where the page is served unless the user says otherwise.
const DefaultAddress = "127.0.0.1:8080"

// CheckAddress accepts host:port on loopback. Without a host, it means 127.0.0.1.
func CheckAddress(address string) error {
	_, err := resolve(address)
	return err
}

// resolve asks no name server, so what is checked is what is bound.
func resolve(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", fmt.Errorf("%q is not a host and port; write %s", address, DefaultAddress)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !isLoopback(host) {
		return "", fmt.Errorf("%s is not a loopback address, and the page has no authentication; "+
			"listen on 127.0.0.1:%s, and reach it with ssh -L %[2]s:127.0.0.1:%[2]s", address, port)
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Listen opens an address that passes CheckAddress. Port 0 picks a free one.
func Listen(address string) (net.Listener, error) {
	resolved, err := resolve(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", resolved)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use; choose another port with --listen", address)
	}
	return listener, err
}

// Serve answers requests until the context ends, which is no error, and closes the listener.
func Serve(ctx context.Context, listener net.Listener, source Source) error {
	server := &http.Server{
		Handler:           newHandler(source, time.Now),
		ReadHeaderTimeout: 10 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// localOnly refuses a foreign Host header, by which another site could read the page through its own DNS name.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.Host)
		if !isLoopback(cmp.Or(host, strings.Trim(r.Host, "[]"))) {
			http.Error(w, "Dayahead answers only as localhost or a loopback address.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
