package caps

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func job(gpus int, caps ...string) *model.Job {
	return &model.Job{Nodes: 1, GPUsPerNode: gpus, Caps: caps}
}

func TestAJobNeedsRoomInEachOfItsCaps(t *testing.T) {
	eight, two := 8, 2
	limits := map[string]model.Cap{"quota": {GPUs: &eight}, "array": {Jobs: &two}, "unlimited": {}}
	usage := Usage{}
	usage.Add(job(6, "quota", "array"))
	assert.True(t, usage.HasRoom(job(2, "quota", "array"), limits))
	assert.False(t, usage.HasRoom(job(3, "array", "quota"), limits), "9 GPUs exceed the quota")

	usage.Add(job(8, "array"))
	assert.Equal(t, Usage{"quota": {GPUs: 6, Jobs: 1}, "array": {GPUs: 14, Jobs: 2}}, usage)
	assert.False(t, usage.HasRoom(job(1, "quota", "array"), limits), "a third job exceeds the throttle")
	assert.True(t, usage.HasRoom(job(100, "unlimited"), limits))
	assert.True(t, usage.HasRoom(job(100), limits))
}
