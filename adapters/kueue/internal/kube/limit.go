package kube

import (
	"io"
	"net/http"

	"dayahead/model/input"
)

// answerLimits bound what one response holds. A page has 500 objects, but a server that does not page may send all.
var answerLimits = input.JSONLimits{Entries: 500_000, Objects: 5_000_000, Values: 20_000_000}

// sizeLimiter is a transport that fails a response of more than maxAnswerBytes, or beyond answerLimits.
// A watch has no limit.
type sizeLimiter struct{ next http.RoundTripper }

func (l sizeLimiter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && !request.URL.Query().Has("watch") {
		body := http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
		response.Body = struct {
			io.Reader
			io.Closer
		}{answerLimits.Reader(body), body}
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport below.
func (l sizeLimiter) WrappedRoundTripper() http.RoundTripper { return l.next }
