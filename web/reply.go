package web

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dayahead/planner"
	"dayahead/web/internal/access"
)

// refusal is an error that is fit for the reader, with its status.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// failure is the body of every error.
type failure struct {
	Error string `json:"error"`
}

// encoded is a JSON document, and for a large one the same gzipped.
type encoded struct {
	plain, packed []byte
	err           error
}

func encode(value any) (e encoded) {
	const worthPacking = 16 << 10
	e.plain, e.err = json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if len(e.plain) > worthPacking {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid, and a buffer does not fail.
		_, _ = w.Write(e.plain)
		_ = w.Close()
		e.packed = packed.Bytes()
	}
	return e
}

func (e encoded) write(w http.ResponseWriter, r *http.Request, status int) {
	body := e.plain
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Vary", "Accept-Encoding")
	if e.packed != nil && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		body = e.packed
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// endpoint returns what to send as JSON, which may be encoded already.
type endpoint func(*http.Request, access.Reader) (any, error)

func (s *Server) api(may permission, answer endpoint) http.HandlerFunc {
	return s.signedIn(may, func(w http.ResponseWriter, r *http.Request, reader access.Reader) {
		if r.Method == http.MethodPost {
			if err := takeBody(w, r); err != nil {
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

// takeBody reads a body ahead, so that neither a large nor a slow one holds anything.
func takeBody(w http.ResponseWriter, r *http.Request) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(10 * time.Second))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mostBodyBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d bytes", mostBodyBytes)}
	} else if err != nil {
		return refusal{http.StatusBadRequest, "the body could not be read: " + err.Error()}
	}
	_ = control.SetReadDeadline(time.Time{})
	r.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}

// fail keeps the cause of a fault of ours, which may name the store's host, for the log.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	why, known := errors.AsType[refusal](err)
	switch {
	case known:
	case errors.Is(err, planner.ErrNoCycle):
		why = errNoPlan
	case errors.Is(err, planner.ErrNoJob), errors.Is(err, planner.ErrNoAdvice):
		why = refusal{http.StatusNotFound, err.Error()}
	case errors.Is(err, planner.ErrBadQuestion):
		why = refusal{http.StatusBadRequest, err.Error()}
	case errors.Is(err, planner.ErrNotOpen):
		why = refusal{http.StatusConflict, err.Error()}
	case r.Context().Err() != nil:
		why = refusal{http.StatusServiceUnavailable, "Dayahead is stopping"}
	default:
		s.options.Log.Error("a request failed", "path", r.URL.Path, "cause", err)
		why = refusal{http.StatusInternalServerError, "Dayahead could not answer; its log has the cause"}
	}
	writeRefusal(w, r, why)
}

func writeRefusal(w http.ResponseWriter, r *http.Request, why refusal) {
	if why.status == http.StatusServiceUnavailable || why.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "2")
	}
	encode(failure{why.text}).write(w, r, why.status)
}
