package slurm

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/internal/timerange"
	"dayahead/adapters/slurm/internal/record"
)

// apiVersions are the values of N in the API versions v0.0.N that Dayahead knows. The newest is tried first, since it
// tells the most.
var apiVersions = []int{45, 44, 43, 42, 41, 40, 39, 38}

// firstAPIWithSegments is the first of those in which a job shows --segment.
const firstAPIWithSegments = 43

// errNoSuchPath is HTTP's 404, which is how slurmrestd refuses a version of the API that it lacks.
var errNoSuchPath = errors.New("slurmrestd does not serve this path")

// restServer is the connection to one slurmrestd. It lives as long as its Reader.
type restServer struct {
	Options
	base   *url.URL
	client *http.Client
	// api is what the last search for a version found. It is nil at first.
	api atomic.Pointer[foundAPI]
}

// foundAPI is the newest version of the API, as the N of v0.0.N, that a release of Slurm was found to serve.
type foundAPI struct {
	version int
	release string
}

// restSession is the source that asks a restServer, for one read: with one token and one version of the API.
type restSession struct {
	*restServer
	user, token string
	version     int
	// controllerClock is from the last list of partitions, and serverClock from the last Date header.
	controllerClock, serverClock clockReading
}

// newRESTServer checks the URL and makes the client. It does not contact the server.
func newRESTServer(o Options) (*restServer, error) {
	base, err := url.Parse(o.URL)
	// A unix URL needs a path, and an http or https URL needs a host.
	if err != nil || base.RawQuery != "" || base.User != nil ||
		(base.Scheme != "unix" || base.Path == "") && (base.Scheme != "http" && base.Scheme != "https" || base.Host == "") {
		return nil, errors.New("the URL of slurmrestd must be http://host:port, https://host:port or unix:///path, with no password or query")
	}
	client := *cmp.Or(o.Client, &http.Client{})
	// Go would send the token's header on to wherever a redirect points.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if base.Scheme == "unix" {
		socket := base.Path
		client.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}}
		base = &url.URL{Scheme: "http", Host: "localhost"} // The dialer ignores the host.
	} else if o.Token == nil {
		return nil, errors.New(`slurmrestd needs a token; make one with "scontrol token"`)
	}
	return &restServer{Options: o, base: base, client: &client}, nil
}

// connect gets the token, and finds a version of the API that the server has. It does so for each read, so that an
// upgrade of Slurm needs no restart.
func (s *restServer) connect(ctx context.Context) (source, clusterInfo, error) {
	c := &restSession{restServer: s}
	if s.Token != nil {
		token, err := s.Token()
		if err != nil {
			return nil, clusterInfo{}, fmt.Errorf("token for slurmrestd: %w", err)
		}
		c.token = strings.TrimPrefix(strings.TrimSpace(token), "SLURM_JWT=") // "scontrol token" prints this prefix.
		if c.token == "" || strings.ContainsAny(c.token, " \r\n") {
			return nil, clusterInfo{}, errors.New(`the token for slurmrestd is empty or more than one word; make one with "scontrol token"`)
		}
		c.user = cmp.Or(s.User, tokenUser(c.token))
	}
	ping, err := c.findVersion(ctx)
	if err != nil {
		return nil, clusterInfo{}, err
	}
	return c, clusterInfo{name: cmp.Or(ping.Cluster, s.Cluster), version: ping.Version}, nil
}

// findVersion sets the session's version, and returns the reply to a ping. It searches again only if the version that
// it found last is gone, or Slurm's release has changed.
func (c *restSession) findVersion(ctx context.Context) (record.Reply, error) {
	if last := c.api.Load(); last != nil {
		c.version = last.version
		reply, err := c.get(ctx, "slurm", "ping", nil, record.Pings)
		upgraded := errors.Is(err, errNoSuchPath) || err == nil && reply.Version != last.release
		if !upgraded {
			return reply, err
		}
	}
	for _, c.version = range apiVersions {
		reply, err := c.get(ctx, "slurm", "ping", nil, record.Pings)
		if errors.Is(err, errNoSuchPath) {
			continue
		}
		if err == nil {
			c.api.Store(&foundAPI{c.version, reply.Version})
		}
		return reply, err
	}
	return record.Reply{}, fmt.Errorf("%s serves no API from v0.0.38 to v0.0.45; check that it is slurmrestd, with the slurmctld plugin",
		c.URL)
}

// tokenUser returns the user that a JSON Web Token names. slurmrestd 22.05 wants that name in a header as well.
func tokenUser(token string) string {
	var claims struct{ Sun, Username string } // "sun" is Slurm's claim for the user's name.
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(payload, &claims) // It is for the server to refuse a malformed token.
	}
	return cmp.Or(claims.Sun, claims.Username)
}

// fetch implements source. It asks for jobs in an older version if the server has one that still shows --exclusive.
func (c *restSession) fetch(ctx context.Context, kind record.Kind) (record.Reply, error) {
	if kind == record.Jobs && c.version > record.LastAPIWithExclusive {
		for version := record.LastAPIWithExclusive; version >= firstAPIWithSegments; version-- {
			older := *c
			older.version = version
			if reply, err := older.fetch(ctx, kind); !errors.Is(err, errNoSuchPath) {
				return reply, err
			}
		}
	}
	return c.get(ctx, "slurm", string(kind), nil, kind)
}

func (c *restSession) topologies(context.Context, []record.Partition) ([]notation.Topology, error) {
	return nil, errors.New("slurmrestd tells no topology, and no topology file is given")
}

func (c *restSession) accounted(ctx context.Context, cluster string, since time.Time) ([]record.Job, error) {
	return accountedSince(since, func(r timerange.Range) ([]record.Job, error) {
		return c.accountedJobs(ctx, cluster, r, url.Values{"skip_steps": {"true"}})
	})
}

// accountedJobs returns the jobs that accounting has for a range of time. It adds the parameters for that to query. It sets
// no filter on state, since the versions do not agree on how to give several.
func (c *restSession) accountedJobs(
	ctx context.Context, cluster string, r timerange.Range, query url.Values,
) ([]record.Job, error) {
	const nothingFound = 9003 // Slurm's error number for an empty result.
	query.Set("start_time", r.Start())
	if !r.Until.IsZero() {
		query.Set("end_time", r.End())
	}
	cluster = cmp.Or(cluster, c.Name)
	if cluster != "" {
		query.Set("cluster", cluster)
	}
	if c.version >= 40 {
		query.Set("show_duplicates", "true")
		// Otherwise, once any flag is given, each job's start and end are cut to the time asked for.
		query.Set("disable_truncate_usage_time", "true")
	}
	reply, err := c.get(ctx, "slurmdb", "jobs", query, record.Jobs)
	if replyErr, ok := errors.AsType[*record.ReplyError](err); ok && replyErr.Number == nothingFound && !timerange.Refused(replyErr.Text) {
		return nil, nil
	}
	return reply.Jobs, err
}
