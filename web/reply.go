package web

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dayahead/planner"
	"dayahead/web/internal/access"
)

// httpError is an error whose text may be shown to the reader, with the HTTP status to answer with.
type httpError struct {
	status int
	text   string
}

func (e httpError) Error() string { return e.text }

// errorBody is the JSON of every error response.
type errorBody struct {
	Error string `json:"error"`
}

// encoded is a JSON document that is ready to send, or the error from encoding it. gzipped is nil for a small
// document.
type encoded struct {
	plain, gzipped []byte
	err            error
}

func encode(value any) (e encoded) {
	e.plain, e.err = json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if len(e.plain) > minGzipBytes {
		var gzipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&gzipped, gzip.BestSpeed) // The level is valid, and a buffer does not fail.
		_, _ = w.Write(e.plain)
		_ = w.Close()
		e.gzipped = gzipped.Bytes()
	}
	return e
}

func (e encoded) write(w http.ResponseWriter, r *http.Request, status int) {
	body := e.plain
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Vary", "Accept-Encoding")
	if e.gzipped != nil && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		body = e.gzipped
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// endpoint answers one route of the API. It returns the value to send as JSON, or an [encoded] document to send as it
// is.
type endpoint func(*http.Request, access.Reader) (any, error)

// api returns a handler that checks the permission, calls the endpoint, and sends its answer or its error as JSON.
func (s *Server) api(may permission, answer endpoint) http.HandlerFunc {
	return s.signedIn(may, func(w http.ResponseWriter, r *http.Request, reader access.Reader) {
		if r.Method == http.MethodPost {
			if err := bufferBody(w, r); err != nil {
				s.fail(w, r, err)
				return
			}
		}
		value, err := answer(r, reader)
		e, ready := value.(encoded)
		if err == nil && !ready {
			e = encode(value)
		}
		if err = errors.Join(err, e.err); err != nil {
			s.fail(w, r, err)
			return
		}
		e.write(w, r, http.StatusOK)
	})
}

// bufferBody reads the request's body into memory, within limits of size and time, so that a large or slow body ties
// up none of an endpoint's resources.
func bufferBody(w http.ResponseWriter, r *http.Request) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return httpError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d bytes", maxBodyBytes)}
	} else if err != nil {
		return httpError{http.StatusBadRequest, "the body could not be read: " + err.Error()}
	}
	_ = control.SetReadDeadline(time.Time{})
	r.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

// fail answers with the HTTP status that fits an error. The text of an unexpected error goes only to the log, since it
// may name the store's host.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	why, known := errors.AsType[httpError](err)
	switch {
	case known:
	case errors.Is(err, planner.ErrNoCycle):
		why = errNoPlan
	case errors.Is(err, planner.ErrNoJob), errors.Is(err, planner.ErrNoAdvice):
		why = httpError{http.StatusNotFound, err.Error()}
	case errors.Is(err, planner.ErrBadQuestion):
		why = httpError{http.StatusBadRequest, err.Error()}
	case errors.Is(err, planner.ErrNotOpen):
		why = httpError{http.StatusConflict, err.Error()}
	case r.Context().Err() != nil:
		why = httpError{http.StatusServiceUnavailable, "Dayahead is stopping"}
	default:
		s.options.Log.Error("a request failed", "path", r.URL.Path, "cause", err)
		why = httpError{http.StatusInternalServerError, "Dayahead could not answer; its log has the cause"}
	}
	writeError(w, r, why)
}

func writeError(w http.ResponseWriter, r *http.Request, why httpError) {
	if why.status == http.StatusServiceUnavailable || why.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(retryAfterSeconds))
	}
	encode(errorBody{why.text}).write(w, r, why.status)
}
