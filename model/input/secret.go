package input

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

const maxSecretBytes = 64 << 10

var (
	secretShape = regexp.MustCompile(`[\w+=-]{20,}$`)
	plainName   = regexp.MustCompile(`^([A-Z]{1,15}|[A-Z]*_[A-Z_]*)\d*$`)
)

// ReadSecret returns the text of a small file, or without one of an environment variable, less the space around it.
// A variable that is not set is empty. The place can begin a message about the text. Neither it nor an error quotes
// the text, nor a name that leads nowhere if that may be the secret itself, written there by mistake.
func ReadSecret(file, variable string) (place, text string, err error) {
	if file != "" {
		content, err := ReadFile(file, maxSecretBytes)
		if errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(secretShape.FindString(file), "0123456789") {
			return "", "", errors.New("there is no such file; if this is the secret itself, put it in a file and write that file's path")
		}
		return "the file " + file, strings.TrimSpace(string(content)), err
	}
	text, set := os.LookupEnv(variable)
	switch place = "the environment variable " + variable; {
	case set:
	case plainName.MatchString(variable):
		place += " is not set, and so"
	default:
		place = "the environment variable that is named for it is not set, and so"
	}
	return place, strings.TrimSpace(text), nil
}
