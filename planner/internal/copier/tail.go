package copier

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const (
	// shown is how many bytes of a command's output are told.
	shown = 400
	// A value under shortestSecret is hidden only if its name says that it is one: "true" would be found everywhere.
	shortestSecret = 8
)

var (
	publicName  = regexp.MustCompile(`^(PATH|HOME|PWD|OLDPWD|TMPDIR|USER|LOGNAME|HOSTNAME|SHELL|TERM|TZ|LANG|LC_\w+|\w+_DIRECTORY)$`)
	secretName  = regexp.MustCompile(`(?i)pass|secret|token|key|jwt`)
	urlPassword = regexp.MustCompile(`://[^\s/:@]*:(\S+)@`)
)

// tail keeps the end of a command's output. That goes into the store and onto the pages, so it hides
// the values of the command's environment, and the password in any URL.
type tail struct {
	secrets [][]byte
	// kept reaches further back than is shown, so that a secret is known even if the cut falls within it.
	kept []byte
	most int
}

func newTail(environment []string) *tail {
	t := &tail{most: 10 * shown}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if publicName.MatchString(name) {
			continue
		}
		// A key of several lines may be quoted line by line.
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestSecret || line != "" && secretName.MatchString(name) {
				t.secrets, t.most = append(t.secrets, []byte(line)), max(t.most, shown+len(line))
			}
		}
		for _, match := range urlPassword.FindAllStringSubmatch(value, -1) {
			t.secrets = append(t.secrets, []byte(match[1]))
		}
	}
	return t
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-t.most):]
	return len(p), nil
}

var blanked = regexp.MustCompile("\x00+")

// String returns one line.
func (t *tail) String() string {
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
	text = blanked.ReplaceAll(text[max(0, len(text)-shown):], []byte("[hidden]"))
	return strings.Join(strings.Fields(string(text)), " ")
}
