package config

import (
	"fmt"
	"strings"
	"time"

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
	CAFile    string `json:"ca_file"`

	Selector  string         `json:"selector"`
	NodeLabel string         `json:"node_label"`
	IdleAfter model.Duration `json:"idle_after"`
	Timeout   model.Duration `json:"timeout"`
}

func (p Prometheus) options() prometheus.Options {
	return prometheus.Options{
		URL: p.URL, Selector: p.Selector, NodeLabel: p.NodeLabel,
		IdleAfter: time.Duration(p.IdleAfter), Timeout: time.Duration(p.Timeout),
	}
}

func (p Prometheus) validate(faults *faultList, path string) {
	if p == (Prometheus{}) {
		return
	}
	for key, fault := range p.options().Faults() {
		faults.addAt(path+"."+key, fault)
	}
	checkTokenKeys(faults, path+".", p.TokenFile, p.TokenEnv, "PROMETHEUS_TOKEN")
}

// Meter returns what measures the use of a cluster's GPUs, or nil for a cluster without a Prometheus. It contacts no
// server.
func (c *Cluster) Meter() (planner.Meter, error) {
	p := c.Prometheus
	if p.URL == "" {
		return nil, nil
	}
	options := p.options()
	if p.TokenFile != "" || p.TokenEnv != "" {
		options.Token = p.token
	}
	var err error
	if options.Client, err = clientTrusting(p.CAFile); err != nil {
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
