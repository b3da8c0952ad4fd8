package web

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"dayahead/web/internal/access"
)

// Config is the web section of the configuration. The zero value serves loopback, to everyone, as an operator.
type Config struct {
	// Hosts are the names that the server goes by, besides localhost and IP addresses.
	Hosts  []string `json:"hosts"`
	Tokens []Token  `json:"tokens"`
	Proxy  Proxy    `json:"proxy"`
	// CertFile and KeyFile make the server speak HTTPS.
	CertFile string `json:"cert_file"`
	KeyFile  string `json:"key_file"`
	// Webhook is a URL that is told of deadlines at risk, waiting advice and failed cycles.
	Webhook string `json:"webhook"`
}

// The ways to sign in.
type (
	// Token is a bearer token with a role.
	Token = access.Token
	// Proxy is a reverse proxy whose headers are trusted.
	Proxy = access.Proxy
)

// Validate reports each key's fault, or nil, by its path within the section.
func (c *Config) Validate(report func(path string, fault error)) {
	for i, host := range c.Hosts {
		if host == "" || strings.ContainsAny(host, ":/* ") {
			report(fmt.Sprintf("hosts[%d]", i), fmt.Errorf("%q is not a host name; write dayahead.example.org, without scheme or port", host))
		}
	}
	if len(c.Hosts) > 0 && !c.authenticates() {
		report("hosts", errors.New("others could reach the pages by these names, and there is no authentication; set web.tokens or web.proxy"))
	}
	for i, token := range c.Tokens {
		report(fmt.Sprintf("tokens[%d]", i), token.Check())
	}
	report("proxy", c.Proxy.Check())
	if c.CertFile != "" && c.KeyFile == "" {
		report("cert_file", errors.New("key_file is missing"))
	}
	if c.KeyFile != "" && c.CertFile == "" {
		report("key_file", errors.New("cert_file is missing"))
	}
	if u, err := url.Parse(c.Webhook); c.Webhook != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		report("webhook", errors.New("it is not an http:// or https:// URL"))
	}
}

// Paths returns the fields that name files.
func (c *Config) Paths() []*string {
	paths := []*string{&c.CertFile, &c.KeyFile}
	for i := range c.Tokens {
		paths = append(paths, &c.Tokens[i].File)
	}
	return paths
}

func (c *Config) authenticates() bool { return len(c.Tokens) > 0 || len(c.Proxy.From) > 0 }
