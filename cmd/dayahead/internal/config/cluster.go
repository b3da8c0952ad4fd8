package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"dayahead/adapters/slurm"
	"dayahead/model"
	"dayahead/model/input"
	"dayahead/planner"
)

// Cluster names a cluster and says how to reach it.
type Cluster struct {
	Name  string `json:"name"`
	Slurm Slurm  `json:"slurm"`
	// Kueue is nil for a Slurm cluster.
	Kueue *Kueue `json:"kueue"`
	// Mode is empty for that of the file.
	Mode    planner.Mode `json:"mode"`
	Actions Actions      `json:"actions"`

	Prometheus Prometheus `json:"prometheus"`
}

// Slurm is [slurm.Options] as the file has it. Left out, it means the Slurm on PATH.
type Slurm struct {
	BinDir  string `json:"bin_dir"`
	Cluster string `json:"cluster"`
	Conf    string `json:"conf"`

	URL       string `json:"url"`
	User      string `json:"user"`
	TokenFile string `json:"token_file"`
	TokenEnv  string `json:"token_env"`
	CAFile    string `json:"ca_file"`

	TopologyFile string         `json:"topology_file"`
	Timeout      model.Duration `json:"timeout"`

	Nice          bool     `json:"nice"`
	SwitchOptions []string `json:"switch_options"`

	AcceptPreemptions bool `json:"accept_preemptions"`
	PassHigherQOS     bool `json:"pass_higher_qos"`
}

// tokenVariable is where Slurm's own tools look, and what "scontrol token" prints before the token.
const tokenVariable = "SLURM_JWT"

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	tokenShape   = regexp.MustCompile(`eyJ[\w-]+\.[\w.-]+`)
)

func (c *Cluster) validate(d *decoder, path string) {
	switch {
	case strings.TrimSpace(c.Name) == "":
		d.check(path, errors.New("the cluster has no name; add one, such as name: main"))
	case strings.Contains(c.Name, "/"):
		d.check(path+".name", fmt.Errorf("%q has a slash, which joins a cluster's name to a job's; leave it out", c.Name))
	}
	c.validateSteering(d, path)
	c.Prometheus.validate(d, path+".prometheus")
	if c.Kueue != nil {
		c.validateKueue(d, path)
		return
	}
	s, path := &c.Slurm, path+".slurm."
	if s.URL == "" {
		for key, value := range map[string]string{"user": s.User, "token_file": s.TokenFile, "token_env": s.TokenEnv, "ca_file": s.CAFile} {
			if value != "" {
				d.check(path+key, errors.New("it is for slurmrestd; add url, or remove it"))
			}
		}
		return
	}
	for key, value := range map[string]string{"bin_dir": s.BinDir, "cluster": s.Cluster, "conf": s.Conf} {
		if value != "" {
			d.check(path+key, errors.New("it is for Slurm's tools, which are not run if there is a url; remove one of the two"))
		}
	}
	d.check(path+"url", checkURL(s.URL))
	checkTokenKeys(d, path, s.TokenFile, s.TokenEnv, tokenVariable)
}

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
	// A socket can vouch for its user without a token.
	if strings.HasPrefix(strings.ToLower(s.URL), "http") || s.TokenFile != "" || s.TokenEnv != "" {
		options.Token = s.token
	}
	var err error
	if options.Client, err = trusting(s.CAFile); err != nil {
		return nil, fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	reader, err := slurm.NewReader(options)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", c.Name, err)
	}
	return reader, nil
}

// token reads the token anew, so that it can be rotated.
func (s Slurm) token() (string, error) {
	place, text, err := input.ReadSecret(s.TokenFile, cmp.Or(s.TokenEnv, tokenVariable))
	if err != nil {
		return "", fmt.Errorf("token_file: %w", err)
	}
	token := strings.TrimPrefix(text, tokenVariable+"=")
	if len(strings.Fields(token)) != 1 {
		return "", fmt.Errorf("%s does not hold one token; get one with scontrol token", place)
	}
	return token, nil
}
