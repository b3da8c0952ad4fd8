package web

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"dayahead/web/internal/access"
)

// ownHostOnly refuses a foreign Host header, by which another site could read the pages through its own DNS name.
func (s *Server) ownHostOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.Host)
		host = cmp.Or(host, strings.Trim(r.Host, "[]"))
		_, notAnAddress := netip.ParseAddr(host)
		listed := slices.ContainsFunc(s.options.Config.Hosts, func(own string) bool { return strings.EqualFold(own, host) })
		if !isLoopback(host) && !listed && (notAnAddress != nil || !s.options.Config.authenticates()) {
			writeRefusal(w, r, refusal{http.StatusForbidden, "Dayahead does not go by this host name; use localhost, or list the name in web.hosts"})
			return
		}
		next.ServeHTTP(w, r)
	})
}

// sameSiteOnly refuses what a page of another site makes a browser send, but for following a link.
func sameSiteOnly(next http.Handler) http.Handler {
	changes := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site := r.Header.Get("Sec-Fetch-Site")
		foreign := site == "cross-site" || site == "same-site"
		if origin := r.Header.Get("Origin"); site == "" && origin != "" {
			foreign = !strings.HasSuffix(origin, "://"+r.Host)
		}
		if foreign && r.Header.Get("Sec-Fetch-Dest") != "document" || changes.Check(r) != nil {
			writeRefusal(w, r, refusal{http.StatusForbidden, "requests from other sites are refused"})
			return
		}
		next.ServeHTTP(w, r)
	})
}

// permission returns why a reader may not use a route, or nothing.
type permission func(access.Reader) string

func anyone(access.Reader) string { return "" }

func allTeams(reader access.Reader) string {
	if reader.Limited {
		return "this names the jobs of all teams, and you may see only your own; ask an operator"
	}
	return ""
}

func operators(reader access.Reader) string {
	if reader.Role != access.Operator {
		return "only an operator may do this, and you are a viewer"
	}
	return ""
}

func (s *Server) signedIn(may permission, serve func(http.ResponseWriter, *http.Request, access.Reader)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reader, err := s.gate.Identify(r)
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeRefusal(w, r, refusal{http.StatusUnauthorized, err.Error()})
			return
		}
		if why := may(reader); why != "" {
			writeRefusal(w, r, refusal{http.StatusForbidden, why})
			return
		}
		serve(w, r, reader)
	}
}
