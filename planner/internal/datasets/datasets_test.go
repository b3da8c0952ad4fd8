package datasets

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
	"dayahead/planner/internal/fleet"
	"dayahead/planner/internal/settings"
	"dayahead/planner/internal/store"
)

func TestTheCopyCommandServesOnlyClustersThatTakeActionsAndCannotCopy(t *testing.T) {
	config := settings.DefaultConfig()
	config.Copy.Command = []string{"copy"}
	m := Manager{config: &config}
	states := []model.State{
		{Cluster: "steered", Can: []model.ActionKind{model.ActionPriority}},
		{Cluster: "copying", Can: []model.ActionKind{model.ActionCopy}},
		{Cluster: "read-only"},
	}
	m.NoteRead(states, time.Time{})
	assert.Equal(t, []model.ActionKind{model.ActionPriority, model.ActionCopy}, states[0].Can)
	assert.Equal(t, []model.ActionKind{model.ActionCopy}, states[1].Can)
	assert.Empty(t, states[2].Can)
	assert.Equal(t, map[string]bool{"steered": false, "copying": true, "read-only": false}, m.copiesItself)
}

func TestACheckpointFollowsItsJobAndOutlastsAnOutageOfItsCluster(t *testing.T) {
	running := model.JobID{Cluster: "east", ID: "1"}
	waiting := model.JobID{Cluster: "east", ID: "2"}
	gone := model.JobID{Cluster: "east", ID: "3"}
	unread := model.JobID{Cluster: "west", ID: "4"}
	tags := map[string]string{"checkpoint": "USR1"}
	east := &model.State{Cluster: "east", Jobs: []model.Observed{
		{ID: running, Tags: tags, Phase: model.PhaseRunning, Holds: []model.Hold{{Node: "n1"}}},
		{ID: waiting, Tags: tags, Phase: model.PhaseWaiting},
	}}
	f := &fleet.Fleet{Clusters: []*fleet.Cluster{{State: east}}, PoolOf: map[string]*fleet.Pool{"n1": {Site: "ams"}}}
	m := Manager{checkpoints: map[store.CheckpointOwner]string{
		ownerOf(running): "fra", ownerOf(waiting): "fra", ownerOf(gone): "fra", ownerOf(unread): "fra",
	}}
	assert.Equal(t, map[store.CheckpointOwner]string{ownerOf(running): "ams", ownerOf(gone): ""}, m.movedCheckpoints(f))
}
