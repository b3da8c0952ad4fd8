package model_test

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"dayahead/model"
)

func sample(t require.TestingT) (model.Snapshot, string) {
	s := blocked(fleet(
		job("first", runsOn("a1"), dataHere),
		job("second", nodes(2), due(5), func(j *model.Job) { j.Sites, j.Weight = []string{}, new(0.0) }),
	), model.Block{Nodes: []string{"b2"}, From: now, Until: at(2)})
	text, err := json.Marshal(s)
	require.NoError(t, err)
	return s, string(text)
}

func TestASnapshotReadsBackTheSame(t *testing.T) {
	want, text := sample(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"plain":             text,
		"byte-order mark":   "\ufeff" + text + "\r\n",
		"UTF-16":            wide,
		"null is absent":    strings.Replace(text, `"id":"first"`, `"id":"first","sites":null,"deadline":null`, 1),
		"a space for the T": strings.ReplaceAll(text, "03T", "03 "),
		"2.0 is whole":      strings.Replace(text, `"nodes":2`, `"nodes":2.0`, 1),
	} {
		got, err := model.ReadSnapshot(strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestABadSnapshotNamesPlaceAndCause(t *testing.T) {
	_, text := sample(t)
	for _, c := range [][3]string{
		{`"pool":"home"`, `"pool":"hone"`, `job first: running.pool: unknown pool "hone"; did you mean "home"?`},
		{`"id":"second"`, `"id":"first"`, `job first: duplicate id; each must be unique`},
		{`"id":"second"`, `"id":""`, `job number 2: id is empty`},
		{`"nodes":2`, `"nodes":-2`, `job second: nodes is -2; it must be from 1 to 1000000`},
		{`"nodes":2`, `"nodes":2.5`, `jobs[1] (second).nodes: 2.5 is not a whole number`},
		{`"nodes":2`, `"nodes":"2"`, `jobs[1] (second).nodes: "2" is not a whole number`},
		{`"nodes":2,`, ``, `jobs[1] (second): missing nodes`},
		{`"nodes":2`, `"nodes":2,"nodes":3`, `(in /jobs/1/nodes): duplicate key`},
		{`"deadline"`, `"dedline"`, `jobs[1] (second): unknown key "dedline"; did you mean "deadline"?`},
		{`"deadline"`, `"Deadline"`, `did you mean "deadline"?`},
		{`"2026-03-03T14:00:00Z"`, `"tomorrow"`, `jobs[1] (second).deadline: "tomorrow" is not a time with a zone`},
		{`14:00:00Z`, `14:00:00.5Z`, `job second: deadline is 2026-03-03T14:00:00.5Z; times are in whole seconds`},
		{`"work":"4h"`, `"work":"-4h"`, `job first: work is -4h; it must not be negative`},
		{`"work":"4h"`, `"work":240`, `jobs[0] (first).work: 240 is not a duration`},
		{`"class":"batch"`, `"class":"gold"`, `job first: unknown class "gold"; known are batch, urgent`},
		{`"class":"batch"`, `"class":"batch","node_set":"gpu"`, `job first: unknown node_set "gpu"`},
		{`"class":"batch"`, `"class":"batch","excluded":"gpu"`, `job first: excluded: unknown node set "gpu"`},
		{`"gb":150`, `"gb":-1`, `job first: data.gb is -1; it must not be negative`},
		{`"nodes":["a1"]`, `"nodes":["f1"]`, `job first: running.nodes: node "f1" is not in pool home`},
		{`"nodes":["a1"]`, `"nodes":["a1","a2"]`, `job first: running.nodes lists 2, but nodes is 1`},
		{`"nodes":["b2"]`, `"nodes":["b3"]`, `blocks[0]: unknown node "b3"`},
		{`11:00:00Z`, `08:00:00Z`, `blocks[0]: until 2026-03-03T08:00:00Z is before from`},
		{`["f1"]`, `["a1"]`, `site there, pool far, rack of-f1: duplicate node "a1"; it is already in pool home`},
		{`"name":"far"`, `"name":"home"`, `site there, pool home: duplicate name`},
		{`"gpu_type":"H200"`, `"gpu_type":"H100"`, `pool far: unknown gpu_type "H100"`},
		{`"speed":2`, `"speed":0`, `GPU type H200: speed is 0; it must be positive`},
		{`"gb_per_hour":100`, `"gb_per_hour":0`, `site here: copy.gb_per_hour is 0; it must be positive`},
		{`"slot":"1h"`, `"slot":"7m"`, `policy: horizon is 10h; it must be a positive whole number of 7m slots`},
		{`"slot":"1h"`, `"slot":"1s"`, `policy: horizon 10h has 36000 slots of 1s; at most 20160`},
		{`"window":"2h"`, `"window":"10h"`, `policy.pause: window is 10h; it must be less than the horizon`},
		{`"version":1`, `"version":2,"novelty":1`, `version is 2; this program reads version 1`},
		{text[300:], ``, `unexpected end of the file; it is cut off`},
		{text, text + "\n}", `line 2, column 1: not valid JSON`},
		{text, " \n", `the file is empty`},
		{text, "warning: no price\n" + text, `the file begins with "warning: no price", not with {`},
		{text, "[]", `the file holds a list, not a JSON object`},
		{text, `{"version":1,"cost":3,"jobs":[]}`, `this is a plan, not a snapshot`},
	} {
		require.Contains(t, text, c[0])
		_, err := model.ReadSnapshot(strings.NewReader(strings.Replace(text, c[0], c[1], 1)))
		assert.ErrorContains(t, err, c[2])
	}
}

func TestAnUnknownSiteIsAWarning(t *testing.T) {
	elsewhere := func(j *model.Job) { j.Sites = []string{"thera"} }
	s := fleet(job("j", elsewhere), job("k", elsewhere))
	require.NoError(t, s.Validate())
	assert.Equal(t, []string{`job j: unknown site "thera"; did you mean "there"?`}, s.Warnings())
}

func TestAPlanMayHaveKeysOfOtherPrograms(t *testing.T) {
	plan, err := model.ReadPlan(strings.NewReader(`{"version": 1, "by": "x", "jobs": [{"id": "j", "start": "2026-03-03T10:00:00Z", "why": 3}]}`))
	require.NoError(t, err)
	assert.Equal(t, []model.Entry{{ID: "j", Start: at(1)}}, plan.Jobs)

	_, err = model.ReadPlan(strings.NewReader(`{"version": 1, "jobs": [{"pool": "home"}]}`))
	assert.EqualError(t, err, "jobs[0]: missing id")

	_, err = model.ReadPlan(strings.NewReader(`{"version": 1, "Jobs": [{"id": "j"}]}`))
	assert.EqualError(t, err, `plan: unknown key "Jobs"; did you mean "jobs"?`)
}

func FuzzReadSnapshot(f *testing.F) {
	_, text := sample(f)
	f.Add([]byte(text))
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := model.ReadSnapshot(bytes.NewReader(text))
		if err != nil {
			return
		}
		assert.GreaterOrEqual(t, price(t, s).Cost, 0.0)
		readsBack(t, s, model.ReadSnapshot)
	})
}

func FuzzReadPlan(f *testing.F) {
	f.Add(`{"version": 1, "jobs": [{"id": "first", "pause": "2026-03-03 10:00Z"},
		{"id": "second", "start": "2026-03-03T13:00:00Z", "pool": "far", "nodes": ["f1", "f1"]}], "search": {"seed": 1}}`)
	s, _ := sample(f)
	problem, err := model.NewProblem(s)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := model.ReadPlan(strings.NewReader(text))
		if err != nil {
			return
		}
		verdict := problem.Check(plan)
		assert.Equal(t, len(verdict.Faults) == 0, verdict.Valid)
		assert.GreaterOrEqual(t, verdict.Cost, 0.0)
		readsBack(t, plan, model.ReadPlan)
	})
}

// readsBack holds what was read to being written, read and written again as the same text.
func readsBack[T any](t *testing.T, document T, read func(io.Reader) (T, error)) {
	first, err := json.Marshal(document)
	require.NoError(t, err)
	again, err := read(bytes.NewReader(first))
	require.NoError(t, err)
	second, err := json.Marshal(again)
	require.NoError(t, err)
	assert.Equal(t, string(first), string(second))
}

func TestAllFaultsOfADocumentComeAtOnceAndInOrder(t *testing.T) {
	jobs := strings.Repeat(`{"id": "ok"}, `, 9)
	_, err := model.ReadPlan(strings.NewReader(`{"version": 1, "prices": {"b": 1, "a": [null], "c": null},
		"jobs": [` + jobs + `{"id": "x", "pool": 1, "End": 2}, {"nodes": "n"}]}`))
	assert.EqualError(t, err, `jobs[9] (x): unknown key "End"; did you mean "end"?
jobs[9] (x).pool: 1 is not text
jobs[10].nodes: "n" is not a list
prices.a[0]: null is not a number
prices.b: 1 is not a list`)
}
