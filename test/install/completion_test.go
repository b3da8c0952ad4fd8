//go:build e2e

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Each script completes the line $LINE by the package under $ROOT.
var completers = map[string]string{
	"bash": `. /usr/share/bash-completion/bash_completion; . "$ROOT/usr/share/bash-completion/completions/dayahead"
		read -ra COMP_WORDS <<<"$LINE"; COMP_LINE=$LINE COMP_POINT=${#LINE} COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		[[ $(complete -p dayahead) =~ -F\ ([^ ]+) ]] && "${BASH_REMATCH[1]}" 2>/dev/null; echo "${COMPREPLY[@]}"`,
	"fish": `source $ROOT/usr/share/fish/vendor_completions.d/dayahead.fish; complete --do-complete $LINE`,
	// zsh completes only in a terminal, so another zsh is typed into.
	"zsh": `zmodload zsh/zpty; zpty shell zsh -fi
		zpty -w shell 'fpath+=($ROOT/usr/share/zsh/vendor-completions); autoload compinit; compinit -uD'
		zpty -w shell 'show() { print -r -- $BUFFER >line; exit }; zle -N show; bindkey "^T" show; print READY$?'
		zpty -r shell seen '*READY0*'; zpty -wn shell $LINE$'\t\C-t'; zpty -r shell >/dev/null; cat line`,
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	root, _ := installed(t)
	for shell, script := range completers {
		for line, want := range map[string]string{
			"dayahead rest": "restore", "dayahead run --on": "--once", "dayahead run --mode adv": "advisor", "dayahead advice app": "approve",
		} {
			cmd := exec.Command("timeout", "120", shell, "-c", script)
			cmd.Dir = t.TempDir()
			cmd.Env = []string{"ROOT=" + root, "LINE=" + line, "HOME=" + cmd.Dir, "TERM=xterm", "PATH=" + filepath.Join(root, "usr/bin") + ":" + os.Getenv("PATH")}
			assert.Contains(t, strings.Fields(run(t, cmd)), want, "%s: %s", shell, line)
		}
	}
}
