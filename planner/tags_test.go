package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func TestTags(t *testing.T) {
	l := newLab("c").pool("small", "a100-40gb", 2).pool("large", "h100", 2).
		job("all", waited(hour), tags("deadline=1d6h,checkpoint=USR1,data=imagenet+laion,class=training,gpu_memory=80GB")).
		job("absolute", tags("deadline=2026-03-03T18:00+02:00")).
		job("scheduler's", tags("deadline=6h"), func(o *model.Observed) { o.Deadline = nine.Add(2 * hour) }).
		job("protected", limit(day), running(hour, "large0"), tags("checkpoint,min_runtime=3h")).
		job("no requeue", tags("checkpoint=USR1"), func(o *model.Observed) { o.Requeueable = false })
	l.Datasets = map[string]model.Dataset{"laion": {GB: 50, Sites: []string{"c", "far"}}}
	config := DefaultConfig()
	config.Datasets = map[string]model.Dataset{"imagenet": {GB: 150, Sites: []string{"c"}}}
	s := snapshotOf(t, config, l)

	all := s.job("all")
	assert.Equal(t, nine.Add(29*hour), all.Deadline)
	assert.True(t, all.Checkpoint)
	assert.Equal(t, &model.Data{GB: 200, Sites: []string{"c"}}, all.Data)
	assert.Equal(t, "training", all.Class)
	assert.Equal(t, []string{"large"}, s.pools("all"))
	assert.Equal(t, nine.Add(7*hour), s.job("absolute").Deadline)
	assert.Equal(t, nine.Add(2*hour), s.job("scheduler's").Deadline)
	assert.Equal(t, nine.Add(2*hour), s.job("protected").ProtectedUntil())
	assert.False(t, s.job("no requeue").Checkpoint)
	assert.Regexp(t, "^job no requeue: .*--requeue$", s.warnings)
}

func TestAMalformedTagIsReportedAndIgnored(t *testing.T) {
	for _, tag := range []string{
		"deadline=tomorow", "deadline=2026-03-03T18:00", "deadline=-1h", "deadline=6", "checkpoint=KILL", "checkpoint=9", "rent=maybe", "data=", "data=unknown",
		"sites=", "class=vip", "gpu_memory=NaN", "gpu_memory=900", "max_racks=0", "min_runtime=soon", "dedline=6h",
	} {
		s := snapshotOf(t, DefaultConfig(), newLab("c").pool("n", "a100", 1).job("1", tags(tag)).job("2", tags(tag)).job("plain"))
		assert.Regexp(t, "^job 1 and 1 more: .+$", s.warnings, tag)
		s.job("plain").ID = "1"
		assert.Equal(t, s.Jobs[2], s.Jobs[0], tag)
	}
}

func TestRulesGiveDefaultsAndPermissions(t *testing.T) {
	config := DefaultConfig()
	config.Cloud = map[string]model.Rent{"cloud": {PerGPUHour: 3}}
	config.Rules = []Rule{
		{MayDeadline: new(false), MayRent: new(false), MayMove: new(false), MayClasses: []string{}},
		{Users: []string{"grace"}, MayDeadline: new(true), MayRent: new(true), MayMove: new(true), MayClasses: []string{"training"}},
		{Clusters: []string{"c"}, QOS: []string{"night*"}, Queues: []string{"f"}, Class: "batch", Tags: map[string]string{"deadline": "12h"}},
	}
	greedy := tags("deadline=1h,rent,sites=any,class=training")
	s := snapshotOf(t, config, newLab("c").poolAt("fra", "f", "a100", 1).poolAt("ams", "a", "a100", 1).poolAt("ams", "cloud", "a100", 1).
		job("denied", in("f"), greedy, func(o *model.Observed) { o.Deadline = nine.Add(hour) }).
		job("permitted", in("f"), greedy, func(o *model.Observed) { o.User = "grace" }).
		job("default", in("f"), func(o *model.Observed) { o.QOS = "nightly" }).
		job("other queue", in("a"), func(o *model.Observed) { o.QOS = "nightly" }))

	for id, want := range map[string][]any{
		"denied":      {"default", time.Time{}, []string{"f"}},
		"permitted":   {"training", nine.Add(hour), []string{"f", "a", "cloud"}},
		"default":     {"batch", nine.Add(12 * hour), []string{"f"}},
		"other queue": {"default", time.Time{}, []string{"a"}},
	} {
		assert.Equal(t, want, []any{s.job(id).Class, s.job(id).Deadline, s.pools(id)}, id)
	}
	assert.Regexp(t, `^(job denied: the site's rules do not permit .*\n?){5}$`, s.warnings)
}
