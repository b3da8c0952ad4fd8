//go:build e2e

package answers

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Sidecar is the address of a running dayahead.
type Sidecar string

// SidecarIn returns the address that a sidecar's log names.
func SidecarIn(t *testing.T, log string) Sidecar {
	t.Helper()
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(log)
	require.NotEmpty(t, address, log)
	return Sidecar(address)
}

// Answer is what the API says of a job.
type Answer struct {
	// At is when the cluster was read for it.
	At                     time.Time `json:"forecast_at"`
	State, Reason, Unknown string
	Start                  struct{ Earliest, Planned, Latest time.Time }
	Learned                int
	Preemption             *struct {
		Chance  float64
		Cancels bool
	}
}

func (a Answer) hasStart() bool { return a.State == "waiting" && !a.Start.Planned.IsZero() }

// Why returns the answer for a job. That is the zero value if the sidecar does not know the job.
func (s Sidecar) Why(id string) (a Answer, err error) {
	err = s.get("jobs/"+url.PathEscape(id)+"/why", &a)
	return a, err
}

// Await returns the first answer for a job that is as wanted.
func (s Sidecar) Await(t *testing.T, id string, wanted func(Answer) bool) Answer {
	t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(askEvery) {
		a, err := s.Why(id)
		require.NoError(t, err)
		if wanted(a) {
			return a
		}
		require.True(t, time.Now().Before(end), "gave up waiting for another answer for job %s than %+v", id, a)
	}
}

// printed is the hit rate as the sidecar's report has it.
type printed struct {
	Jobs    int
	InRange int     `json:"in_range"`
	HitRate float64 `json:"hit_rate"`
}

func (s Sidecar) report() (printed, error) {
	var report struct{ Starts printed }
	err := s.get("report", &report)
	return report.Starts, err
}

// get leaves into as it is if there is nothing at the path.
func (s Sidecar) get(path string, into any) error {
	client := http.Client{Timeout: time.Minute}
	response, err := client.Get(string(s) + "/api/v1/" + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil, response.StatusCode == http.StatusNotFound:
		return err
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return json.Unmarshal(body, into)
}
