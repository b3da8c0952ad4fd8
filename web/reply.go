package web

import (
	"bytes"
	"compress/gzip"
	"context"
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

// httpError is an error whose text may be shown to the caller, with the HTTP status to answer with.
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

func encode(value any) encoded { return compress(marshal(value)) }

func marshal(value any) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// compress returns a JSON document ready to send, or with the error from making it.
func compress(plain []byte, err error) encoded {
	e := encoded{plain: plain, err: err}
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
// is. The [access.Reader] is the caller who made the request.
type endpoint func(*http.Request, access.Reader) (any, error)

// api returns a handler that checks the permission, calls the endpoint, and sends its answer or its error as JSON.
func (s *Server) api(required permission, answer endpoint) http.HandlerFunc {
	return s.signedIn(required, func(w http.ResponseWriter, r *http.Request, caller access.Reader) {
		if r.Method == http.MethodPost {
			if err := bufferBody(w, r); err != nil {
				s.fail(w, r, err)
				return
			}
		}
		value, err := answer(r, caller)
		var e encoded
		if err == nil {
			e = s.encodeFor(caller, r, value)
		}
		if err = errors.Join(err, e.err); err != nil {
			s.fail(w, r, err)
			return
		}
		e.write(w, r, http.StatusOK)
	})
}

// bufferBody reads the request's body into memory, within limits of size and time, so that a large or slow body does
// not keep one of the few what-ifs that may run at once waiting for it.
func bufferBody(w http.ResponseWriter, r *http.Request) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return httpError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d bytes", maxBodyBytes)}
	} else if err != nil {
		return httpError{http.StatusBadRequest, "the body could not be read: " + err.Error()}
	}
	_ = control.SetReadDeadline(time.Time{}) // The zero time lifts the deadline.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

// fail answers with the HTTP status that fits an error. The text of an unexpected error goes only to the log, since it
// may name the store's host.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	reply, known := errors.AsType[httpError](err)
	switch {
	case known: // The error has its own status and text.
	case errors.Is(err, planner.ErrNoCycle):
		reply = errNoPlan
	case errors.Is(err, planner.ErrNoJob), errors.Is(err, planner.ErrNoAdvice):
		reply = httpError{http.StatusNotFound, err.Error()}
	case errors.Is(err, planner.ErrBadQuestion):
		reply = httpError{http.StatusBadRequest, err.Error()}
	case errors.Is(err, planner.ErrNotOpen): // The advice can no longer be approved or rejected.
		reply = httpError{http.StatusConflict, err.Error()}
	case r.Context().Err() != nil: // The server is stopping, or the caller has gone and reads no answer.
		reply = httpError{http.StatusServiceUnavailable, "Dayahead is stopping"}
	case errors.Is(err, context.DeadlineExceeded):
		s.options.Log.Warn("a request took too long", "path", r.URL.Path, "cause", err)
		reply = httpError{http.StatusServiceUnavailable, "the answer took too long; try again in a moment"}
	default:
		s.options.Log.Error("a request failed", "path", r.URL.Path, "cause", err)
		reply = httpError{http.StatusInternalServerError, "Dayahead could not answer; its log has the cause"}
	}
	writeError(w, r, reply)
}

func writeError(w http.ResponseWriter, r *http.Request, reply httpError) {
	if reply.status == http.StatusServiceUnavailable || reply.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(retryAfterSeconds))
	}
	encode(errorBody{reply.text}).write(w, r, reply.status)
}
