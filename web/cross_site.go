package web

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// ownHostOnly is middleware against DNS rebinding, in which another site points its own name at this server to read
// the pages. The Host header must be loopback, a name in web.hosts, or, if callers must sign in, any IP address.
func (s *Server) ownHostOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.Host)
		host = cmp.Or(host, strings.Trim(r.Host, "[]"))
		_, errAddress := netip.ParseAddr(host)
		listed := slices.ContainsFunc(s.options.Config.Hosts, func(own string) bool { return strings.EqualFold(own, host) })
		allowed := isLoopback(host) || listed || errAddress == nil && s.options.Config.authenticates()
		if !allowed {
			writeError(w, r, httpError{http.StatusForbidden, "Dayahead does not go by this host name; use localhost, or list the name in web.hosts"})
			return
		}
		next.ServeHTTP(w, r)
	})
}

// sameSiteOnly is middleware against cross-site request forgery. It refuses a request that another site's page made a
// browser send, unless the user only followed a link.
func sameSiteOnly(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site := r.Header.Get("Sec-Fetch-Site")
		// "same-site" is another origin under the same domain. Our own pages send "same-origin".
		foreign := site == "cross-site" || site == "same-site"
		if origin := r.Header.Get("Origin"); site == "" && origin != "" {
			foreign = !strings.HasSuffix(origin, "://"+r.Host)
		}
		// A followed link has the destination "document". So has a posted form, which crossOrigin refuses.
		if foreign && r.Header.Get("Sec-Fetch-Dest") != "document" || crossOrigin.Check(r) != nil {
			writeError(w, r, httpError{http.StatusForbidden, "requests from other sites are refused"})
			return
		}
		next.ServeHTTP(w, r)
	})
}
