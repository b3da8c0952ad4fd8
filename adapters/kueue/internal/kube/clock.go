package kube

import (
	"net/http"
	"time"

	"dayahead/adapters/internal/skew"
)

// ClockAhead returns how far the server's clock was ahead of this machine's at its last answer.
func (c *Client) ClockAhead() time.Duration { return time.Duration(c.clockAhead.Load()) }

// clockReader is a transport that compares the Date header of each response with this machine's clock.
type clockReader struct {
	next   http.RoundTripper
	client *Client
}

func (r clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	asked := time.Now()
	answer, err := r.next.RoundTrip(request)
	if err == nil {
		serverTime, _ := http.ParseTime(answer.Header.Get("Date")) // zero if there is none
		r.client.clockAhead.Store(int64(skew.Between(asked, serverTime, time.Now())))
	}
	return answer, err
}

// WrappedRoundTripper lets client-go reach the connections.
func (r clockReader) WrappedRoundTripper() http.RoundTripper { return r.next }
