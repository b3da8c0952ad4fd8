//go:build e2e

package operator_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/test/slurmlab"
)

// atHome submits to one cluster of a federation, from a folder that both have.
const atHome = "-M site1 -D / -o /dev/null "

func TestAJobMovesToAnotherClusterAfterItsData(t *testing.T) {
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		other := lab.Federate(t)
		full := running(t, lab, bob, atHome+"--gres=gpu:8 -N 8 -t 600")
		there := filepath.Join(other.Dir, "work")
		s := configure(t, lab, quickCycles+fmt.Sprintf(`
datasets: {images: {gb: 1, sites: [site1]}, broken: {gb: 1, sites: [site1]}}
copy: {command: [sh, copy.sh, "{dataset}", "{from}", "{to}", %q], attempts: 2, backoff: 1s}
`, there), other)
		s.write("copy.sh", `echo "$1 $2 $3" >>copies
			if [ "$1" = broken ]; then echo no space left; exit 1; fi
			until [ -e copied ]; do sleep 1; done; touch "$4/$1"`)
		const job = atHome + "--gres=gpu:8 -t 10 --comment=dayahead:sites=any,data="
		reads := " --wrap 'test -e " + there + "/images'"
		movers := []string{lab.Submit(t, alice, job+"images"+reads), lab.Submit(t, alice, job+"images"+reads)}
		stayer := lab.Submit(t, alice, job+"broken --wrap true")
		s.start("autonomous")

		eventually(t, "the copies", func() bool {
			return strings.Contains(s.read("copies"), "images") && strings.Contains(s.read("log"), "broken to site2 failed, and is not tried")
		})
		s.awaitCycles(2)
		assert.Empty(t, other.Run(t, root, "squeue --local -h -t all"), "no job goes before its data")
		s.write("copied", "")
		for _, id := range movers {
			awaitState(t, other, id, "COMPLETED")
		}
		s.awaitCycles(2)
		assert.ElementsMatch(t, []string{"images site1 site2", "broken site1 site2", "broken site1 site2"}, strings.Split(strings.TrimSpace(s.read("copies")), "\n"))
		assert.Contains(t, s.read("log"), "no space left")
		assert.Equal(t, "PENDING site1", show(t, lab, stayer, "State", "SiblingsViable"))

		lab.Run(t, bob, "scancel "+full)
		awaitState(t, lab, stayer, "COMPLETED")
		lab.Await(t, ours, "")
		assert.NotContains(t, s.read("log"), "refused")
	})
}

// Each run costs 8 at most, and there are two cloud nodes.
func TestJobsAreRentedForUpToTheCap(t *testing.T) {
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		running(t, lab, bob, "--gres=gpu:8 -N 8 -t 600")
		s := configure(t, lab, quickCycles+fmt.Sprintf(pricedCloud, "cloud")+"limits: {rent_per_day: 12}").start("autonomous")
		const job = h100 + "-t 10 --comment=dayahead:deadline=750s,rent=yes"
		first := lab.Submit(t, alice, job)
		awaitState(t, lab, first, "RUNNING")
		assert.Regexp(t, `^cloud\d$`, show(t, lab, first, "NodeList"))

		second := lab.Submit(t, alice, job)
		s.awaitCycles(4)
		assert.Equal(t, "PENDING gpu", show(t, lab, second, "State", "Partition"))

		// The first run turns out cheap, which shows that only the cap was in the way.
		lab.Run(t, alice, "scancel "+first)
		awaitState(t, lab, second, "RUNNING")
		assert.Regexp(t, `^cloud\d$`, show(t, lab, second, "NodeList"))
	})
}

// A pause, a move or rent would each save the deadline, as the twins that opted in show.
func TestAJobThatDidNotOptInIsLeftWhereItIs(t *testing.T) {
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		other := lab.Federate(t)
		running(t, lab, bob, atHome+"--gres=gpu:8 -N 7 -t 600")
		plain := running(t, lab, bob, atHome+"--gres=gpu:8 -t 600 --requeue") // Any signal would end it.
		s := configure(t, lab, quickCycles+fmt.Sprintf(pricedCloud, "site1/cloud"), other).start("autonomous")
		const job = atHome + h100 + "-t 10 --comment=dayahead:deadline=750s"
		urgent, mover, renter := lab.Submit(t, alice, job), lab.Submit(t, alice, job+",sites=any"), lab.Submit(t, alice, job+",rent=yes")
		awaitState(t, other, mover, "RUNNING")
		awaitState(t, lab, renter, "RUNNING")
		s.awaitCycles(3)

		assert.Equal(t, "RUNNING 0", show(t, lab, plain, "State", "RestartCnt"))
		assert.Equal(t, "PENDING gpu site1", show(t, lab, urgent, "State", "Partition", "SiblingsViable"))
		assert.NotRegexp(t, `--signal|job=`+urgent+` .*(Partition|Clusters)=`, s.read("writes"))
		assert.NotContains(t, s.read("log"), "refused")
	})
}

// The other cluster's jobs are older, so the job gets the free node there only by the boost that it takes along. Slurm
// then lists it at its origin again while it is paused, but its checkpoint lies at the other cluster.
func TestAMovedJobTakesItsBoostAlongAndResumesWhereItWasPaused(t *testing.T) {
	onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
		other := lab.Federate(t)
		const away = "-M site2 -D / -o /dev/null "
		full := running(t, lab, bob, atHome+"--gres=gpu:8 -N 8 -t 600")
		running(t, other, bob, away+"--gres=gpu:8 -N 7 -t 600")
		other.Submit(t, bob, away+"--gres=gpu:8 -N 8 -t 600") // It keeps the free node from any job of lower priority.
		s := configure(t, lab, quickCycles, other).start("autonomous")

		const onSignal = ` --requeue --wrap 'trap "scontrol requeue \$SLURM_JOB_ID" USR1; sleep infinity & wait; sleep 60'`
		mover := lab.Submit(t, alice, atHome+"--gres=gpu:8 -t 700 --comment=dayahead:sites=any,checkpoint=USR1,deadline=13h"+onSignal)
		awaitState(t, other, mover, "RUNNING")
		assert.Regexp(t, `job=`+mover+` SiteFactor=[1-9](?s:.*)job=`+mover+` .*Clusters=.*site2`, s.read("writes"))

		urgent := other.Submit(t, bob, away+"--gres=gpu:8 -t 1 --comment=dayahead:deadline=2m --wrap 'sleep 15'")
		awaitState(t, other, urgent, "RUNNING")
		lab.Run(t, bob, "scancel "+full) // The origin is now empty, and must not take the job.
		awaitState(t, other, urgent, "COMPLETED")
		awaitState(t, other, mover, "RUNNING")
		assert.Equal(t, "REVOKED 1", show(t, lab, mover, "State", "RestartCnt"))
	})
}
