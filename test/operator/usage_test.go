//go:build e2e

package operator_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/test/promlab"
	"dayahead/test/slurmlab"
)

// ask runs a command that asks the running sidecar.
func (s *sidecar) ask(line string) string {
	s.t.Helper()
	server := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(s.read("log"))
	require.NotEmpty(s.t, server)
	return s.do(line + " --server " + server)
}

func TestAGangThatWorksOnOneOfItsNodesIsReported(t *testing.T) {
	t.Parallel()
	server := promlab.Start(t, []promlab.GPU{{Node: "r1n1", Percent: 90, MiB: 40 << 10}, {Node: "r1n2"}})
	lab := slurmlab.Start(t, slurmlab.Options{})
	gang, unseen := running(t, lab, alice, "--gres=gpu:1 -w r1n1,r1n2 -t 600"), running(t, lab, bob, a100+"-t 600")
	s := configure(t, lab, quickCycles)
	s.write("dayahead.yaml", strings.Replace(s.read("dayahead.yaml"), "}}\n", fmt.Sprintf("}, prometheus: {url: %q, idle_after: 10s}}\n", server), 1))
	s.start("shadow")
	brief := lab.Submit(t, bob, a100+"-t 600 --wrap true")

	eventually(t, "both findings", func() bool {
		printed := s.ask("report")
		return strings.Contains(printed, "it did nothing on r1n2") && strings.Contains(printed, "of a time limit of 10h")
	})
	printed := s.ask("report")
	assert.Regexp(t, `\n`+brief+` +bob .*it ended after`, printed)
	assert.NotRegexp(t, `(?i)completed|succe`, printed)
	assert.Regexp(t, `Requested +2 GPUs for 10h\nAllocated +2 GPUs .*\nUsed +45% .* 40 GB on a GPU\nFinding +1 of its 2 GPUs did nothing`, s.ask("why "+gang))
	assert.Regexp(t, `Used +unknown\n`, s.ask("why "+unseen))
}
