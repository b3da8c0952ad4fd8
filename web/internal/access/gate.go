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

// Reader is who made a request.
type Reader struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Limited says that they see only the jobs of Teams.
	Limited bool     `json:"limited,omitzero"`
	Teams   []string `json:"teams,omitzero"`
}

// Sees reports whether the reader may know the details of a team's jobs.
func (r Reader) Sees(team string) bool {
	return !r.Limited || team != "" && slices.Contains(r.Teams, team)
}

// Gate tells readers by token or by a proxy's headers. With neither, everyone is an operator.
type Gate struct {
	// tokens go by digest, so that the time of a look-up tells nothing of a secret.
	tokens   map[[sha256.Size]byte]Reader
	proxy    Proxy
	networks []netip.Prefix
}

// NewGate reads the tokens' files.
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
		if other, twice := g.tokens[digest]; twice {
			return nil, fmt.Errorf("tokens %s and %s have the same secret; give each its own", other.Name, t.Name)
		}
		g.tokens[digest] = Reader{Name: t.Name, Role: t.Role, Limited: t.Teams != nil, Teams: t.Teams}
	}
	return g, nil
}

// Identify fails for a request that names nobody. A proxy may pass on a token of its own, so an unknown one does not stop it.
func (g *Gate) Identify(r *http.Request) (Reader, error) {
	if len(g.tokens) == 0 && len(g.networks) == 0 {
		return Reader{Name: "local user", Role: Operator}, nil
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if reader, known := g.tokens[sha256.Sum256([]byte(strings.TrimSpace(secret)))]; known && strings.EqualFold(scheme, "Bearer") {
		return reader, nil
	}
	if reader, vouched := g.byProxy(r); vouched {
		return reader, nil
	}
	if secret != "" {
		return Reader{}, errors.New("this token is not known; ask an operator for one")
	}
	return Reader{}, errors.New(`sign in: send a token as "Authorization: Bearer", or come through the site's proxy`)
}

func (g *Gate) byProxy(r *http.Request) (Reader, bool) {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	trusted := err == nil && slices.ContainsFunc(g.networks, func(n netip.Prefix) bool { return n.Contains(peer.Addr().Unmap()) })
	// A proxy that adds its header to the client's, where it should replace it, vouches for nobody.
	users, groups := r.Header.Values(cmp.Or(g.proxy.UserHeader, "X-Forwarded-User")), r.Header.Values(cmp.Or(g.proxy.GroupsHeader, "X-Forwarded-Groups"))
	if !trusted || len(users) != 1 || users[0] == "" || len(groups) > 1 {
		return Reader{}, false
	}
	reader := Reader{Name: users[0], Role: Viewer, Limited: g.proxy.OwnTeams}
	for group := range strings.SplitSeq(strings.Join(groups, ""), ",") {
		if group = strings.TrimSpace(group); slices.Contains(g.proxy.Operators, group) {
			return Reader{Name: reader.Name, Role: Operator}, true
		} else if reader.Limited && group != "" {
			reader.Teams = append(reader.Teams, group)
		}
	}
	return reader, true
}
