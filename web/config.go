package web

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"dayahead/model/input"
	"dayahead/web/internal/access"
)

// Config is the web section of the configuration. With the zero value the server listens only on loopback, and treats
// everyone as an operator.
type Config struct {
	// Hosts are the host names by which the server may be reached, besides localhost and IP addresses.
	Hosts  []string `json:"hosts"`
	Tokens []Token  `json:"tokens"`
	Proxy  Proxy    `json:"proxy"`
	// CertFile and KeyFile make the server speak HTTPS.
	CertFile string `json:"cert_file"`
	KeyFile  string `json:"key_file"`
	// Webhook is a URL that is told of deadlines at risk, waiting advice and failed cycles.
	// WebhookFile or the environment variable WebhookEnv may hold it instead.
	Webhook     string `json:"webhook"`
	WebhookFile string `json:"webhook_file"`
	WebhookEnv  string `json:"webhook_env"`
}

// The ways to sign in.
type (
	// Token is a bearer token with a role.
	Token = access.Token
	// Proxy is a reverse proxy whose headers are trusted.
	Proxy = access.Proxy
)

// Validate calls report with a key's path within the section, such as tokens[0], and what is wrong with it. The fault
// may be nil, which means that nothing is.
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
	switch {
	case c.Webhook != "" && !isHTTP(c.Webhook):
		report("webhook", errors.New("it is not an http:// or https:// URL"))
	case c.Webhook != "" && c.WebhookFile+c.WebhookEnv != "":
		report("webhook", errors.New("webhook_file or webhook_env is set too; keep one of them"))
	case c.WebhookFile != "" && c.WebhookEnv != "":
		report("webhook_env", errors.New("webhook_file is set too; remove one of the two"))
	case strings.Contains(c.WebhookFile, "://"):
		report("webhook_file", errors.New("it looks like a URL; put that in a file, and write the file's path here"))
	}
}

func isHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// readWebhook sets Webhook from WebhookFile or WebhookEnv, if either is set.
func (c *Config) readWebhook() error {
	if c.WebhookFile == "" && c.WebhookEnv == "" {
		return nil
	}
	source, address, err := input.ReadSecret(c.WebhookFile, c.WebhookEnv)
	switch {
	case err != nil:
		return fmt.Errorf("webhook: %w", err)
	case !isHTTP(address):
		return fmt.Errorf("webhook: %s does not hold an http:// or https:// URL", source)
	}
	c.Webhook = address
	return nil
}

// Paths returns pointers to the fields that name files, so that they can be made absolute.
func (c *Config) Paths() []*string {
	paths := []*string{&c.CertFile, &c.KeyFile, &c.WebhookFile}
	for i := range c.Tokens {
		paths = append(paths, &c.Tokens[i].File)
	}
	return paths
}

// authenticates reports whether callers must sign in, by a token or through a proxy.
func (c *Config) authenticates() bool { return len(c.Tokens) > 0 || len(c.Proxy.From) > 0 }
