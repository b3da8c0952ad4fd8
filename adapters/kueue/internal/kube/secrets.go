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

// tokenRedactor is a transport that takes the request's token out of an error response. client-go quotes such a
// response in its error, and a proxy's error page may echo the request.
type tokenRedactor struct{ next http.RoundTripper }

func (d tokenRedactor) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := d.next.RoundTrip(request)
	_, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	// A status below 300 is a success, which client-go does not quote.
	if err != nil || secret == "" || answer.StatusCode < http.StatusMultipleChoices {
		return answer, err
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxErrorBytes))
	if err = errors.Join(err, answer.Body.Close()); err != nil {
		return nil, err
	}
	body = bytes.ReplaceAll(body, []byte(secret), []byte("[token]"))
	answer.Body = io.NopCloser(bytes.NewReader(body))
	answer.ContentLength = int64(len(body))
	return answer, nil
}

// WrappedRoundTripper lets client-go reach the transport below.
func (d tokenRedactor) WrappedRoundTripper() http.RoundTripper { return d.next }
