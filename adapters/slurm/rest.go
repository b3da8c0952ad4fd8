package slurm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/excerpt"
)

// apiVersions are the last parts of v0.0.N, in the order in which they are tried: first the ones run against real Slurm.
var apiVersions = []int{42, 38, 44, 43, 41, 40, 39, 45}

var errNoSuchPath = errors.New("slurmrestd does not serve this path")

// server is one slurmrestd.
type server struct {
	Options
	base   *url.URL
	client *http.Client
	// api is the version that last worked.
	api atomic.Int32
}

// session asks a server with one token and one version of the API.
type session struct {
	*server
	user, token string
	version     int
}

func newServer(o Options) (*server, error) {
	base, err := url.Parse(o.URL)
	if err != nil || base.RawQuery != "" || base.User != nil ||
		(base.Scheme != "unix" || base.Path == "") && (base.Scheme != "http" && base.Scheme != "https" || base.Host == "") {
		return nil, errors.New("the URL of slurmrestd must be http://host:port, https://host:port or unix:///path, with no password or query")
	}
	client := *cmp.Or(o.Client, &http.Client{})
	// Go would send the token's header on to wherever a redirect points.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if socket := base.Path; base.Scheme == "unix" {
		client.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}}
		base = &url.URL{Scheme: "http", Host: "localhost"}
	} else if o.Token == nil {
		return nil, errors.New(`slurmrestd needs a token; make one with "scontrol token"`)
	}
	return &server{Options: o, base: base, client: &client}, nil
}

// connect finds a version of the API that the server has, so an upgrade of Slurm needs no restart.
func (s *server) connect(ctx context.Context) (source, about, error) {
	c := &session{server: s}
	if s.Token != nil {
		token, err := s.Token()
		if err != nil {
			return nil, about{}, fmt.Errorf("token for slurmrestd: %w", err)
		}
		c.token = strings.TrimPrefix(strings.TrimSpace(token), "SLURM_JWT=") // as "scontrol token" prints it
		if c.token == "" || strings.ContainsAny(c.token, " \r\n") {
			return nil, about{}, errors.New(`the token for slurmrestd is empty or more than one word; make one with "scontrol token"`)
		}
		c.user = cmp.Or(s.User, tokenUser(c.token))
	}
	versions := apiVersions
	if known := int(s.api.Load()); known != 0 {
		versions = slices.Concat([]int{known}, versions)
	}
	for _, c.version = range versions {
		reply, err := c.get(ctx, "slurm", "ping", nil, record.Pings)
		if errors.Is(err, errNoSuchPath) {
			continue
		}
		if err != nil {
			return nil, about{}, err
		}
		s.api.Store(int32(c.version))
		return c, about{name: cmp.Or(reply.Cluster, s.Cluster), version: reply.Version}, nil
	}
	return nil, about{}, fmt.Errorf("%s serves no API from v0.0.38 to v0.0.45; check that it is slurmrestd, with the slurmctld plugin", s.URL)
}

// tokenUser returns the user that a JWT names, whom slurmrestd 22.05 wants in a header as well.
func tokenUser(token string) string {
	var claims struct{ Sun, Username string }
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims) // it is for the server to judge the token
	}
	return cmp.Or(claims.Sun, claims.Username)
}

func (c *session) fetch(ctx context.Context, kind record.Kind) (record.Reply, error) {
	return c.get(ctx, "slurm", string(kind), nil, kind)
}

func (c *session) topology(context.Context) (notation.Topology, error) {
	return notation.Topology{}, errors.New("slurmrestd tells no topology, and no topology file is given")
}

func (c *session) accounted(ctx context.Context, cluster string, since time.Time) ([]record.Job, error) {
	return c.accountedJobs(ctx, cluster, since, url.Values{"skip_steps": {"true"}})
}

// accountedJobs sets no filter on state, since the versions do not agree on how to give several.
func (c *session) accountedJobs(ctx context.Context, cluster string, since time.Time, query url.Values) ([]record.Job, error) {
	const nothingFound = 9003
	query.Set("start_time", fmt.Sprintf("uts%d", max(1, since.Unix())))
	if cluster = cmp.Or(cluster, c.Name); cluster != "" {
		query.Set("cluster", cluster)
	}
	if c.version >= 40 {
		query.Set("show_duplicates", "true")
		// Otherwise, once any flag is given, each job's start and end are cut to the time asked for.
		query.Set("disable_truncate_usage_time", "true")
	}
	reply, err := c.get(ctx, "slurmdb", "jobs", query, record.Jobs)
	if refusal, ok := errors.AsType[*record.ReplyError](err); ok && refusal.Number == nothingFound {
		return nil, nil
	}
	return reply.Jobs, err
}

func (c *session) get(ctx context.Context, service, path string, query url.Values, kind record.Kind) (record.Reply, error) {
	target := c.base.JoinPath(service, fmt.Sprintf("v0.0.%d", c.version), path)
	where := target.String()
	target.RawQuery = query.Encode()
	status, body, err := c.download(ctx, target.String())
	if err != nil {
		return record.Reply{}, fmt.Errorf("GET %s: %w", where, err)
	}
	reply, err := record.Decode(kind, body, nil)
	_, refused := errors.AsType[*record.ReplyError](err)
	if status != http.StatusOK && !refused {
		err = fmt.Errorf("%q", excerpt.Of(strings.Join(strings.Fields(string(body)), " ")))
	}
	switch {
	case err == nil:
		return reply, nil
	case status == http.StatusNotFound:
		err = errNoSuchPath
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNetworkAuthenticationRequired:
		err = fmt.Errorf(`%w; the token is wrong or has expired, so make a new one with "scontrol token"`, err)
	case status == http.StatusInternalServerError && c.version < 40 && service == "slurm":
		err = fmt.Errorf("%w; this version says no more when the token is wrong or slurmctld is down", err)
	}
	return record.Reply{}, fmt.Errorf("GET %s: HTTP %d: %w", where, status, err)
}

func (c *session) download(ctx context.Context, target string) (status int, body []byte, err error) {
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, target, nil)
	if err != nil {
		return 0, nil, err
	}
	// slurmrestd drops a connection after an error without saying so.
	request.Close = true
	request.Header.Set("Accept", "application/json")
	if c.token != "" {
		request.Header.Set("X-SLURM-USER-TOKEN", c.token)
	}
	if c.user != "" {
		request.Header.Set("X-SLURM-USER-NAME", c.user)
	}
	response, err := c.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		var whole answer
		_, err = io.Copy(&whole, response.Body)
		body = whole.text.Bytes()
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the caller names the URL
	}
	switch {
	case err != nil && ctx.Err() == nil && limited.Err() != nil:
		return 0, nil, fmt.Errorf("no answer in %s; if slurmrestd is up, raise the timeout", c.Timeout)
	case err != nil:
		return 0, nil, err
	case c.token != "" && bytes.Contains(body, []byte(c.token)): // a proxy's error page may echo the request
		body = bytes.ReplaceAll(body, []byte(c.token), []byte("[token]"))
	}
	return response.StatusCode, body, nil
}
