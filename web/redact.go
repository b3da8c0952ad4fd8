package web

import (
	"net/http"
	"slices"

	"dayahead/web/internal/access"
	"dayahead/web/internal/view"
)

// encodeFor encodes an endpoint's answer. Every answer passes here, so this is the one place where the reasons are
// censored for a caller who is limited to some teams. An endpoint need only leave out the other teams' own rows.
func (s *Server) encodeFor(caller access.Reader, r *http.Request, value any) encoded {
	e, alreadyEncoded := value.(encoded)
	if !alreadyEncoded {
		if !caller.Limited {
			return encode(value)
		}
		e.plain, e.err = marshal(value)
	}
	if !caller.Limited || e.err != nil {
		return e
	}
	status := s.options.Status()
	requested, _ := intParam(r, "cycle", 0, maxID) // An endpoint that takes a cycle has checked it, and cached its plan.
	censor := view.NewCensor(caller.Sees, status.Cycle, status.Standing, s.plans.find(requested))
	return compress(censor.Document(e.plain))
}

// summaryFor returns a plan's summary with only the messages that the caller may see.
func summaryFor(caller access.Reader, summary view.Summary) view.Summary {
	summary.Errors, summary.Warnings = messagesFor(caller, summary.Errors, summary.Warnings)
	return summary
}

// withheld is what a caller who is limited to some teams gets in place of an error, which may name other teams' jobs.
const withheld = "an operator can see the cause"

// causeFor returns an error's text, unless it is withheld from the caller.
func causeFor(caller access.Reader, err error) string {
	if caller.Limited {
		return withheld
	}
	return err.Error()
}

// messagesFor returns a cycle's errors and warnings as the caller may see them. A limited caller learns only whether
// there was any error.
func messagesFor(caller access.Reader, faults, warnings []string) ([]string, []string) {
	if !caller.Limited {
		return faults, warnings
	}
	return slices.Repeat([]string{withheld}, min(1, len(faults))), nil
}
