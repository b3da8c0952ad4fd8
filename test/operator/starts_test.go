//go:build e2e

package operator_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/test/internal/answers"
	"dayahead/test/slurmlab"
)

// Run it with -v for the figures, and with -stream-seed for other jobs.
func TestStartsAreForecastAtAUniversity(t *testing.T) {
	t.Parallel()
	u := newUniversity(t, slurmlab.V2411, slurmlab.ByQOS)
	users := [answers.Users]string{alice, lp, bob, mail, news, "uucp"}
	slurm := answers.Scheduler{
		Submit: func(_ int, j answers.Job) string {
			qos := j.Pick("high", "normal", "normal", "normal", "normal", "normal", "normal", "scavenger", "scavenger", "scavkill")
			return u.Submit(t, users[j.User], fmt.Sprintf("-J %s -q %s -N %d --gres=gpu:%s%d -t %s --wrap 'sleep %d'",
				qos, qos, j.Nodes, j.Pick("h100:", "a100:", ""), j.GPUsPerNode, j.Pick("1", "2", "5", "10"), j.Seconds))
		},
		Starts: func() map[string]time.Time {
			return earliestByJob(u.Run(t, root, "sacct -anXD -S now-1hour -o jobid,start"))
		},
		Estimates: func() (map[string]time.Time, error) {
			listed, err := u.Try(root, "squeue --start -h -o '%i %S'")
			return earliestByJob(listed), err
		},
	}
	answers.Follow(t, shadowing(t, u), slurm, answers.Stream(170, 130*time.Second)).Judge(t)

	t.Run("a new sidecar learns from accounting", func(t *testing.T) {
		u.Await(t, "squeue -h -o %A | xargs -r scancel; squeue -h | wc -l", "0")
		scavenger := running(t, u.Lab, news, h100+u.scavkill+"-N 4 -t 10")
		holder := running(t, u.Lab, alice, a100+"-N 4 -t 10")
		atLimit := u.Submit(t, alice, h100+"-t 10")
		sidecar := shadowing(t, u)
		ask := func(id string) answers.Answer {
			return sidecar.Await(t, id, func(a answers.Answer) bool { return !a.At.IsZero() })
		}
		assert.Greater(t, ask(atLimit).Learned, 30)
		assert.Regexp(t, `the limit ".*alice.*" is reached: 32 of its 32 GPUs are in use, and the job needs 8`, ask(atLimit).Reason)
		assert.Nil(t, ask(holder).Preemption)
		if risk := ask(scavenger).Preemption; assert.NotNil(t, risk) {
			assert.True(t, risk.Cancels)
			assert.Positive(t, risk.Chance, "jobs like the stream's would preempt it")
		}
	})
}

// shadowing starts a sidecar that knows nothing yet.
func shadowing(t *testing.T, u university) answers.Sidecar {
	t.Helper()
	s := configure(t, u.Lab, "")
	s.write("dayahead.yaml", strings.Replace(s.read("dayahead.yaml"), shortSlot, answers.Config, 1))
	return answers.SidecarIn(t, s.start("shadow").read("log"))
}

// earliestByJob reads lines of a job's id and a time. It skips those that have a word for the time, such as Unknown.
func earliestByJob(lines string) map[string]time.Time {
	earliest := map[string]time.Time{}
	for line := range strings.Lines(lines) {
		row := strings.Fields(line)
		seconds, err := strconv.ParseInt(row[1], 10, 64)
		if old, known := earliest[row[0]]; err == nil && (!known || seconds < old.Unix()) {
			earliest[row[0]] = time.Unix(seconds, 0)
		}
	}
	return earliest
}
