package copier

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var (
	// publicName matches the environment variables whose values are never hidden, and secretName those whose values always are.
	publicName  = regexp.MustCompile(`^(PATH|HOME|PWD|OLDPWD|TMPDIR|USER|LOGNAME|HOSTNAME|SHELL|TERM|TZ|LANG|LC_\w+|\w+_DIRECTORY)$`)
	secretName  = regexp.MustCompile(`(?i)pass|secret|token|key|jwt`)
	urlPassword = regexp.MustCompile(`://[^\s/:@]*:(\S+)@`)
)

// outputTail is an io.Writer that keeps the end of a command's output. That text goes into the store and onto the pages,
// so String hides the values of the command's environment variables, and the password in any URL.
type outputTail struct {
	secrets [][]byte
	// kept reaches further back than is shown, so that a secret is recognised even if the cut falls inside it.
	kept []byte
	// capacity is the most bytes that kept holds.
	capacity int
}

// newOutputTail takes the command's environment, as "NAME=value".
func newOutputTail(environment []string) *outputTail {
	t := &outputTail{capacity: keptBytes}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if publicName.MatchString(name) {
			continue
		}
		// A key of several lines may be quoted line by line.
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) >= shortestSecret || line != "" && secretName.MatchString(name) {
				t.secrets = append(t.secrets, []byte(line))
				t.capacity = max(t.capacity, shownBytes+len(line))
			}
		}
		for _, match := range urlPassword.FindAllStringSubmatch(value, -1) {
			t.secrets = append(t.secrets, []byte(match[1]))
		}
	}
	return t
}

func (t *outputTail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-t.capacity):]
	return len(p), nil
}

// blanked matches a secret that String has overwritten with zero bytes.
var blanked = regexp.MustCompile("\x00+")

// String returns the last shownBytes of the output as one line, with "[hidden]" in place of each secret.
func (t *outputTail) String() string {
	text := slices.Clone(t.kept)
	for _, secret := range t.secrets {
		for at := range t.kept {
			if bytes.HasPrefix(t.kept[at:], secret) {
				clear(text[at : at+len(secret)])
			}
		}
	}
	for _, match := range urlPassword.FindAllSubmatchIndex(t.kept, -1) {
		clear(text[match[2]:match[3]])
	}
	text = blanked.ReplaceAll(text[max(0, len(text)-shownBytes):], []byte("[hidden]"))
	return strings.Join(strings.Fields(string(text)), " ")
}
