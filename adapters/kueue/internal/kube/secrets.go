package kube

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
)

var userInfo = regexp.MustCompile(`://[^\s"]*@`)

// withoutPasswords takes the user and password out of each URL in a text.
func withoutPasswords(text string) string { return userInfo.ReplaceAllString(text, "://") }

// discreet takes the credentials out of an answer that client-go would quote in an error. A proxy's error page may echo the request.
type discreet struct{ next http.RoundTripper }

func (d discreet) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := d.next.RoundTrip(request)
	_, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if err != nil || secret == "" || answer.StatusCode < http.StatusMultipleChoices {
		return answer, err
	}
	const mostBytes = 1 << 20
	body, err := io.ReadAll(io.LimitReader(answer.Body, mostBytes))
	if err = errors.Join(err, answer.Body.Close()); err != nil {
		return nil, err
	}
	body = bytes.ReplaceAll(body, []byte(secret), []byte("[token]"))
	answer.Body, answer.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return answer, nil
}

// WrappedRoundTripper lets client-go reach the transport below.
func (d discreet) WrappedRoundTripper() http.RoundTripper { return d.next }
