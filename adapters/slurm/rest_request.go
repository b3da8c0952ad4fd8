package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/internal/excerpt"
)

// get fetches and decodes /service/v0.0.N/path, where service is "slurm" or "slurmdb". An error says how to mend a
// bad token.
func (c *restSession) get(
	ctx context.Context, service, path string, query url.Values, kind record.Kind,
) (record.Reply, error) {
	target := c.base.JoinPath(service, fmt.Sprintf("v0.0.%d", c.version), path)
	where := target.String()
	target.RawQuery = query.Encode()
	asked := time.Now()
	status, body, err := c.download(ctx, target.String())
	if err != nil {
		return record.Reply{}, fmt.Errorf("GET %s: %w", where, err)
	}
	reply, err := record.Decode(kind, body, nil) // JSON has no local times, and so needs no zone.
	if kind == record.Partitions {
		c.controllerClock = newClockReading(asked, reply.Updated)
	}
	_, slurmGaveError := errors.AsType[*record.ReplyError](err)
	// A failure without an error in Slurm's own form is reported by quoting the body.
	if status != http.StatusOK && !slurmGaveError {
		err = fmt.Errorf("%q", excerpt.Of(strings.Join(strings.Fields(string(body)), " ")))
	}
	switch {
	case err == nil:
		return reply, nil
	case status == http.StatusNotFound:
		err = errNoSuchPath
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNetworkAuthenticationRequired:
		err = fmt.Errorf(`%w; the token is wrong or has expired, so make a new one with "scontrol token"`, err)
	case status == http.StatusInternalServerError && c.version < 40 && service == "slurm":
		err = fmt.Errorf("%w; this version says no more when the token is wrong or slurmctld is down", err)
	}
	return record.Reply{}, fmt.Errorf("GET %s: HTTP %d: %w", where, status, err)
}

// download makes one request and returns the status and the body, in which the token is blanked.
func (c *restSession) download(ctx context.Context, target string) (status int, body []byte, err error) {
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, target, nil)
	if err != nil {
		return 0, nil, err
	}
	// slurmrestd drops a connection after an error without saying so.
	request.Close = true
	request.Header.Set("Accept", "application/json")
	if c.token != "" {
		request.Header.Set("X-SLURM-USER-TOKEN", c.token)
	}
	if c.user != "" {
		request.Header.Set("X-SLURM-USER-NAME", c.user)
	}
	asked := time.Now()
	response, err := c.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		date, _ := http.ParseTime(response.Header.Get("Date")) // It is zero if there is none.
		c.serverClock = newClockReading(asked, date)
		var buffer answerBuffer
		_, err = io.Copy(&buffer, response.Body)
		body = buffer.text.Bytes()
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The caller names the URL.
	}
	switch {
	case err != nil && ctx.Err() == nil && limited.Err() != nil:
		return 0, nil, fmt.Errorf("no answer in %s; if slurmrestd is up, raise the timeout", c.Timeout)
	case err != nil:
		return 0, nil, err
	case c.token != "" && bytes.Contains(body, []byte(c.token)): // A proxy's error page may echo the request.
		body = bytes.ReplaceAll(body, []byte(c.token), []byte("[token]"))
	}
	return response.StatusCode, body, nil
}
