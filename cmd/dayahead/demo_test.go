package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
)

func TestTheDemoPlansAFullClusterAndGoesOn(t *testing.T) {
	p := newUser(t).start("demo --listen 127.0.0.1:0 --speed 3600")
	url := address.FindString(p.await("Open"))
	p.await("Planned for Tue 14:00")
	assert.Contains(t, fetch(t, url), "fictional")
	plan, err := model.ReadPlan(strings.NewReader(fetch(t, url+"api/v1/plan")))
	require.NoError(t, err)
	assert.Greater(t, len(plan.Jobs), 100, "the warm-up leaves a queue")
	p.await("Planned for Tue 14:")
	p.stop(os.Interrupt)
}
