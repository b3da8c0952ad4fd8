package policy

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

const (
	qosPreempts  = "PreemptType = preempt/qos\nPreemptMode = REQUEUE\n"
	tierPreempts = "PreemptType = preempt/partition_prio\nPreemptMode = REQUEUE\n"
	limits       = "AccountingStorageEnforce = associations,limits\nPriorityWeightAge = 2000\n"
)

// site has the QOS high and normal, which may preempt scav, and the partitions gpu and spare, of a lower tier.
func site(t *testing.T, settings string, edits ...func(*Input)) *Policy {
	t.Helper()
	qos, err := record.DecodeQOS("high|||||||100|scav|cluster||00:00:00|||||||\nnormal|||||||50|scav|cluster||00:00:00|||||||\nscav|||||||0||cancel|00:10:00|00:00:30|||||||\n")
	require.NoError(t, err)
	in := Input{Settings: record.Settings("PriorityType = priority/multifactor\nPriorityWeightQOS = 10000\n" + settings), QOS: qos, Partitions: []record.Partition{
		{Name: "gpu", Nodes: "n[1-4]", State: "UP", Tier: 10}, {Name: "spare", Nodes: "n[3-6]", State: "UP", Tier: 1},
	}}
	for _, edit := range edits {
		edit(&in)
	}
	return New(in)
}

func accepting(in *Input) { in.AcceptPreemptions = true }

func qosMode(i int, mode ...string) func(*Input) {
	return func(in *Input) { in.QOS[i].PreemptMode = mode }
}

func jobOf(qos, partition string) *record.Job {
	return &record.Job{ID: qos, QOS: qos, Partitions: []string{partition}, Priority: 100, Requeueable: true}
}

func safeLevers(p *Policy, job *record.Job) string {
	var safe []string
	for _, kind := range Levers {
		if p.Refuse(kind, job) == nil {
			safe = append(safe, string(kind))
		}
	}
	return strings.Join(safe, " ")
}

func TestOnlySafeLeversAreAllowed(t *testing.T) {
	const all = "priority start_time reservation placement pause"
	normal, scav, spare := jobOf("normal", "gpu"), jobOf("scav", "gpu"), jobOf("normal", "spare")
	for name, c := range map[string]struct {
		policy *Policy
		job    *record.Job
		safe   string
	}{
		"a simple cluster":               {site(t, "PreemptType = preempt/none\nPreemptMode = OFF"), normal, all},
		"limits erase age":               {site(t, limits), normal, "priority reservation placement pause"},
		"unless it always accrues":       {site(t, limits+"PriorityFlags = ACCRUE_ALWAYS,MAX_TRES"), normal, all},
		"or counts for nothing":          {site(t, limits+"PriorityWeightAge = 0"), normal, all},
		"a QOS limits accruing jobs":     {site(t, limits, func(in *Input) { in.QOS[0].LimitsAccrual = true }), normal, "priority reservation pause"},
		"an account does":                {site(t, limits, func(in *Input) { in.Associations = []record.Association{{LimitsAccrual: true}} }), normal, "priority reservation pause"},
		"or may":                         {site(t, limits, func(in *Input) { in.ErrAssociations = errors.New("down") }), normal, "priority reservation pause"},
		"QOS that are not needed":        {site(t, "", func(in *Input) { in.QOS, in.ErrQOS, in.PassHigherQOS = nil, errors.New("down"), true }), normal, all},
		"a QOS that preempts":            {site(t, qosPreempts), normal, "priority pause"},
		"a QOS that is preempted":        {site(t, qosPreempts), scav, "priority start_time placement pause"},
		"a tier that preempts":           {site(t, tierPreempts), normal, "priority pause"},
		"a tier that is preempted":       {site(t, tierPreempts), spare, "priority start_time placement pause"},
		"suspending is preempting":       {site(t, tierPreempts+"PreemptMode = GANG,SUSPEND"), normal, "priority pause"},
		"tiers that share no node":       {site(t, tierPreempts, func(in *Input) { in.Partitions[1].Nodes = "m1" }), normal, all},
		"a lower tier that is exempt":    {site(t, tierPreempts, func(in *Input) { in.Partitions[1].PreemptMode = []string{"OFF"} }), normal, all},
		"accepted preemptions":           {site(t, qosPreempts, accepting), normal, all},
		"lost age cannot be accepted":    {site(t, qosPreempts+limits, accepting), normal, "priority reservation placement pause"},
		"WITHIN on its QOS":              {site(t, qosPreempts, qosMode(1, "WITHIN", "CANCEL")), normal, ""},
		"WITHIN on another QOS":          {site(t, qosPreempts, qosMode(0, "WITHIN")), normal, "priority pause"},
		"WITHIN cannot be accepted":      {site(t, qosPreempts+"PreemptMode = WITHIN,CANCEL", accepting), normal, "start_time reservation placement pause"},
		"PRIORITY":                       {site(t, tierPreempts+"PreemptMode = REQUEUE,PRIORITY"), normal, ""},
		"an exempting priority":          {site(t, qosPreempts+"PreemptParameters = min_exempt_priority=5000"), scav, "start_time placement pause"},
		"an unknown type":                {site(t, "PreemptType = preempt/novel", accepting), normal, ""},
		"an unknown mode":                {site(t, qosPreempts, qosMode(2, "NOVEL"), accepting), normal, ""},
		"an unknown parameter":           {site(t, qosPreempts+"PreemptParameters = strict_order,novel=1", accepting), normal, ""},
		"preemption for licences":        {site(t, qosPreempts+"PreemptParameters = reclaim_licenses", accepting), normal, ""},
		"an unknown priority plugin":     {site(t, "PriorityType = priority/novel"), normal, "start_time reservation placement pause"},
		"QOS that cannot be read":        {site(t, "", func(in *Input) { in.QOS, in.ErrQOS = nil, errors.New("down") }), normal, ""},
		"no harmless QOS for the switch": {site(t, qosPreempts, func(in *Input) { in.QOS[2].MinTRES = "gres/gpu=1" }), normal, "pause"},
	} {
		assert.Equal(t, c.safe, safeLevers(c.policy, c.job), name)
	}
}

func TestVictimsFollowTheRules(t *testing.T) {
	running := func(id, qos, partition string, nodes int, priority int64) *record.Job {
		job := jobOf(qos, partition)
		job.ID, job.Nodes, job.NodeCount, job.Priority, job.Started = id, "n3", nodes, priority, time.Unix(int64(nodes), 0)
		return job
	}
	jobs := []*record.Job{running("large", "scav", "gpu", 3, 900), running("small", "scav", "spare", 1, 50), running("peer", "normal", "gpu", 2, 60)}
	for settings, want := range map[string][]string{
		"":           nil,
		qosPreempts:  {"small", "large"},
		tierPreempts: {"small"},
		qosPreempts + "PreemptParameters = youngest_first":          {"large", "small"},
		qosPreempts + "PreemptParameters = min_exempt_priority=500": {"small"},
		qosPreempts + "PreemptMode = WITHIN,REQUEUE":                {"small", "large", "peer"},
		qosPreempts + "PreemptMode = PRIORITY,REQUEUE":              {"small"},
		tierPreempts + "PreemptMode = SUSPEND,GANG":                 {"small"},
	} {
		victims := site(t, settings).NewVictims(jobs)
		name := victims.Of(jobOf("normal", "gpu"))
		assert.Equal(t, want, victims.Lists[name], settings)
	}
	assert.Equal(t, model.Preemptible{From: time.Unix(603, 0), Grace: 30 * time.Second, Cancels: true}, site(t, qosPreempts).PreemptionTerms(jobs[0]))
	assert.Equal(t, model.Preemptible{Suspends: true}, site(t, tierPreempts+"PreemptMode = SUSPEND,GANG").PreemptionTerms(jobs[1]))

	// Under WITHIN, a peer of a higher priority is no victim, also for a job with several QOS.
	victims := site(t, qosPreempts, qosMode(1, "WITHIN", "REQUEUE")).NewVictims([]*record.Job{running("above", "normal", "gpu", 1, 900), jobs[2]})
	name := victims.Of(jobOf("normal,scav", "gpu"))
	assert.Equal(t, []string{"peer"}, victims.Lists[name])

	// One of a job's QOS preempts the other at any priority.
	victims = site(t, qosPreempts).NewVictims(jobs)
	name = victims.Of(jobOf("high,scav", "gpu"))
	assert.Equal(t, []string{"small", "large"}, victims.Lists[name])
}

func TestAPartitionPreemptsOnlyOnItsOwnNodes(t *testing.T) {
	near := &record.Job{ID: "near", Partitions: []string{"spare"}, Nodes: "n4"}
	far := &record.Job{ID: "far", Partitions: []string{"spare"}, Nodes: "n[5-6]"}
	victims := site(t, tierPreempts).NewVictims([]*record.Job{near, far})
	name := victims.Of(&record.Job{Partitions: []string{"gpu", "spare"}})
	assert.Equal(t, []string{"near"}, victims.Lists[name])
	assert.False(t, site(t, tierPreempts).NewVictims([]*record.Job{far}).CouldPreemptFrom("gpu"))
}

func TestThePartitionsQOSGivesTheExemptTimeUnlessTheJobsOverridesIt(t *testing.T) {
	for flags, want := range map[string]time.Duration{"": time.Hour, "DenyOnLimit,OverPartQOS": 10 * time.Minute} {
		qos, err := record.DecodeQOS("normal|||||||50|scav|cluster||00:00:00|||||||\nlimits|||||||0||cluster|01:00:00|00:00:00|||||||\n" +
			"scav|||||||0||cancel|00:10:00|00:00:00|||" + flags + "||||\n")
		require.NoError(t, err)
		p := site(t, qosPreempts, func(in *Input) { in.QOS, in.Partitions[0].QOS = qos, "limits" })
		job := jobOf("scav", "gpu")
		job.Started = time.Unix(1000, 0)
		assert.Equal(t, job.Started.Add(want), p.PreemptionTerms(job).From, flags)
	}
}

func TestAQOSStandsBelowThoseThatPreemptIt(t *testing.T) {
	p := site(t, qosPreempts, func(in *Input) { in.QOS = append(in.QOS, record.QOS{Name: "long", Priority: 50}) })
	assert.Equal(t, QOSOrder{Rank: 100}, p.QOSOrder(jobOf("high", "gpu")))
	assert.Equal(t, QOSOrder{Rank: 50, RankGap: 5000}, p.QOSOrder(jobOf("normal", "gpu")))
	assert.Equal(t, QOSOrder{Rank: 50, RankGap: 5000}, p.QOSOrder(jobOf("long", "gpu")))
	assert.Equal(t, QOSOrder{TiersDown: 1 << 16, RankGap: 5000}, p.QOSOrder(jobOf("scav", "gpu")))
	assert.Zero(t, site(t, "", func(in *Input) { in.PassHigherQOS = true }).QOSOrder(jobOf("normal", "gpu")))
}

func TestNoQOSStandsAboveAHigherOneThatItDoesNotPreempt(t *testing.T) {
	p := site(t, qosPreempts, func(in *Input) {
		in.QOS[0].Preempt = []string{"normal"}
		in.QOS[1].Preempt = nil
		in.QOS = append(in.QOS, record.QOS{Name: "low", Priority: 10, Preempt: []string{"scav"}})
	})
	assert.Equal(t, p.QOSOrder(jobOf("normal", "gpu")).TiersDown, p.QOSOrder(jobOf("low", "gpu")).TiersDown)
}

func TestAQOSStaysAboveItsVictimsWhenItIsPutDownItself(t *testing.T) {
	for name, qos := range map[string][]record.QOS{
		"by a higher priority": {{Name: "top", Priority: 100, Preempt: []string{"mid"}}, {Name: "mid", Priority: 50}, {Name: "low", Preempt: []string{"scav"}}, {Name: "scav"}},
		"in a circle":          {{Name: "low", Preempt: []string{"scav"}}, {Name: "mid", Priority: 5}, {Name: "scav", Priority: 10}},
	} {
		p := site(t, qosPreempts, func(in *Input) { in.QOS = qos })
		assert.Less(t, p.QOSOrder(jobOf("low", "gpu")).TiersDown, p.QOSOrder(jobOf("scav", "gpu")).TiersDown, name)
	}
}

func TestAJobIsNotMovedToWhereItWouldBePreemptedNewlyOrMoreHarshly(t *testing.T) {
	p := site(t, tierPreempts, func(in *Input) {
		in.Partitions = append(in.Partitions, record.Partition{Name: "apart", Nodes: "m1", Tier: 1},
			record.Partition{Name: "alike", Nodes: "n1", Tier: 1}, record.Partition{Name: "spot", Nodes: "n2", Tier: 1, PreemptMode: []string{"CANCEL"}})
	})
	assert.False(t, p.MayMove(jobOf("normal", "apart"), "spare"), "no higher tier has the nodes of apart")
	assert.False(t, p.MayMove(jobOf("normal", "spare"), "spot"), "a requeue would become a cancellation")
	assert.True(t, p.MayMove(jobOf("normal", "spare"), "alike"))
	assert.True(t, p.MayMove(jobOf("normal", "spare"), "apart"))
}

func TestAJobIsNotMovedToWhereItMightNeverStart(t *testing.T) {
	p := site(t, "", func(in *Input) {
		in.QOS = append(in.QOS, record.QOS{Name: "hour", MaxWall: record.Number{Value: 60, Set: true}})
		in.Partitions = append(in.Partitions, record.Partition{Name: "short", QOS: "hour"}, record.Partition{Name: "denying", DenyAccounts: []string{"physics"}})
	})
	job := jobOf("normal", "gpu")
	for minutes, may := range map[int64]bool{60: true, 61: false} {
		job.Limit = record.Number{Value: minutes, Set: true}
		assert.Equal(t, may, p.MayMove(job, "short"), minutes)
	}
	assert.False(t, p.MayMove(job, "denying"))
	job.Limit = record.Number{Infinite: true}
	assert.False(t, p.MayMove(job, "short"))
	for minimum, may := range map[string]bool{"gres/gpu=1": true, "gres/gpu=16": false} {
		p = site(t, "", func(in *Input) { in.QOS[0].MinTRES, in.Partitions[1].QOS = minimum, "high" })
		assert.Equal(t, may, p.MayMove(job, "spare"), minimum)
	}
}

func TestAJobIsMovedToNoWorseOrHigherPartition(t *testing.T) {
	p := site(t, tierPreempts, func(in *Input) {
		in.Partitions = append(in.Partitions, record.Partition{Name: "rented", Nodes: "c1", Tier: 10},
			record.Partition{Name: "owners", Nodes: "c2", Tier: 20}, record.Partition{Name: "staff", Nodes: "c3", Tier: 10, RootOnly: true})
	})
	for partition, may := range map[string]bool{"rented": true, "spare": false, "owners": false, "staff": false} {
		assert.Equal(t, may, p.MayMove(jobOf("normal", "gpu"), partition), partition)
	}
}

func TestTheSwitchPrefersNotToBePreempted(t *testing.T) {
	p := site(t, qosPreempts, func(in *Input) { in.QOS = append(in.QOS, record.QOS{Name: "plain"}) })
	assert.Equal(t, []string{"QOS=plain", "QOS=scav"}, p.HarmlessSettings(jobOf("normal", "gpu")))
	assert.Equal(t, []string{"Partition=spare"}, site(t, tierPreempts).HarmlessSettings(jobOf("normal", "gpu")))
}

func TestAPreemptorIsTheNextJobOnTheVictimsNodes(t *testing.T) {
	run := func(id, qos, nodes, state string, started, ended int64) record.Job {
		return record.Job{ID: id, QOS: qos, Nodes: nodes, States: []string{state}, Started: time.Unix(started, 0), Ended: time.Unix(ended, 0)}
	}
	found := site(t, qosPreempts).Preemptions([]record.Job{
		run("1", "scav", "n[1-2]", "PREEMPTED", 0, 100), run("2", "scav", "n3", "COMPLETED", 0, 100),
		run("3", "normal", "n3", "RUNNING", 100, 900), run("4", "scav", "n1", "RUNNING", 101, 900), run("5", "high", "n2", "RUNNING", 102, 900),
	})
	assert.Equal(t, []model.Preempted{{Job: "1", By: "5", At: time.Unix(100, 0), Earliest: time.Unix(70, 0), Cancels: true}}, found)
}
