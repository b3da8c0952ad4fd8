package kube

import "net/http"

// They are variables for the tests' sake. A page holds at most 750 MiB, since etcd keeps an object to 1.5.
var (
	maxAnswerBytes int64 = 1 << 30
	maxObjects           = 2_000_000
)

// limited fails an answer that goes on without end. Only a watch may.
type limited struct{ next http.RoundTripper }

func (l limited) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && !request.URL.Query().Has("watch") {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport below.
func (l limited) WrappedRoundTripper() http.RoundTripper { return l.next }
