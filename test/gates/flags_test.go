//go:build gates

package gates

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestReleasedFlags(t *testing.T) {
	const path = "release/flags.txt"
	current := describeCommand(t, t.TempDir(), nil)
	if *record {
		writeFile(t, path, strings.Join(current, "\n")+"\n")
	}
	for _, released := range lines(readFile(t, path)) {
		if !slices.Contains(current, released) {
			t.Errorf("released, and now gone or of another type: %s", released)
		}
	}
}

var (
	// flagLine matches a flag in a command's help, and captures its shorthand, its name and the word for its value.
	flagLine = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  `)
	// commandList matches the part of a command's help that lists its subcommands.
	commandList = regexp.MustCompile(`(?m)^Available Commands:\n((?:  .*\n)+)`)
)

// describeCommand reads the help of a command and of all those under it. It returns a line for each command, flag
// and shorthand, such as "dayahead plan", "dayahead plan --seed: unsigned" and "dayahead plan -h: --help".
func describeCommand(t *testing.T, dir string, command []string) []string {
	name := strings.Join(append([]string{"dayahead"}, command...), " ")
	help := output(t, dayahead(t, dir, append(slices.Clone(command), "--help")...))
	_, usage, _ := strings.Cut(help, "\nUsage:\n")
	described := []string{name}
	for _, match := range flagLine.FindAllStringSubmatch(usage, -1) {
		shorthand, long, valueWord := match[1], match[2], match[3]
		kind := "switch"
		if valueWord != "" {
			kind = flagType(t, dir, command, long)
		}
		described = append(described, name+" "+long+": "+kind)
		if shorthand != "" {
			described = append(described, name+" "+shorthand+": "+long)
		}
	}
	if list := commandList.FindStringSubmatch(usage); list != nil {
		for _, line := range lines(list[1]) {
			described = append(described, describeCommand(t, dir, append(slices.Clone(command), strings.Fields(line)[0]))...)
		}
	}
	return described
}

// flagType finds the type of a flag's value, which the help hides behind a word such as N. It gives the flag a lone
// quotation mark, which only a string can be, and sees which parser complains. --help keeps the command from running.
func flagType(t *testing.T, dir string, command []string, long string) string {
	complaint, err := dayahead(t, dir, append(slices.Clone(command), long+`="`, "--help")...).CombinedOutput()
	if err == nil {
		return "string"
	}
	for parser, kind := range map[string]string{
		"ParseInt": "integer", "ParseUint": "unsigned", "ParseFloat": "number", "invalid duration": "duration", "parse error on line": "list",
	} {
		if strings.Contains(string(complaint), parser) {
			return kind
		}
	}
	return "custom"
}
