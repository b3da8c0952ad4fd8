package steer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

// copiesFor returns the jobs whose data is copied, of two that are planned to start after a wait. Each copy alone takes an hour.
func copiesFor(wait time.Duration) (ids []string) {
	v := viewOf("", waiter{}, waiter{})
	site := &v.Snapshot.Sites[0]
	site.Name, site.Copy = "far", model.Copy{GBPerHour: 100}
	for i := range v.Jobs {
		j := &v.Jobs[i]
		j.Planned.Data = &model.Data{GB: 100, Sites: []string{"home"}}
		j.Entry = model.Entry{Start: v.Now.Add(wait), End: v.Now.Add(wait + time.Hour), Pool: "p", Nodes: []string{"n"}}
	}
	for _, move := range Moves(v) {
		for _, a := range move.Actions {
			if a.Kind == model.ActionCopy {
				ids = append(ids, a.Job.ID)
			}
		}
	}
	return ids
}

func TestASecondNewCopyWaitsIfTheSharedLinkWouldMakeItLate(t *testing.T) {
	assert.Equal(t, []string{"0", "1"}, copiesFor(2*time.Hour))
	assert.Equal(t, []string{"0"}, copiesFor(90*time.Minute))
}
