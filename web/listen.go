package web

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
)

// DefaultAddress is where the pages are served unless the user says otherwise.
const DefaultAddress = "127.0.0.1:8080"

// CheckAddress checks an address to listen on, written host:port. An empty host means 127.0.0.1. Any host but loopback
// needs authentication to be configured.
func (c *Config) CheckAddress(address string) error {
	_, err := c.resolve(address)
	return err
}

// resolve checks an address, and returns it in the form to listen on. It asks no name server, so that the address that
// is checked is the one that is bound.
func (c *Config) resolve(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	_, errPort := strconv.ParseUint(port, 10, 16)
	if err != nil || errPort != nil {
		return "", fmt.Errorf("%q is not a host and port; write %s", address, DefaultAddress)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !isLoopback(host) && !c.authenticates() {
		return "", fmt.Errorf("%s is not a loopback address, and there is no authentication; "+
			"set web.tokens or web.proxy, or listen on 127.0.0.1:%s and reach it with ssh -L %[2]s:127.0.0.1:%[2]s", address, port)
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Listen opens an address that passes CheckAddress, with TLS if a certificate is configured. Port 0 picks a free port.
func (c *Config) Listen(address string) (net.Listener, error) {
	resolved, err := c.resolve(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", resolved)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use; choose another port with --listen", address)
	}
	if err != nil || c.CertFile == "" {
		return listener, err
	}
	certificate, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("web.cert_file and web.key_file: %w", err), listener.Close())
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	return tls.NewListener(listener, config), nil
}

// URL returns the address of the first page.
func (c *Config) URL(listener net.Listener) string {
	if c.CertFile != "" {
		return "https://" + listener.Addr().String() + "/"
	}
	return "http://" + listener.Addr().String() + "/"
}
