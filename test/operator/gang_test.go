//go:build e2e

package operator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/test/slurmlab"
)

// The gang needs a rack, half of which is held for two minutes. Long jobs of a higher priority keep arriving.
func TestABookedGangStartsOnTime(t *testing.T) {
	t.Parallel()
	const grace = 20 * time.Second
	submit := func(t *testing.T, lab *slurmlab.Lab) (holder, gang string) {
		return running(t, lab, bob, h100+"-N 2 -t 2 --wrap 'sleep 117'"), lab.Submit(t, alice, h100+"-N 4 -t 20 --nice=100")
	}
	arrivals := func(t *testing.T, lab *slurmlab.Lab, holder string) (short string, long []string) {
		long = append(long, lab.Submit(t, bob, h100+"-t 600"+gated))
		short = lab.Submit(t, bob, h100+"-t 1 --wrap 'sleep 5'")
		for show(t, lab, holder, "State") == "RUNNING" {
			time.Sleep(13 * time.Second) // Neither the tick nor the cycle divides this.
			long = append(long, lab.Submit(t, bob, h100+"-t 600"+gated))
		}
		return short, long
	}
	t.Run("by a boost", func(t *testing.T) {
		onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
			configure(t, lab, quickCycles).start("autonomous")
			holder, gang := submit(t, lab)
			lab.Await(t, "sprio -h -o %S -j "+gang+" | awk '{ print ($1 > 0) }'", "1")
			short, long := arrivals(t, lab, holder)
			awaitState(t, lab, gang, "RUNNING")

			start := when(t, lab, gang, "StartTime")
			assert.Less(t, start.Sub(when(t, lab, holder, "EndTime")), grace)
			assert.True(t, when(t, lab, short, "EndTime").Before(start), "the short job backfills")
			for _, id := range long {
				assert.Equal(t, "PENDING", show(t, lab, id, "State"))
			}
		})
	})
	t.Run("by a reservation, where boosts are off", func(t *testing.T) {
		onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
			s := configure(t, lab, quickCycles).allowing("reservation, start_time, placement").start("autonomous")
			holder, gang := submit(t, lab)
			lab.Await(t, "squeue -h -o %v -j "+gang, "dayahead_"+gang)
			booked := epoch(t, lab.Run(t, root, `scontrol -o show reservation dayahead_`+gang+` | sed 's/.* StartTime=\([0-9]*\).*/\1/'`))
			cycles := s.cycles()
			short, long := arrivals(t, lab, holder)
			awaitState(t, lab, gang, "RUNNING")

			start := when(t, lab, gang, "StartTime")
			t.Logf("booked %d cycles ahead, it started %s after its booked time and %s after its nodes were free, before %d long jobs",
				s.cycles()-cycles, start.Sub(booked), start.Sub(when(t, lab, holder, "EndTime")), len(long))
			assert.Greater(t, s.cycles()-cycles, 3)
			assert.Less(t, start.Sub(booked), grace)
			assert.Equal(t, "COMPLETED", show(t, lab, short, "State"))
			assert.True(t, when(t, lab, short, "EndTime").Before(start), "the short job backfills")
			for _, id := range long {
				assert.Equal(t, "PENDING", show(t, lab, id, "State"))
			}
		})
	})
	t.Run("without Dayahead", func(t *testing.T) {
		onEachVersion(t, func(t *testing.T, lab *slurmlab.Lab) {
			holder, gang := submit(t, lab)
			due := when(t, lab, holder, "EndTime")
			_, long := arrivals(t, lab, holder)
			time.Sleep(time.Until(due.Add(grace)))
			assert.Equal(t, "PENDING", show(t, lab, gang, "State"))
			assert.Equal(t, "RUNNING", show(t, lab, long[0], "State"))
		})
	})
}
