package model_test

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestTheLimitsOfASnapshot(t *testing.T) {
	inMinutes := func(s *model.Snapshot, slots int) {
		s.Policy.Slot, s.Policy.Horizon = hour/60, model.Duration(time.Duration(slots)*time.Minute)
	}
	withPools := func(s *model.Snapshot, n int) {
		for i := range n - 3 {
			s.Sites[0].Pools = append(s.Sites[0].Pools, model.Pool{Name: strconv.Itoa(i), GPUType: "A100", GPUsPerNode: 8})
		}
	}
	for _, c := range []struct {
		limit int
		want  string
		grow  func(s *model.Snapshot, n int)
	}{
		{8784, "at most 8784h", func(s *model.Snapshot, n int) { s.Policy.Horizon = model.Duration(n) * hour }},
		{20_160, "at most 20160", inMinutes},
		{100, "101 pools times 20000 slots", func(s *model.Snapshot, n int) { inMinutes(s, 20_000); withPools(s, n) }},
		{2500, "2501 caps times 20000 slots", func(s *model.Snapshot, n int) {
			inMinutes(s, 20_000)
			s.Caps = map[string]model.Cap{}
			for i := range n {
				s.Caps[strconv.Itoa(i)] = model.Cap{}
			}
		}},
		{10_000, "10001 jobs times 5000 pools", func(s *model.Snapshot, n int) {
			withPools(s, 5000)
			for i := range n {
				s.Jobs = append(s.Jobs, job(strconv.Itoa(i)))
			}
		}},
		{50, "ask for 51000000 nodes in all", func(s *model.Snapshot, n int) {
			for i := range n {
				s.Jobs = append(s.Jobs, job(strconv.Itoa(i), nodes(1_000_000)))
			}
		}},
		{19_000, "19001 node sets times 26315 nodes", func(s *model.Snapshot, n int) {
			pool := &s.Sites[0].Pools[0]
			for i := range 26_315 - nodeCount(s) {
				pool.Racks[0].Nodes = append(pool.Racks[0].Nodes, strconv.Itoa(i))
			}
			s.NodeSets = map[string][]string{}
			for i := range n {
				s.NodeSets[strconv.Itoa(i)] = nil
			}
		}},
		{200_000, "200001 blocks", func(s *model.Snapshot, n int) { s.Blocks = make([]model.Block, n) }},
		{10_000, "gpus_per_node is 10001", func(s *model.Snapshot, n int) { s.Sites[0].Pools[0].GPUsPerNode = n }},
		{1_000_000, "nodes is 1000001", func(s *model.Snapshot, n int) { s.Jobs = []model.Job{job("j", nodes(n))} }},
	} {
		within, beyond := fleet(), fleet()
		c.grow(&within, c.limit)
		c.grow(&beyond, c.limit+1)
		assert.NoError(t, within.Validate(), c.want)
		assert.ErrorContains(t, beyond.Validate(), c.want)
	}
}

func nodeCount(s *model.Snapshot) (nodes int) {
	for _, site := range s.Sites {
		for _, pool := range site.Pools {
			nodes += pool.Size()
		}
	}
	return nodes
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestTheLimitsOfAFile(t *testing.T) {
	nested := func(levels int) io.Reader {
		return strings.NewReader(fmt.Sprintf(`{"version": 1, "x": %s%s}`, strings.Repeat("[", levels-1), strings.Repeat("]", levels-1)))
	}
	_, err := model.ReadPlan(nested(10_000))
	assert.NoError(t, err)
	_, err = model.ReadPlan(nested(10_001))
	assert.ErrorContains(t, err, "exceeded max depth")

	_, err = model.ReadSnapshot(strings.NewReader(`{"jobs": [` + strings.Repeat("{},", 500_000)))
	assert.ErrorContains(t, err, `the list "jobs" has more than 500,000 entries`)

	const plan = `{"version": 1}`
	_, err = model.ReadPlan(io.MultiReader(strings.NewReader(plan), io.LimitReader(spaces{}, int64(128<<20-len(plan)))))
	assert.NoError(t, err)
	_, err = model.ReadSnapshot(spaces{})
	assert.ErrorContains(t, err, "larger than the limit of 128 MiB")
}
