package web

import (
	"embed"
	"html/template"
	"io/fs"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
)

//go:generate go test -run TestTheSchemas -update

//go:embed assets page.html openapi.yaml
var files embed.FS

// pages has, for the path of each page, the name of the script in assets/pages that draws it.
var pages = map[string]string{
	"/": "plan", "/queue": "queue", "/fleet": "fleet", "/jobs/*": "job", "/what-if": "what-if", "/score": "score",
	"/advice": "advice", "/journal": "journal", "/report": "report", "/teams": "teams", "/usage": "usage",
}

// routes lists every route. openapi.yaml describes those of the API, and a test checks that the two agree. The first
// argument of s.signedIn and s.api says which of the signed-in callers may use the route.
func (s *Server) routes() chi.Router {
	r := chi.NewRouter()
	r.Use(
		middleware.Recoverer, s.metrics.timeRequests, middleware.GetHead,
		middleware.SetHeader("Content-Security-Policy", "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; "+
			"img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"),
		middleware.SetHeader("X-Content-Type-Options", "nosniff"),
		middleware.SetHeader("Referrer-Policy", "same-origin"),
		middleware.SetHeader("Cache-Control", "private, no-cache"),
		s.ownHostOnly, sameSiteOnly,
	)
	r.NotFound(func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, httpError{http.StatusNotFound, "there is nothing at this path; /api/v1/openapi.yaml lists the API"})
	})
	// A page is an empty frame and needs no sign-in. Its script fetches the data, and asks for a token if that is refused.
	for path, name := range pages {
		r.Get(path, s.page(name))
	}
	r.Get("/assets/*", http.FileServerFS(files).ServeHTTP)
	r.Get("/api/v1/openapi.yaml", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		http.ServeFileFS(w, r, files, "openapi.yaml")
	})
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	r.Get("/readyz", s.ready)

	r.Get("/metrics", s.signedIn(anyone, s.metrics.serve))
	r.Get("/api/v1/updates", s.signedIn(anyone, s.updates))
	r.Get("/api/v1/report.csv", s.signedIn(anyone, s.reportCSV))
	r.Get("/api/v1/status", s.api(anyone, s.status))
	r.Get("/api/v1/plan", s.api(anyone, s.plan))
	r.Get("/api/v1/summary", s.api(anyone, s.summary))
	r.Get("/api/v1/timeline", s.api(anyone, s.timeline))
	r.Get("/api/v1/score", s.api(anyone, s.score))
	r.Get("/api/v1/cycles", s.api(anyone, s.cycles))
	r.Get("/api/v1/report", s.api(anyone, s.reportJSON))
	r.Get("/api/v1/teams", s.api(anyone, s.teams))
	r.Get("/api/v1/usage", s.api(anyone, s.usage))
	r.Get("/api/v1/queue", s.api(anyone, s.queue))
	r.Get("/api/v1/jobs/{id}/why", s.api(anyone, s.why))
	r.Post("/api/v1/what-if", s.api(anyone, s.whatIf))
	r.Get("/api/v1/snapshot", s.api(allTeams, s.snapshot))
	r.Get("/api/v1/advice", s.api(allTeams, s.advice))
	r.Get("/api/v1/advice/{id}", s.api(allTeams, s.oneAdvice))
	r.Get("/api/v1/journal", s.api(allTeams, s.journal))
	r.Post("/api/v1/advice/{id}/approve", s.api(operators, s.decide("approved", s.options.Planner.Approve)))
	r.Post("/api/v1/advice/{id}/reject", s.api(operators, s.decide("rejected", s.options.Planner.Reject)))
	r.Post("/api/v1/replan", s.api(operators, s.replan))
	return r
}

var pageTemplate = template.Must(template.ParseFS(files, "page.html"))

// page returns the handler of the HTML frame that loads a page's script.
func (s *Server) page(name string) http.HandlerFunc {
	// The frame lists all scripts, so that a browser loads them in parallel. Glob fails only for a malformed pattern.
	modules, _ := fs.Glob(files, "assets/*.js")
	if name == "plan" {
		timeline, _ := fs.Glob(files, "assets/timeline/*.js")
		modules = append(modules, timeline...)
	}
	modules = append(modules, "assets/pages/"+name+".js")
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		data := map[string]any{"Page": name, "Modules": modules, "Fictional": s.options.Fictional}
		_ = pageTemplate.Execute(w, data) // It fails only when the client has gone.
	}
}
