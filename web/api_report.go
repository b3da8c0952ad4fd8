package web

import (
	"net/http"

	"dayahead/shadow"
	"dayahead/web/internal/access"
)

// daily returns the report on the plans against the scheduler, for as many days as the request asks.
func (s *Server) daily(r *http.Request) (shadow.Daily, error) {
	days, err := intParam(r, "days", defaultReportDays, shadow.ReportedDays)
	if err != nil {
		return shadow.Daily{}, err
	}
	return s.report.Daily(r.Context(), s.options.Now(), int(days))
}

func (s *Server) reportJSON(r *http.Request, _ access.Reader) (any, error) { return s.daily(r) }

func (s *Server) reportCSV(w http.ResponseWriter, r *http.Request, _ access.Reader) {
	daily, err := s.daily(r)
	if err != nil {
		s.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	_ = daily.WriteCSV(w) // It fails only when the client has gone.
}
