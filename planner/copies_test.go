package planner

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/planner/internal/store"
)

// twoSites is a cluster that cannot copy. Its home, fra, is full for ten hours, and ams is free.
type twoSites struct {
	*lab
	t      *testing.T
	config Config
	dir    string
	modes  map[model.ActionKind]Mode
	// placed is where each job was last let in.
	placed map[string][]string
}

func newTwoSites(t *testing.T, script string) *twoSites {
	w := &twoSites{t: t, config: quickConfig(), dir: t.TempDir(), placed: map[string][]string{}}
	w.lab = newLab("main").poolAt("fra", "fra", "a100", 1).poolAt("ams", "ams", "a100", 2).job("long", limit(10*hour), running(0, "fra0"))
	w.Can = []model.ActionKind{model.ActionPriority, model.ActionStartTime, model.ActionPlacement}
	w.config.Datasets = map[string]model.Dataset{"web": {GB: 1, Sites: []string{"fra"}}}
	w.config.Copy.Command = []string{"sh", "-c", `cd "$0"; echo "$1" >> log; ` + script, w.dir, "{dataset} {from} {to}"}
	w.config.Copy.Attempts = 1
	return w
}

func (w *twoSites) Prepare(_ context.Context, a model.Action) ([]model.Change, error) {
	if a.Kind == model.ActionPlacement {
		w.placed[a.Job.ID] = a.Pools
	}
	return nil, nil
}

func (w *twoSites) Apply(context.Context, model.Change) error             { return nil }
func (w *twoSites) Current(context.Context, model.Change) (string, error) { return "", nil }
func (w *twoSites) Command(model.Change) string                           { return "" }

func (w *twoSites) start() *Planner {
	p, err := New(w.t.Context(), w.config, filepath.Join(w.dir, "store"), Cluster{Name: "main", Reader: w, Writer: w, Modes: w.modes})
	require.NoError(w.t, err)
	w.t.Cleanup(func() { assert.NoError(w.t, p.Close()) })
	return p
}

func (w *twoSites) await(p *Planner, state store.CopyState) {
	require.Eventually(w.t, func() bool {
		copies, _ := p.store.Copies(w.t.Context())
		return len(copies) == 1 && copies[0].State == state
	}, time.Minute, 5*time.Millisecond)
}

func (w *twoSites) log() string {
	text, _ := os.ReadFile(filepath.Join(w.dir, "log"))
	return string(text)
}

// plannedPool returns that of job 1.
func plannedPool(c *Cycle) string { return c.Plan.Entries()["1"].Pool }

func TestJobsMoveOnlyAfterTheirDataAndShareOneCopy(t *testing.T) {
	w := newTwoSites(t, `until [ -e open ]; do sleep 0.02; done`)
	w.job("1", in("fra"), tags("data=web,sites=any")).job("2", in("fra"), tags("data=web,sites=any"))
	p := w.start()
	assert.Contains(t, step(t, p, 0).States[0].Can, model.ActionCopy)
	for after := minute; after < 20*minute; after += minute {
		_, err := p.Step(t.Context(), nine.Add(after))
		require.NoError(t, err)
	}
	assert.Empty(t, w.placed, "the copy is long overdue, but has not ended")
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, "open"), nil, 0o600))
	w.await(p, store.CopyDone)

	step(t, w.start(), 30*minute)
	assert.Contains(t, w.placed["1"], "ams")
	assert.Contains(t, w.placed["2"], "ams")
	assert.Equal(t, "web fra ams\n", w.log())
}

func TestACopyGetsTheEnvironmentAndShowsNoneOfIt(t *testing.T) {
	t.Setenv("RCLONE_CONFIG_AMS_SECRET", "c4nary-of-the-copy")
	w := newTwoSites(t, `echo "denied for $RCLONE_CONFIG_AMS_SECRET" >&2; exit 1`)
	w.job("1", in("fra"), tags("data=web,sites=any"))
	p := w.start()
	step(t, p, 0)
	w.await(p, store.CopyFailed)
	copies, err := p.store.Copies(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "sh: exit status 1: denied for [hidden]", copies[0].Cause)
	assert.Contains(t, strings.Join(step(t, p, 30*minute).Warnings, "\n"), "denied for [hidden]")
}

func TestAFailedCopyLeavesTheJobAtHome(t *testing.T) {
	w := newTwoSites(t, `echo no route; exit 1`)
	w.job("1", in("fra"), tags("data=web,sites=any"))
	p := w.start()
	assert.Equal(t, "ams", plannedPool(step(t, p, 0)))
	w.await(p, store.CopyFailed)
	c := step(t, p, 30*minute)
	assert.Equal(t, "fra", plannedPool(c))
	assert.Regexp(t, "dataset web to ams failed.*no route", c.Warnings)
	assert.Empty(t, w.placed)
	assert.Equal(t, "ams", plannedPool(step(t, p, 7*hour)), "the site opens again")
}

func TestWithoutACommandNoCopyIsPlanned(t *testing.T) {
	w := newTwoSites(t, "")
	w.config.Copy.Command = nil
	w.job("1", in("fra"), tags("data=web,sites=any"))
	assert.Equal(t, "fra", plannedPool(step(t, w.start(), 0)))
}

func TestAPausedJobResumesWhereItsCheckpointIs(t *testing.T) {
	w := newTwoSites(t, "")
	w.config.Datasets["web"] = model.Dataset{GB: 1, Sites: []string{"fra", "ams"}}
	roams := tags("data=web,sites=any,checkpoint=USR1")
	w.job("1", in("fra"), roams, running(0, "ams0"))
	step(t, w.start(), 0)

	w.Jobs = nil
	w.job("1", in("fra"), roams, func(o *model.Observed) { o.Restarts = 1 }).job("gang", limit(5*hour), running(0, "ams0", "ams1"))
	assert.Equal(t, "ams", plannedPool(step(t, w.start(), 30*minute)), "though its home is free and has the dataset")
	assert.Equal(t, []string{"ams"}, w.placed["1"])
}

func TestACopyWaitsForApprovalAndIsJournalled(t *testing.T) {
	w := newTwoSites(t, "")
	w.modes = map[model.ActionKind]Mode{model.ActionCopy: Advisor, model.ActionPlacement: Advisor}
	w.job("1", in("fra"), tags("data=web,sites=any"))
	p := w.start()
	step(t, p, 0)
	advice, err := p.OpenAdvice(t.Context())
	require.NoError(t, err)
	require.Len(t, advice, 1)
	assert.Regexp(t, `^sh -c '.*' \S+ 'web fra ams'$`, advice[0].Commands[0])
	copies, err := p.store.Copies(t.Context())
	require.NoError(t, err)
	assert.Empty(t, copies)

	require.NoError(t, p.Approve(t.Context(), advice[0].ID, "ann"))
	_, err = p.Step(t.Context(), nine.Add(minute))
	require.NoError(t, err)
	w.await(p, store.CopyDone)
	writes, err := p.Journal(t.Context(), Page{})
	require.NoError(t, err)
	require.Len(t, writes, 1)
	assert.Equal(t, []any{"dataset web", "ann", WriteDone}, []any{writes[0].Object, writes[0].ApprovedBy, writes[0].Outcome})
}

func TestAHaltEndsACopyUntilSteeringResumes(t *testing.T) {
	w := newTwoSites(t, `echo $$ > pid; until [ -e open ]; do sleep 0.02; done`)
	w.job("1", in("fra"), tags("data=web,sites=any"))
	p := w.start()
	step(t, p, 0)
	pid := 0
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(filepath.Join(w.dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	}, time.Minute, 5*time.Millisecond)
	_, err := p.Undo(t.Context(), "ann", nine.Add(minute))
	require.NoError(t, err)
	step(t, p, 30*minute)
	assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)

	require.NoError(t, os.WriteFile(filepath.Join(w.dir, "open"), nil, 0o600))
	require.NoError(t, p.Resume(t.Context(), "ann", nine.Add(hour)))
	step(t, p, hour)
	w.await(p, store.CopyDone)
}

func TestAJobLeavesASteeredClusterOnlyWithinAFederation(t *testing.T) {
	home := newLab("home").pool("n", "a100", 1).job("stays", tags("sites=any")).
		job("moves", tags("sites=any"), func(o *model.Observed) { o.Federated = true })
	far, writer := newLab("far").pool("n", "a100", 1), &twoSites{placed: map[string][]string{}}
	home.Can, far.Can = Kinds(), Kinds()
	p, err := New(t.Context(), quickConfig(), InMemory, Cluster{Name: "home", Reader: home, Writer: writer}, Cluster{Name: "far", Reader: far, Writer: writer})
	require.NoError(t, err)
	defer p.Close()
	s := made{t: t, Snapshot: *step(t, p, 0).Snapshot}
	assert.Equal(t, []string{"home/n"}, s.pools("home/stays"))
	assert.Equal(t, []string{"home/n", "far/n"}, s.pools("home/moves"))
}
