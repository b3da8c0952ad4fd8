package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"dayahead/adapters/prometheus"
	"dayahead/model"
	"dayahead/model/input"
	"dayahead/planner"
)

// Prometheus is [prometheus.Options] as the file has it. Left out, the cluster's GPUs are not monitored.
type Prometheus struct {
	URL       string `json:"url"`
	TokenFile string `json:"token_file"`
	TokenEnv  string `json:"token_env"`
	// User and its password are for basic authentication, in place of a token.
	User         string `json:"user"`
	PasswordFile string `json:"password_file"`
	PasswordEnv  string `json:"password_env"`
	// Headers has values by the header's name. HeaderFiles has the paths of files, for values that are secret.
	Headers     map[string]string `json:"headers"`
	HeaderFiles map[string]string `json:"header_files"`

	CAFile   string `json:"ca_file"`
	CertFile string `json:"cert_file"`
	KeyFile  string `json:"key_file"`

	Selector  string         `json:"selector"`
	NodeLabel string         `json:"node_label"`
	IdleAfter model.Duration `json:"idle_after"`
	Timeout   model.Duration `json:"timeout"`
}

func (p Prometheus) options() prometheus.Options {
	o := prometheus.Options{
		URL: p.URL, User: p.User, Headers: p.headers, Selector: p.Selector, NodeLabel: p.NodeLabel,
		IdleAfter: time.Duration(p.IdleAfter), Timeout: time.Duration(p.Timeout),
	}
	if p.TokenFile != "" || p.TokenEnv != "" {
		o.Token = p.token
	}
	if p.PasswordFile != "" || p.PasswordEnv != "" {
		o.Password = p.password
	}
	return o
}

func (p Prometheus) validate(faults *faultList, path string) {
	if reflect.ValueOf(p).IsZero() {
		return
	}
	for key, fault := range p.options().Faults() {
		faults.addAt(path+"."+key, fault)
	}
	checkSecretKeys(faults, path+".", "token", p.TokenFile, p.TokenEnv, "PROMETHEUS_TOKEN")
	checkSecretKeys(faults, path+".", "password", p.PasswordFile, p.PasswordEnv, "PROMETHEUS_PASSWORD")
	p.validateHeaders(faults, path)
	switch {
	case p.CertFile != "" && p.KeyFile == "":
		faults.addAt(path+".cert_file", errors.New("it needs key_file too"))
	case p.CertFile == "" && p.KeyFile != "":
		faults.addAt(path+".key_file", errors.New("it needs cert_file too"))
	case p.CertFile != "" && !strings.HasPrefix(p.URL, "https:"):
		faults.addAt(path+".cert_file", errors.New("it is used only with a url that begins with https://"))
	}
}

// headerName matches the names that headers have in practice.
var headerName = regexp.MustCompile(`^[\w.-]+$`)

func (p Prometheus) validateHeaders(faults *faultList, path string) {
	options := p.options()
	isSet := map[string]bool{"authorization": options.Token != nil || options.Password != nil}
	check := func(key string, headers map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			at := path + "." + key + "." + name
			switch lower := strings.ToLower(name); {
			case !headerName.MatchString(name):
				faults.addAt(path+"."+key, errors.New("a key is not the name of a header; write one such as X-Scope-OrgID"))
			case isSet[lower]:
				faults.addAt(at, errors.New("another key sets this header too; keep one of the two"))
			case lower == "authorization" && key == "headers":
				faults.addAt(at, errors.New("a secret does not belong in this file; use token_file, password_file or header_files"))
			case !isOneLine(headers[name]):
				faults.addAt(at, errors.New("it must be one line of text"))
			default:
				isSet[lower] = true
			}
		}
	}
	check("headers", p.Headers)
	check("header_files", p.HeaderFiles)
}

func isOneLine(text string) bool { return text != "" && !strings.ContainsFunc(text, unicode.IsControl) }

// Meter returns what measures the use of a cluster's GPUs, or nil for a cluster without a Prometheus. It contacts no
// server.
func (c *Cluster) Meter() (planner.Meter, error) {
	p := c.Prometheus
	if p.URL == "" {
		return nil, nil
	}
	options := p.options()
	var err error
	if options.Client, err = clientWithCertificate(p.CAFile, p.CertFile, p.KeyFile); err != nil {
		return nil, fmt.Errorf("cluster %s: prometheus: %w", c.Name, err)
	}
	meter, err := prometheus.NewMeter(options)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	return meter, nil
}

// token reads the token from its file or variable at each call, so that it can be rotated.
func (p Prometheus) token() (string, error) {
	source, text, err := input.ReadSecret(p.TokenFile, p.TokenEnv)
	if err != nil {
		return "", fmt.Errorf("token_file: %w", err)
	}
	if len(strings.Fields(text)) != 1 {
		return "", fmt.Errorf("%s does not hold one token", source)
	}
	return text, nil
}

// password is token for the password, which may have spaces in it.
func (p Prometheus) password() (string, error) {
	return readLine("password_file", p.PasswordFile, p.PasswordEnv)
}

// headers returns the further headers, and reads those in files at each call.
func (p Prometheus) headers() (map[string]string, error) {
	headers := map[string]string{}
	maps.Copy(headers, p.Headers)
	for name, file := range p.HeaderFiles {
		var err error
		if headers[name], err = readLine("header_files."+name, file, ""); err != nil {
			return nil, err
		}
	}
	return headers, nil
}

// readLine reads a secret of one line from a file or a variable. key names the file in an error.
func readLine(key, file, variable string) (string, error) {
	source, text, err := input.ReadSecret(file, variable)
	if err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	if !isOneLine(text) {
		return "", fmt.Errorf("%s does not hold one line of text", source)
	}
	return text, nil
}
