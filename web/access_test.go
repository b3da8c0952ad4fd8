package web

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner"
	"dayahead/web/internal/view"
)

func TestAnotherAddressNeedsAuthentication(t *testing.T) {
	open, guarded := Config{}, withTokens(t)
	for address, want := range map[string]string{":80": "127.0.0.1:80", "localhost:0": "127.0.0.1:0", "[::1]:80": "[::1]:80"} {
		got, err := open.resolve(address)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, address := range []string{"0.0.0.0:80", "[::]:80", "example.org:80"} {
		assert.ErrorContains(t, open.CheckAddress(address), "no authentication")
		assert.NoError(t, guarded.CheckAddress(address))
	}
	assert.ErrorContains(t, open.CheckAddress("8080"), "not a host and port")
	assert.ErrorContains(t, open.CheckAddress("localhost:70000"), "not a host and port")
}

func TestABusyPortIsExplained(t *testing.T) {
	var c Config
	first, err := c.Listen("127.0.0.1:0")
	require.NoError(t, err)
	defer first.Close()
	_, err = c.Listen(first.Addr().String())
	assert.ErrorContains(t, err, "already in use; choose another port with --listen")
}

func TestACertificateMakesItHTTPS(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	c := Config{CertFile: filepath.Join(t.TempDir(), "cert"), KeyFile: filepath.Join(t.TempDir(), "key")}
	_, err = c.Listen("127.0.0.1:0")
	assert.ErrorContains(t, err, "web.cert_file")

	require.NoError(t, os.WriteFile(c.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(c.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	response, err := lender.Client().Get(newSite(t, c).url + "/healthz")
	require.NoError(t, err)
	defer response.Body.Close()
	assert.NotNil(t, response.TLS)
	assert.Equal(t, http.StatusOK, response.StatusCode)
}

func TestABadSectionIsExplained(t *testing.T) {
	for want, c := range map[string]Config{
		`tokens[0]: unknown role "admin"`:    {Tokens: []Token{{Name: "a", File: "f", Role: "admin"}}},
		"tokens[0]: it has no file":          {Tokens: []Token{{Name: "a", Role: "viewer"}}},
		"decides for all teams":              {Tokens: []Token{{Name: "a", File: "f", Role: "operator", Teams: []string{"x"}}}},
		"proxy: from is missing":             {Proxy: Proxy{OwnTeams: true}},
		"would let anyone claim":             {Proxy: Proxy{From: []string{"0.0.0.0/0"}}},
		"not an address or a network":        {Proxy: Proxy{From: []string{"nginx"}}},
		"there is no authentication":         {Hosts: []string{"example.org"}},
		"without scheme or port":             {Hosts: []string{"example.org:80"}},
		"cert_file: key_file is missing":     {CertFile: "c"},
		"webhook: it is not an http:// or h": {Webhook: "example.org/hook"},
	} {
		var faults string
		c.Validate(func(path string, fault error) { faults += fmt.Sprintf("%s: %v\n", path, fault) })
		assert.Contains(t, faults, want)
	}
	c := withTokens(t)
	for secret, want := range map[string]string{"": "at least 16", "short": "at least 16", viewer: "the same secret"} {
		require.NoError(t, os.WriteFile(c.Tokens[0].File, []byte(secret), 0o600))
		_, err := New(Options{Config: c})
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyOwnHostsAreAnswered(t *testing.T) {
	named := withTokens(t)
	named.Hosts = []string{"dayahead.example.org"}
	open, guarded := newSite(t, Config{}), newSite(t, named)
	for host, want := range map[string][2]int{
		"localhost:8080": {200, 200}, "[::1]": {200, 200}, "Dayahead.example.org:443": {403, 200}, "192.0.2.7:8080": {403, 200},
		"example.org": {403, 403}, "localhost.example.org:8080": {403, 403}, "127.0.0.1.example.org": {403, 403},
	} {
		assert.Equal(t, want, [2]int{open.ask("", "GET /", "Host", host).status, guarded.ask("", "GET /", "Host", host).status}, host)
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	s := newSite(t, Config{}).step(0)
	for _, line := range []string{"GET /api/v1/plan", "POST /api/v1/replan"} {
		assert.Equal(t, http.StatusForbidden, s.ask("", line, "Sec-Fetch-Site", "cross-site").status, line)
		assert.Equal(t, http.StatusForbidden, s.ask("", line, "Sec-Fetch-Site", "same-site").status, line)
		assert.Equal(t, http.StatusForbidden, s.ask("", line, "Origin", "https://example.org").status, line)
	}
	link := []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}
	assert.Equal(t, http.StatusOK, s.ask("", "GET /jobs/4711", link...).status, "a link from a chat opens")
	assert.Equal(t, http.StatusForbidden, s.ask("", "POST /api/v1/replan", link...).status, "a form on another site does not")
	asked, err := s.server.options.Planner.Asked(t.Context())
	require.NoError(t, err)
	assert.False(t, asked)
	assert.Equal(t, http.StatusOK, s.ask("", "POST /api/v1/replan", "Origin", s.url).status)
}

func TestOnlyATrustedProxyNamesReaders(t *testing.T) {
	proxy := Proxy{From: []string{"127.0.0.1"}, Operators: []string{"admins"}, OwnTeams: true}
	s := newSite(t, Config{Proxy: proxy}).step(0)
	as := func(groups string) []string { return []string{"X-Forwarded-User", "ann", "X-Forwarded-Groups", groups} }
	assert.Equal(t, http.StatusUnauthorized, s.ask("", "GET /api/v1/status").status)
	assert.Equal(t, http.StatusUnauthorized, s.ask("", "GET /api/v1/status", append(as("admins"), as("vision")...)...).status)
	assert.Equal(t, http.StatusOK, s.ask("", "GET /api/v1/jobs/4711/why", as("staff, vision")...).status)
	assert.Equal(t, http.StatusNotFound, s.ask("", "GET /api/v1/jobs/4711/why", as("")...).status)
	approve := fmt.Sprintf("POST /api/v1/advice/%d/approve", s.pauseAdvice().ID)
	assert.Equal(t, http.StatusForbidden, s.ask("", approve, as("vision")...).status)
	assert.Equal(t, "ann", document[planner.Advice](s, "", approve, as("vision,admins")...).DecidedBy)

	proxy.From = []string{"192.0.2.0/24"}
	assert.Equal(t, http.StatusUnauthorized, newSite(t, Config{Proxy: proxy}).ask("", "GET /api/v1/status", as("admins")...).status)
}

func TestAViewerCannotDecide(t *testing.T) {
	s := newSite(t, withTokens(t)).step(0)
	for _, decision := range []string{"approve", "reject"} {
		assert.Equal(t, http.StatusForbidden, s.ask(viewer, fmt.Sprintf("POST /api/v1/advice/%d/%s", s.pauseAdvice().ID, decision)).status)
	}
	assert.Equal(t, planner.AdviceOpen, s.step(time.Second).pauseAdvice().State)
}

func TestAMemberSeesOnlyTheirTeamsJobs(t *testing.T) {
	s := newSite(t, withTokens(t)).step(0)
	document[planner.Advice](s, operator, fmt.Sprintf("POST /api/v1/advice/%d/reject", s.pauseAdvice().ID))
	s.step(30 * time.Minute)
	for _, line := range []string{
		"GET /api/v1/plan", "GET /api/v1/timeline", "GET /api/v1/timeline?cycle=1", "GET /api/v1/snapshot", "GET /api/v1/score",
		"GET /api/v1/advice?show=all", "GET /api/v1/advice/1", "GET /api/v1/jobs/steady/why", `POST /api/v1/what-if {"add_racks": {"gpu": 1}}`,
		"GET /api/v1/queue",
	} {
		const others = `speech|urgent|doomed`
		assert.Regexp(t, others, s.ask(viewer, line).body, line)
		assert.NotRegexp(t, others, s.ask(member, line).body, line)
	}
	assert.Equal(t, http.StatusForbidden, s.ask(member, "GET /api/v1/journal").status)
	assert.Equal(t, http.StatusNotFound, s.ask(member, `POST /api/v1/what-if {"deadlines": {"steady": "2026-03-04T00:00:00Z"}}`).status)
	assert.Equal(t, markupName, document[planner.Explanation](s, member, "GET /api/v1/jobs/4711/why").Name)
	assert.Len(t, document[view.Timeline](s, member, "GET /api/v1/timeline").Jobs, 5, "the others keep their shape")
}

func TestAMemberLearnsHowOtherTeamsJobsAreDelayed(t *testing.T) {
	s := newShadowSite(t, withTokens(t)).step(0)
	affected := document[planner.Answer](s, member, `POST /api/v1/what-if {"add_racks": {"gpu": 1}}`).Affected
	assert.True(t, slices.ContainsFunc(affected, func(e planner.Effect) bool { return e.ID == "" && e.Delay < 0 }), affected)
}

// The reasons come from the real planner, so this fails if one of them is reworded past the censor.
func TestAMemberLearnsNoBlocksFreeText(t *testing.T) {
	for name, c := range map[string]struct {
		nodes int
		from  time.Duration
	}{"some nodes are shut": {1, 0}, "all nodes are shut": {3, 0}, "the limit reaches a block": {3, time.Hour}} {
		s := newShadowSite(t, withTokens(t)).submit("4712", "vision", "train")
		s.edits = append(s.edits, func(state *model.State) {
			state.Jobs = state.Jobs[len(state.Jobs)-1:]
			state.Jobs[0].GPUs, state.Jobs[0].Nodes = 24, 3
			state.Blocks = []model.Block{{
				Nodes: state.Sites[0].Pools[0].Nodes()[:c.nodes], Reason: "reservation for (all of) speech",
				From: morning.Add(c.from), Until: morning.Add(5 * time.Hour),
			}}
		})
		s.step(0)
		assert.Contains(t, s.ask(viewer, "GET /api/v1/queue").body, "(reservation for (all of) speech", name)
		assert.Contains(t, s.ask(member, "GET /api/v1/queue").body, "(reservation", name)
		for _, route := range []string{"queue", "jobs/4712/why", "plan", "timeline"} {
			assert.NotContains(t, s.ask(member, "GET /api/v1/"+route).body, "speech", "%s: %s", name, route)
		}
	}
}

func TestAMemberFindsTheirJobByANameThatOthersUseToo(t *testing.T) {
	s := newShadowSite(t, withTokens(t))
	s.submit("vision/a", "vision", "train").submit("speech/b", "speech", "train").submit("speech/c", "speech", "eval").submit("speech/d", "speech", "eval")
	s.submit("80_1", "vision", "sweep").submit("80_2", "vision", "sweep").submit("81", "speech", "sweep")
	s.submit("90", "vision", "twice").submit("91", "vision", "twice").submit("92", "speech", "twice").submit("93", "vision", "steady").step(0)
	why := func(name string) string { return "GET /api/v1/jobs/" + url.PathEscape(name) + "/why" }

	assert.Contains(t, s.ask(viewer, why("train")).body, "speech/b")
	for name, id := range map[string]string{"train": "vision/a", "jobset/train": "vision/a", "a": "vision/a", "sweep": "80_", "steady": "93"} {
		assert.Contains(t, document[planner.Explanation](s, member, why(name)).ID, id, name)
	}
	assert.Regexp(t, `write 90 or 91"`, s.ask(member, why("twice")).body)
	for _, name := range []string{"eval", "speech/train", "81"} {
		assert.Equal(t, strings.ReplaceAll(s.ask(member, why("none")).body, "none", name), s.ask(member, why(name)).body, "as for no job at all")
	}
	document[planner.Answer](s, member, `POST /api/v1/what-if {"deadlines": {"train": "2026-03-04T00:00:00Z"}}`)
}

func TestAMemberLearnsNoOtherTeamsHours(t *testing.T) {
	s := newSite(t, withTokens(t), withBudgets).step(0)
	asking := func(account string) string {
		return fmt.Sprintf(`POST /api/v1/what-if {"submit": {"gpus": 1, "account": %q}}`, account)
	}
	assert.Contains(t, s.ask(viewer, asking("speech")).body, "GPU-hours")
	assert.Equal(t, http.StatusForbidden, s.ask(member, asking("speech")).status)
	assert.Contains(t, s.ask(member, asking("vision")).body, "GPU-hours")
	assert.NotContains(t, s.ask(member, asking("")).body, "GPU-hours")
}

func TestAMemberLearnsNoCauseOfAFault(t *testing.T) {
	s := newSite(t, withTokens(t))
	s.cutOff.Store(true)
	s.step(0)
	assert.Contains(t, s.ask(viewer, "GET /api/v1/plan").body, "connection refused")
	for _, route := range []string{"plan", "timeline", "summary", "score", "status", "teams"} {
		assert.NotContains(t, s.ask(member, "GET /api/v1/"+route).body, "connection refused", route)
	}
	unread := view.Timeline{LeftAlone: []model.LeftAlone{{Kind: "cluster", ID: "ams", Reason: "job 7 is garbled"}}}
	assert.NotContains(t, unread.For(func(string) bool { return false }).LeftAlone[0].Reason, "job 7")
}
