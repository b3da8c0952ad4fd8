package kube

import "net/http"

// sizeLimiter is a transport that fails a response of more than maxAnswerBytes. A watch has no limit.
type sizeLimiter struct{ next http.RoundTripper }

func (l sizeLimiter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && !request.URL.Query().Has("watch") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport below.
func (l sizeLimiter) WrappedRoundTripper() http.RoundTripper { return l.next }
