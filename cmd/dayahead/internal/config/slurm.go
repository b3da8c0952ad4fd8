package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/model/input"
)

// Slurm is [slurm.Options] as the file has it. Left out, it means the Slurm on PATH.
type Slurm struct {
	// These are for reading with Slurm's tools: their folder, the cluster's name in Slurm, and its slurm.conf.
	BinDir  string `json:"bin_dir"`
	Cluster string `json:"cluster"`
	Conf    string `json:"conf"`

	// These are for reading from slurmrestd instead.
	URL       string `json:"url"`
	User      string `json:"user"`
	TokenFile string `json:"token_file"`
	TokenEnv  string `json:"token_env"`
	CAFile    string `json:"ca_file"`

	TopologyFile string         `json:"topology_file"`
	Timeout      model.Duration `json:"timeout"`

	// These two are passed on to the writer: see [slurm.WriterOptions].
	Nice          bool     `json:"nice"`
	SwitchOptions []string `json:"switch_options"`

	AcceptPreemptions bool `json:"accept_preemptions"`
	PassHigherQOS     bool `json:"pass_higher_qos"`
}

// tokenVariable is the environment variable in which Slurm's own tools look for a token. "scontrol token" prints it
// before the token: SLURM_JWT=eyJ...
const tokenVariable = "SLURM_JWT"

// validate checks that the keys are either all for Slurm's tools or all for slurmrestd. The path ends in a dot.
func (s *Slurm) validate(faults *faultList, path string) {
	if s.URL == "" {
		restKeys := map[string]string{"user": s.User, "token_file": s.TokenFile, "token_env": s.TokenEnv, "ca_file": s.CAFile}
		for key, value := range restKeys {
			if value != "" {
				faults.addAt(path+key, errors.New("it is for slurmrestd; add url, or remove it"))
			}
		}
		return
	}
	for key, value := range map[string]string{"bin_dir": s.BinDir, "cluster": s.Cluster, "conf": s.Conf} {
		if value != "" {
			faults.addAt(path+key, errors.New("it is for Slurm's tools, which are not run if there is a url; remove one of the two"))
		}
	}
	faults.addAt(path+"url", checkURL(s.URL))
	checkSecretKeys(faults, path, "token", s.TokenFile, s.TokenEnv, tokenVariable)
}

// checkURL checks the address of slurmrestd. Its messages leave the address out, which may hold a password.
func checkURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case err == nil && (u.User != nil || u.RawQuery != ""):
		return errors.New("it has a user, password or query; use the keys user and token_file")
	case err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "":
		return nil
	case err == nil && u.Scheme == "unix" && u.Path != "":
		return nil
	}
	return errors.New("it is not the address of slurmrestd; write http://host:6820, https://host or unix:///path")
}

// Reader returns a Slurm cluster's reader, without contacting the cluster.
func (c *Cluster) Reader() (*slurm.Reader, error) {
	s := c.Slurm
	options := slurm.Options{
		Name: c.Name, BinDir: s.BinDir, Cluster: s.Cluster, Conf: s.Conf, URL: s.URL, User: s.User,
		TopologyFile: s.TopologyFile, Timeout: time.Duration(s.Timeout),
		AcceptPreemptions: s.AcceptPreemptions, PassHigherQOS: s.PassHigherQOS,
	}
	// Over a Unix socket slurmrestd knows who calls, so a token is sent there only if one is configured.
	if strings.HasPrefix(strings.ToLower(s.URL), "http") || s.TokenFile != "" || s.TokenEnv != "" {
		options.Token = s.token
	}
	var err error
	if options.Client, err = clientTrusting(s.CAFile); err != nil {
		return nil, fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	reader, err := slurm.NewReader(options)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	return reader, nil
}

// token reads the token from its file or variable at each call, so that it can be rotated.
func (s Slurm) token() (string, error) {
	source, text, err := input.ReadSecret(s.TokenFile, cmp.Or(s.TokenEnv, tokenVariable))
	if err != nil {
		return "", fmt.Errorf("token_file: %w", err)
	}
	token := strings.TrimPrefix(text, tokenVariable+"=")
	if len(strings.Fields(token)) != 1 {
		return "", fmt.Errorf("%s does not hold one token; get one with scontrol token", source)
	}
	return token, nil
}
