package translate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEqualListsOfAllowedNodesAreKeptOnce(t *testing.T) {
	sets := allowedSets{nodes: maxListedNodes - 2}
	first := sets.share(fit{allowed: []string{"a", "b"}, allowedJoined: "a,b"})
	again := sets.share(fit{allowed: []string{"a", "b"}, allowedJoined: "a,b", nodes: 2})
	assert.Same(t, &first.allowed[0], &again.allowed[0])
	assert.Equal(t, 2, again.nodes)
	assert.Contains(t, sets.share(fit{allowed: []string{"c"}, allowedJoined: "c"}).leftAlone, "more than 10000000 nodes")
}
