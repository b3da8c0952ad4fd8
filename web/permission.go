package web

import (
	"net/http"

	"dayahead/web/internal/access"
)

// permission returns the reason why a caller may not use a route, or "" if they may. An [access.Reader] is the caller:
// the person or program that made the request.
type permission func(access.Reader) string

// anyone admits every caller who is signed in.
func anyone(access.Reader) string { return "" }

// allTeams admits the callers who may see every team's jobs.
func allTeams(caller access.Reader) string {
	if caller.Limited {
		return "this names the jobs of all teams, and you may see only your own; ask an operator"
	}
	return ""
}

// operators admits the callers with the operator's role.
func operators(caller access.Reader) string {
	if caller.Role != access.Operator {
		return "only an operator may do this, and you are a viewer"
	}
	return ""
}

// signedIn returns a handler that identifies the caller, checks the permission, and then calls serve.
func (s *Server) signedIn(whyRefused permission, serve func(http.ResponseWriter, *http.Request, access.Reader)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.gate.Identify(r)
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, r, httpError{http.StatusUnauthorized, err.Error()})
			return
		}
		if why := whyRefused(caller); why != "" {
			writeError(w, r, httpError{http.StatusForbidden, why})
			return
		}
		serve(w, r, caller)
	}
}
