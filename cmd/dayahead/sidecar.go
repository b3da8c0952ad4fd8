package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/model/input"
)

// sidecar is the API of a running dayahead run or dayahead demo.
type sidecar struct{ url, token string }

func addSidecarFlags(cmd *cobra.Command) {
	cmd.Flags().String("config", "", "the configuration `FILE` (default $DAYAHEAD_CONFIG, or "+config.DefaultPath+")")
	cmd.Flags().String("server", "", "the sidecar's `ADDRESS` or URL (default $DAYAHEAD_SERVER, or listen in the configuration)")
	cmd.Flags().String("token-file", "", "a `FILE` with a bearer token (default $DAYAHEAD_TOKEN_FILE, or the token in $DAYAHEAD_TOKEN)")
}

// setting returns a flag's value, or else its environment variable's.
func setting(cmd *cobra.Command, flag string) string {
	return cmp.Or(cmd.Flag(flag).Value.String(), os.Getenv("DAYAHEAD_"+strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))))
}

// askersConfig gives the defaults if no file is named and the usual one is missing.
func askersConfig(cmd *cobra.Command) (config.Config, error) {
	named := setting(cmd, "config")
	c, err := config.Load(cmp.Or(named, config.DefaultPath))
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return config.Default(), nil
	}
	return c, err
}

func findSidecar(cmd *cobra.Command) (sidecar, error) {
	s := sidecar{url: setting(cmd, "server"), token: strings.TrimSpace(os.Getenv("DAYAHEAD_TOKEN"))}
	if s.url == "" {
		c, err := askersConfig(cmd)
		if err != nil {
			return s, err
		}
		s.url = c.Listen
		if host, port, _ := net.SplitHostPort(c.Listen); host == "" || net.ParseIP(host).IsUnspecified() {
			s.url = "localhost:" + port
		}
		if c.Web.CertFile != "" {
			s.url = "https://" + s.url
		}
	}
	if s.url = strings.TrimRight(s.url, "/"); !strings.Contains(s.url, "://") {
		s.url = "http://" + s.url
	}
	if path := setting(cmd, "token-file"); path != "" {
		var err error
		if _, s.token, err = input.ReadSecret(path, ""); err != nil {
			return s, fmt.Errorf("--token-file: %w", err)
		}
		if len(strings.Fields(s.token)) != 1 {
			return s, fmt.Errorf("--token-file: %s does not hold one token", path)
		}
	}
	return s, nil
}

// askSidecar posts a question to a path under /api/v1, or gets the path if the question is nil.
func askSidecar(ctx context.Context, cmd *cobra.Command, path string, question, answer any) error {
	s, err := findSidecar(cmd)
	if err != nil {
		return err
	}
	request, err := s.request(ctx, path, question)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if fault, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no answer from %s: %w; start dayahead run, or name it with --server", request.URL.Host, fault.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	const mostBytes = 64 << 20
	body := io.LimitReader(response.Body, mostBytes)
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

func (s sidecar) request(ctx context.Context, path string, question any) (*http.Request, error) {
	method, body := http.MethodGet, new(bytes.Buffer)
	if question != nil {
		method = http.MethodPost
		if err := json.MarshalWrite(body, question, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, s.url+"/api/v1/"+path, body)
	if err != nil {
		return nil, errors.New("--server is neither HOST:PORT nor a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	return request, nil
}
