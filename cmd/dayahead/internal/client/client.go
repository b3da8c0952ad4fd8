// Package client calls the HTTP API of a running sidecar, that is, of dayahead run or dayahead demo.
// The commands queue, why, what-if, report and submit use it. Start at [Client.Ask].
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dayahead/cmd/dayahead/internal/config"
)

// Client reaches one sidecar.
type Client struct {
	// url has a scheme, and no slash at its end.
	url string
	// token is the bearer token, or empty for none.
	token string
}

// New returns a client for a server, given as a URL or as HOST:PORT. The bearer token may be empty.
func New(server, token string) Client {
	server = strings.TrimRight(server, "/")
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	return Client{url: server, token: token}
}

// ServerOf returns where a sidecar with a configuration is reached. One that listens on all addresses is asked at localhost.
func ServerOf(c *config.Config) string {
	server := c.Listen
	if host, port, _ := net.SplitHostPort(c.Listen); host == "" || net.ParseIP(host).IsUnspecified() {
		server = "localhost:" + port
	}
	if c.Web.CertFile != "" {
		return "https://" + server
	}
	return server
}

// Ask posts a question as JSON to a path under /api/v1, or gets the path if the question is nil.
// It decodes the reply into answer, which is a pointer.
func (c Client) Ask(ctx context.Context, path string, question, answer any) error {
	request, err := c.newRequest(ctx, path, question)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no answer from %s: %w; start dayahead run, or name it with --server", request.URL.Host, failed.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	body := io.LimitReader(response.Body, maxAnswerBytes)
	if response.StatusCode == http.StatusOK {
		if err := json.UnmarshalRead(body, answer); err != nil {
			return fmt.Errorf("the answer from %s cannot be read: %w", request.URL.Host, err)
		}
		return nil
	}
	var refusal struct {
		Error string `json:"error"`
	}
	if json.UnmarshalRead(body, &refusal) != nil || refusal.Error == "" {
		return fmt.Errorf("%s answers %s; check that it is Dayahead", request.URL.Host, response.Status)
	}
	if response.StatusCode == http.StatusUnauthorized {
		return fmt.Errorf("%s wants a token that it knows; set DAYAHEAD_TOKEN, or give --token-file", request.URL.Host)
	}
	return errors.New(refusal.Error)
}

func (c Client) newRequest(ctx context.Context, path string, question any) (*http.Request, error) {
	method := http.MethodGet
	body := new(bytes.Buffer)
	if question != nil {
		method = http.MethodPost
		if err := json.MarshalWrite(body, question, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+"/api/v1/"+path, body)
	if err != nil {
		return nil, errors.New("--server is neither HOST:PORT nor a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return request, nil
}
