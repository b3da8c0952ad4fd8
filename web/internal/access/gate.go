package access

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Reader is the caller: the person or program that made a request. The API's schema takes its name from this type.
type Reader struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Limited is set if the caller may see only the jobs of Teams.
	Limited bool     `json:"limited,omitzero"`
	Teams   []string `json:"teams,omitzero"`
}

// Sees reports whether the caller may know the details of a team's jobs.
func (r Reader) Sees(team string) bool {
	return !r.Limited || team != "" && slices.Contains(r.Teams, team)
}

// Gate identifies callers by a bearer token or by a trusted proxy's headers. If neither is configured, everyone is an
// operator.
type Gate struct {
	// tokens is keyed by each secret's hash, so that the time that a look-up takes reveals nothing of a secret.
	tokens map[[sha256.Size]byte]Reader
	proxy  Proxy
	// networks are the proxy's addresses, from which its headers are trusted.
	networks []netip.Prefix
}

// NewGate reads the tokens' secrets, and fails if two tokens have the same.
func NewGate(tokens []Token, proxy Proxy) (*Gate, error) {
	networks, err := proxy.networks()
	if err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	}
	g := &Gate{tokens: map[[sha256.Size]byte]Reader{}, proxy: proxy, networks: networks}
	for _, t := range tokens {
		secret, err := t.secret()
		if err = cmp.Or(t.Check(), err); err != nil {
			return nil, fmt.Errorf("token %s: %w", t.Name, err)
		}
		digest := sha256.Sum256([]byte(secret))
		if other, taken := g.tokens[digest]; taken {
			return nil, fmt.Errorf("tokens %s and %s have the same secret; give each its own", other.Name, t.Name)
		}
		g.tokens[digest] = Reader{Name: t.Name, Role: t.Role, Limited: t.Teams != nil, Teams: t.Teams}
	}
	return g, nil
}

// Identify returns who made a request, or an error that tells them how to sign in. After an unknown token it still
// tries the proxy's headers, since a proxy may pass on a token of its own.
func (g *Gate) Identify(r *http.Request) (Reader, error) {
	if len(g.tokens) == 0 && len(g.networks) == 0 {
		return Reader{Name: "local user", Role: Operator}, nil
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if caller, known := g.tokens[sha256.Sum256([]byte(strings.TrimSpace(secret)))]; known && strings.EqualFold(scheme, "Bearer") {
		return caller, nil
	}
	if caller, ok := g.byProxy(r); ok {
		return caller, nil
	}
	if secret != "" {
		return Reader{}, errors.New("this token is not known; ask an operator for one")
	}
	return Reader{}, errors.New(`sign in: send a token as "Authorization: Bearer", or come through the site's proxy`)
}

// byProxy returns the caller that a trusted proxy's headers name, or false if there is none.
func (g *Gate) byProxy(r *http.Request) (Reader, bool) {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	trusted := err == nil && slices.ContainsFunc(g.networks, func(n netip.Prefix) bool { return n.Contains(peer.Addr().Unmap()) })
	// A repeated header is refused: the proxy has then added its value to the client's, which may be forged.
	users := r.Header.Values(cmp.Or(g.proxy.UserHeader, "X-Forwarded-User"))
	groups := r.Header.Values(cmp.Or(g.proxy.GroupsHeader, "X-Forwarded-Groups"))
	if !trusted || len(users) != 1 || users[0] == "" || len(groups) > 1 {
		return Reader{}, false
	}
	caller := Reader{Name: users[0], Role: Viewer, Limited: g.proxy.OwnTeams}
	// groups has one header value at most, which is a list with commas.
	for group := range strings.SplitSeq(strings.Join(groups, ""), ",") {
		group = strings.TrimSpace(group)
		if slices.Contains(g.proxy.Operators, group) {
			return Reader{Name: caller.Name, Role: Operator}, true
		}
		if caller.Limited && group != "" {
			caller.Teams = append(caller.Teams, group)
		}
	}
	return caller, true
}
