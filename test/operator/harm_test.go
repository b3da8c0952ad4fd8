//go:build e2e

package operator_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/planner"
	"dayahead/test/slurmlab"
)

const acceptPreemptions = "accept_preemptions: true"

func TestAUniversityThatAcceptsPreemptions(t *testing.T) {
	t.Parallel()
	newUniversityWith(t, slurmlab.V2411, slurmlab.ByQOS, shortSighted).runEach(t,
		universityCase{"a reserved gang keeps its age", func(t *testing.T, u university) { aGangKeepsItsAge(t, u, acceptPreemptions) }},
		universityCase{"no node is kept for a scavenger", func(t *testing.T, u university) { aScavengerGetsNoNode(t, u, acceptPreemptions) }},
		universityCase{"a preemption beside a kept node is harm", aPreemptionIsTold},
		universityCase{"a reservation that idles is harm", anIdleReservationIsTold},
	)
}

// watched is a sidecar that has accepted preemptions, with all that its webhook was told.
type watched struct {
	*sidecar
	mu   sync.Mutex
	told string
}

func watch(t *testing.T, u university) *watched {
	w := new(watched)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.told += string(body) + "\n"
	}))
	t.Cleanup(hook.Close)
	w.sidecar = configure(t, u.Lab, quickCycles+"web: {webhook: "+hook.URL+"}\n").with(acceptPreemptions).start("autonomous")
	return w
}

// get returns a page of the running sidecar.
func (s *sidecar) get(path string) string {
	s.t.Helper()
	reply, err := http.Get(regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(s.read("log")) + path)
	require.NoError(s.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(s.t, err)
	return string(body)
}

func (s *sidecar) journal() (writes []planner.Write) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.get("/api/v1/journal?limit=500")), &writes))
	return writes
}

// tookBack checks that a case of harm is told in all four places, and that the job's reservation goes and stays away.
func (w *watched) tookBack(t *testing.T, u university, job, kind, text string) {
	t.Helper()
	eventually(t, "the log to tell of it", func() bool {
		return regexp.MustCompile(`msg=harm kind=` + kind + `.*` + text).MatchString(w.read("log"))
	})
	eventually(t, "the metric", func() bool { return strings.Contains(w.get("/metrics"), `dayahead_harms_total{kind="`+kind+`"} 1`) })
	eventually(t, "the webhook", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return regexp.MustCompile(`"event":"harm".*` + text).MatchString(w.told)
	})
	const reserved = "scontrol -o show reservations | grep -c 'dayahead_[0-9]* ' || true"
	u.Await(t, reserved, "0")
	w.awaitCycles(2)
	assert.Equal(t, "0", u.Run(t, root, reserved))
	harms := slices.DeleteFunc(w.journal(), func(x planner.Write) bool { return x.Outcome != planner.WriteHarm })
	require.Len(t, harms, 1)
	assert.Equal(t, job, harms[0].Job.ID)
	assert.Regexp(t, text, harms[0].Reason)
}

func aPreemptionIsTold(t *testing.T, u university) {
	gang, _ := gangWaitsForARack(t, u)
	w := watch(t, u)
	u.Await(t, "squeue -h -o %v -j "+gang, "dayahead_"+gang)
	// A tick that saw the preemptor wait would give up the reservation in time, and there would be no harm to tell of.
	require.NoError(t, w.process.Process.Signal(syscall.SIGSTOP))
	high := running(t, u.Lab, alice, anyNodeForAnHour)
	require.NoError(t, w.process.Process.Signal(syscall.SIGCONT))
	w.tookBack(t, u, gang, "preemption", `was preempted for job `+high+` .* kept node r2n\d for job `+gang)
}

func anIdleReservationIsTold(t *testing.T, u university) {
	// This fills one socket. The node has CPUs enough for the gang, and the plan does not know on which socket they lie.
	running(t, u.Lab, bob, "-w r2n1 -c 32 -m block:block -t 60")
	gang := u.Submit(t, alice, "--gres=gpu:a100:8 -N 4 -n 8 --sockets-per-node=2 -t 20")
	w := watch(t, u)
	w.tookBack(t, u, gang, "idle_reservation", "the nodes reserved for job "+gang+" stood free")
	// After a preemption the reason may be another: a tick that sees the preemptor wait gives up the reservation at once.
	assert.True(t, slices.ContainsFunc(w.journal(), func(x planner.Write) bool { return x.Job.ID == gang && x.Reason == "harm followed it" }))
}
