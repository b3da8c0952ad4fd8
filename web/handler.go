package web

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

//go:embed assets templates
var files embed.FS

type handler struct {
	source    Source
	now       func() time.Time
	templates *template.Template

	mu sync.Mutex
	// overview is that of the last cycle that was asked for.
	overview *overview
}

func newHandler(source Source, now func() time.Time) http.Handler {
	h := &handler{
		source: source, now: now,
		templates: template.Must(template.New("").Funcs(formats).ParseFS(files, "templates/*.html")),
	}
	r := chi.NewRouter()
	r.Use(
		middleware.Recoverer, localOnly, middleware.GetHead, middleware.Compress(1),
		middleware.SetHeader("Content-Security-Policy",
			"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"),
		middleware.SetHeader("X-Content-Type-Options", "nosniff"),
		middleware.SetHeader("Cache-Control", "no-cache"),
	)
	r.Get("/", h.page)
	r.Get("/assets/{file}", http.FileServerFS(files).ServeHTTP)
	r.Get("/api/v1/plan", h.plan)
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	return r
}

func (h *handler) page(w http.ResponseWriter, r *http.Request) {
	status := h.source.Status()
	var body bytes.Buffer
	err := h.templates.ExecuteTemplate(&body, "page.html", newPage(status, h.overviewOf(status.Cycle), parseFilter(r.URL.Query()), h.now()))
	if err != nil {
		http.Error(w, "The page could not be drawn: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = body.WriteTo(w)
}

func (h *handler) overviewOf(cycle *Cycle) *overview {
	if cycle == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.overview == nil || h.overview.Cycle != cycle {
		h.overview = newOverview(cycle)
	}
	return h.overview
}

func (h *handler) plan(w http.ResponseWriter, _ *http.Request) {
	status := h.source.Status()
	w.Header().Set("Content-Type", "application/json")
	if status.Cycle != nil {
		w.Header().Set("Last-Modified", status.Cycle.Made.UTC().Format(http.TimeFormat))
		writeJSON(w, status.Cycle.Plan)
		return
	}
	why := "the first plan is being made"
	if status.Failure != nil {
		why = "no plan could be made: " + status.Failure.Error()
	}
	w.Header().Set("Retry-After", "5")
	w.WriteHeader(http.StatusServiceUnavailable)
	writeJSON(w, map[string]string{"error": why})
}

// writeJSON can fail only when the client has gone.
func writeJSON(w http.ResponseWriter, value any) {
	_ = json.MarshalWrite(w, value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}
