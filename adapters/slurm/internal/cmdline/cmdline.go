// Package cmdline reads the options on a command line of sbatch, or of srun or salloc, which share most of them.
package cmdline

import (
	"slices"
	"strings"
)

// Options holds the values of sbatch's options by their long names. An option without a value has "".
type Options map[string]string

var (
	// flagOptions take no value, or one only after "=". For all other options, see takesAsValue.
	flagOptions = strings.Fields(`contiguous exclusive get-user-env help hold ignore-pbs nice no-kill no-requeue
		oom-kill-step overcommit oversubscribe parsable propagate quiet reboot requeue resv-ports spread-job
		stepmgr test-only usage use-min-nodes verbose version wait`)
	// placementOptions are the options with a value that bear on which cluster a job should go to.
	placementOptions = strings.Fields(`account clusters comment dependency gpus gpus-per-node gpus-per-socket
		gpus-per-task gres job-name nodefile nodelist nodes ntasks ntasks-per-node partition qos reservation time wrap`)

	// shortOptions gives the long name of each one-letter option that is in one of the two lists above.
	shortOptions = map[rune]string{
		'A': "account", 'M': "clusters", 'd': "dependency", 'G': "gpus", 'J': "job-name", 'F': "nodefile",
		'w': "nodelist", 'N': "nodes", 'n': "ntasks", 'p': "partition", 'q': "qos", 't': "time",
		'h': "help", 'H': "hold", 'k': "no-kill", 'O': "overcommit", 's': "oversubscribe", 'Q': "quiet",
		'v': "verbose", 'V': "version", 'W': "wait",
	}
)

// Has reports whether the option with a long name was given.
func (o Options) Has(name string) bool {
	_, ok := o[name]
	return ok
}

// Read stores the options at the beginning of words. It returns the remaining words, from the first that is no
// option.
func (o Options) Read(words []string) []string {
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' {
		word := words[0]
		words = words[1:]
		if word == "--" {
			break
		}
		name, value, hasValue := o.splitOption(word)
		if !hasValue && len(words) > 0 && takesAsValue(name, words[0]) {
			value = words[0]
			words = words[1:]
		}
		o[name] = value
	}
	return words
}

// takesAsValue reports whether the word after an option is its value. An option that is not listed here may be a flag
// of srun or salloc, such as --pty, so a long option after it is not taken for its value.
func takesAsValue(name, word string) bool {
	if slices.Contains(flagOptions, name) {
		return false
	}
	return slices.Contains(placementOptions, name) || !strings.HasPrefix(word, "--")
}

// splitOption returns the long name of the option in a word, and its value if the word has one. Of several short
// options in one word, such as "-vN2", it returns the last and stores the others.
func (o Options) splitOption(word string) (name, value string, hasValue bool) {
	if long, ok := strings.CutPrefix(word, "--"); ok {
		name, value, hasValue = strings.Cut(long, "=")
		return fullName(name), value, hasValue
	}
	for i, letter := range word[1:] {
		// An unknown letter gives the name "", and counts as an option with a value.
		name = shortOptions[letter]
		if !slices.Contains(flagOptions, name) {
			value = word[min(len(word), i+2):]
			return name, value, value != ""
		}
		o[name] = ""
	}
	return name, "", false
}

// fullName returns the option that an abbreviation stands for: "partition" for "part". sbatch itself refuses an
// abbreviation that is ambiguous.
func fullName(name string) string {
	known := slices.Concat(flagOptions, placementOptions)
	i := slices.IndexFunc(known, func(full string) bool { return strings.HasPrefix(full, name) })
	if i < 0 || slices.Contains(known, name) {
		return name
	}
	return known[i]
}
