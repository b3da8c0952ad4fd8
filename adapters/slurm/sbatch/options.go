package sbatch

import (
	"slices"
	"strings"
	"unicode"
)

// options holds sbatch's options by their long names. One without a value has "".
type options map[string]string

var (
	// bare options take no value, or one only after "=". Any other long option takes one.
	bare = strings.Fields(`contiguous exclusive get-user-env help hold ignore-pbs nice no-kill no-requeue oom-kill-step overcommit
		oversubscribe parsable propagate quiet reboot requeue resv-ports spread-job stepmgr test-only usage use-min-nodes verbose version wait`)
	// telling options bear on where a job should run.
	telling = strings.Fields(`account clusters comment dependency gpus gpus-per-node gpus-per-socket gpus-per-task gres job-name
		nodefile nodelist nodes ntasks ntasks-per-node partition qos reservation time wrap`)

	letters = map[rune]string{
		'A': "account", 'M': "clusters", 'd': "dependency", 'G': "gpus", 'J': "job-name", 'F': "nodefile", 'w': "nodelist",
		'N': "nodes", 'n': "ntasks", 'p': "partition", 'q': "qos", 't': "time",
		'h': "help", 'H': "hold", 'k': "no-kill", 'O': "overcommit", 's': "oversubscribe", 'Q': "quiet", 'v': "verbose", 'V': "version", 'W': "wait",
	}
	variables = map[string]string{
		"SBATCH_ACCOUNT": "account", "SBATCH_CLUSTERS": "clusters", "SLURM_CLUSTERS": "clusters", "SBATCH_GPUS": "gpus",
		"SBATCH_GPUS_PER_NODE": "gpus-per-node", "SBATCH_GPUS_PER_TASK": "gpus-per-task", "SBATCH_GRES": "gres", "SBATCH_JOB_NAME": "job-name",
		"SBATCH_PARTITION": "partition", "SBATCH_QOS": "qos", "SBATCH_RESERVATION": "reservation", "SBATCH_TIMELIMIT": "time",
	}
)

func (o options) has(name string) bool {
	_, ok := o[name]
	return ok
}

// read takes options up to the first word that is none, and returns the words from there on.
func (o options) read(words []string) []string {
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' {
		word := words[0]
		if words = words[1:]; word == "--" {
			break
		}
		name, value, valued := o.split(word)
		if !valued && !slices.Contains(bare, name) && len(words) > 0 {
			value, words = words[0], words[1:]
		}
		o[name] = value
	}
	return words
}

// split returns the last option of a word, and notes those before it, as in "-vN2".
func (o options) split(word string) (name, value string, valued bool) {
	if long, ok := strings.CutPrefix(word, "--"); ok {
		name, value, valued = strings.Cut(long, "=")
		return spelledOut(name), value, valued
	}
	for i, letter := range word[1:] {
		if name = letters[letter]; !slices.Contains(bare, name) {
			value = word[min(len(word), i+2):]
			return name, value, value != ""
		}
		o[name] = ""
	}
	return name, "", false
}

// spelledOut undoes an abbreviation. sbatch itself refuses one that is ambiguous.
func spelledOut(name string) string {
	known := slices.Concat(bare, telling)
	i := slices.IndexFunc(known, func(full string) bool { return strings.HasPrefix(full, name) })
	if i < 0 || slices.Contains(known, name) {
		return name
	}
	return known[i]
}

// directives returns the words of the #SBATCH lines before a script's first command.
func directives(script string) (words []string) {
	for line := range strings.Lines(script) {
		if rest, ok := strings.CutPrefix(line, "#SBATCH"); ok {
			words = append(words, wordsOf(rest)...)
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			break
		}
	}
	return words
}

// wordsOf splits a line at spaces outside quotes, up to a comment.
func wordsOf(line string) (words []string) {
	var word strings.Builder
	var quote rune
	begun, escaped := false, false
	for _, r := range line + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped, begun = true, true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, begun = r, true
		case quote == 0 && (r == '#' || unicode.IsSpace(r)):
			if begun {
				words = append(words, word.String())
			}
			if r == '#' {
				return words
			}
			word.Reset()
			begun = false
		default:
			word.WriteRune(r)
			begun = true
		}
	}
	return words
}
