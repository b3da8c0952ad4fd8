// Package access works out who made a request, and what they may see and do. Start at [Gate.Identify].
package access

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"dayahead/model/input"
)

// Role is what a caller may do.
type Role string

// The roles. A viewer reads and asks what if; an operator also decides on advice and asks for a new plan.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
)

// Token is a secret that is sent as "Authorization: Bearer".
type Token struct {
	// Name is recorded in the journal as the one who made a decision.
	Name string `json:"name"`
	// File or the environment variable Env holds the secret, to keep it out of the configuration.
	File string `json:"file"`
	Env  string `json:"env"`
	Role Role   `json:"role"`
	// Teams, if set, limits a viewer to the jobs of these teams.
	Teams []string `json:"teams"`
}

// Proxy is a reverse proxy that signs people in, and names them in headers.
type Proxy struct {
	// From lists the proxy's addresses or networks. The headers are ignored in a request from anywhere else.
	From []string `json:"from"`
	// UserHeader and GroupsHeader name the headers with the person's name and groups.
	UserHeader   string `json:"user_header"`
	GroupsHeader string `json:"groups_header"`
	// Operators are the groups whose members are operators. Everyone else is a viewer.
	Operators []string `json:"operators"`
	// OwnTeams limits a viewer to the teams that are among their groups.
	OwnTeams bool `json:"own_teams"`
}

// Check validates a token's settings. It does not read the secret.
func (t Token) Check() error {
	switch {
	case t.Name == "":
		return errors.New("it has no name; give one, for the journal")
	case t.File == "" && t.Env == "":
		return errors.New("it has no file or env; write a secret to one, as with openssl rand -hex 32")
	case t.File != "" && t.Env != "":
		return errors.New("it has both file and env; remove one of the two")
	case t.Role != Viewer && t.Role != Operator:
		return fmt.Errorf("unknown role %q; use %s or %s", t.Role, Viewer, Operator)
	case t.Role == Operator && t.Teams != nil:
		return errors.New("an operator decides for all teams; remove teams, or make it a viewer")
	}
	return nil
}

// secret reads the token's secret from its file or environment variable.
func (t Token) secret() (string, error) {
	source, secret, err := input.ReadSecret(t.File, t.Env)
	if err == nil && (len(secret) < minSecretLength || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' })) {
		err = fmt.Errorf("%s does not hold one word of at least %d ASCII characters; make one with openssl rand -hex 32", source, minSecretLength)
	}
	return secret, err
}

// Check validates a proxy's settings. The zero value is valid, and means that there is no proxy.
func (p Proxy) Check() error {
	if len(p.From) == 0 && (p.UserHeader != "" || p.GroupsHeader != "" || p.Operators != nil || p.OwnTeams) {
		return errors.New("from is missing; list the proxy's addresses")
	}
	_, err := p.networks()
	return err
}

// networks parses From. A single address becomes a network of that one address.
func (p Proxy) networks() (networks []netip.Prefix, err error) {
	for _, text := range p.From {
		network, err := netip.ParsePrefix(text)
		if address, errAddress := netip.ParseAddr(text); errAddress == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an address or a network; write 10.0.0.5 or 10.0.0.0/24", text)
		}
		if network.Bits() == 0 {
			return nil, fmt.Errorf("%s would let anyone claim any name; list only the proxy's addresses", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}
