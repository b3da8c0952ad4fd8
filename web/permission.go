package web

import (
	"net/http"

	"dayahead/web/internal/access"
)

// permission returns the reason why a reader may not use a route, or "" if they may.
type permission func(access.Reader) string

// anyone admits every reader who is signed in.
func anyone(access.Reader) string { return "" }

// allTeams admits the readers who may see every team's jobs.
func allTeams(reader access.Reader) string {
	if reader.Limited {
		return "this names the jobs of all teams, and you may see only your own; ask an operator"
	}
	return ""
}

// operators admits the readers with the operator's role.
func operators(reader access.Reader) string {
	if reader.Role != access.Operator {
		return "only an operator may do this, and you are a viewer"
	}
	return ""
}

// signedIn returns a handler that identifies the reader, checks the permission, and then calls serve.
func (s *Server) signedIn(may permission, serve func(http.ResponseWriter, *http.Request, access.Reader)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reader, err := s.gate.Identify(r)
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, r, httpError{http.StatusUnauthorized, err.Error()})
			return
		}
		if why := may(reader); why != "" {
			writeError(w, r, httpError{http.StatusForbidden, why})
			return
		}
		serve(w, r, reader)
	}
}
