package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

// Alone, the 500 GB would take 30 minutes and the 100 GB 6.
func TestCopiesShareTheirSitesLink(t *testing.T) {
	l := newLab(t, 1)
	l.Datasets["small"] = model.Dataset{GB: 100, Sites: []string{"home"}}
	l.job("holder", 8, "0s", "9h", "9h")
	l.job("large", 8, "0s", "2h", "2h").Data = "set"
	l.job("small", 8, "0s", "2h", "2h").Data = "small"
	l.until("0s").do("large", copyAway)
	l.do("large", place("away"))
	l.until("6m").do("small", copyAway)
	l.do("small", place("away"))

	state := l.until("12m").state()
	assert.InDeltaSlice(t, []float64{50, 350}, state.Sites[1].CopyingGB, 1e-6)
	assert.Equal(t, after("36m"), state.Datasets["set"].Arriving["away"])
	l.ran("small", "away 18m-1h18m done")
	l.ran("large", "away 36m-1h36m done")
}
