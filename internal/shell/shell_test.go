package shell

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALineMeansItsWordsToAShell(t *testing.T) {
	output, err := exec.Command("sh", "-c", Line("printf", "%s;", "Features=(a|b)&c", "it's", "", "$HOME *")).Output()
	require.NoError(t, err)
	assert.Equal(t, "Features=(a|b)&c;it's;;$HOME *;", string(output))
}

func TestOnlyWordsThatNeedQuotesGetThem(t *testing.T) {
	assert.Equal(t, `rsync --to=fra:/data 'my set' 'ann'\''s' ''`, Line("rsync", "--to=fra:/data", "my set", "ann's", ""))
}
