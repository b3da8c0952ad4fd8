package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"dayahead/planner"
	"dayahead/shadow"
	"dayahead/web/internal/access"
)

// teams answers with the teams' budgets and their use. A limited caller gets the whole fleet's figures, but only their
// own teams.
func (s *Server) teams(r *http.Request, caller access.Reader) (any, error) {
	shares, err := s.options.Planner.Teams(r.Context())
	if errors.Is(err, planner.ErrNoCycle) {
		return nil, errNoPlan
	}
	if err != nil || !caller.Limited {
		return shares, err
	}
	limited := *shares
	limited.Teams = slices.DeleteFunc(slices.Clone(shares.Teams), func(team planner.TeamShare) bool { return !caller.Sees(team.Name) })
	for i, team := range limited.Teams {
		if !caller.Sees(team.Parent) {
			limited.Teams[i].Parent = ""
		}
	}
	return limited, nil
}

// usage answers with the GPU-hours that were requested, allocated and used, for the teams that the caller may see.
func (s *Server) usage(r *http.Request, caller access.Reader) (any, error) {
	days, err := intParam(r, "days", defaultReportDays, shadow.ReportedDays)
	if err != nil {
		return nil, err
	}
	limit, err := intParam(r, "limit", defaultLimit, maxLimit)
	if err != nil {
		return nil, err
	}
	show := r.URL.Query().Get("show")
	onlyTeam := r.URL.Query().Get("team")
	if show != "" && show != "findings" && show != "all" {
		return nil, httpError{http.StatusBadRequest, fmt.Sprintf("show is %q; give findings or all", show)}
	}
	sees := func(team string) bool { return caller.Sees(team) && (onlyTeam == "" || team == onlyTeam) }
	query := shadow.UsageQuery{Days: int(days), Sees: sees, All: show == "all", Limit: int(limit)}
	return s.report.Usage(r.Context(), s.options.Now(), query)
}
