package input

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

var (
	// secretShape matches the end of a path that may be a token: 20 or more characters without a dot or a slash.
	secretShape = regexp.MustCompile(`[\w+=-]{20,}$`)
	// plainName matches what is surely the name of a variable, such as TOKEN or SLURM_JWT2, and so may be shown.
	plainName = regexp.MustCompile(`^([A-Z]{1,15}|[A-Z]*_[A-Z_]*)\d*$`)
)

// ReadSecret returns the text of a small file or, if file is empty, of an environment variable, without the space
// around it. A variable that is not set gives an empty text.
//
// place says where the text came from, in words that can begin a message: place + " does not hold one token".
// Neither place nor an error quotes the text. Nor do they quote the name of a missing file or variable that looks
// like a secret, since the user may have written the secret itself there.
func ReadSecret(file, variable string) (place, text string, err error) {
	if file != "" {
		content, err := ReadFile(file, maxSecretBytes)
		// A missing file's name counts as a secret if it ends like a token, with a digit among those characters.
		if errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(secretShape.FindString(file), "0123456789") {
			return "", "", errors.New("there is no such file; if this is the secret itself, put it in a file and write that file's path")
		}
		return "the file " + file, strings.TrimSpace(string(content)), err
	}
	text, set := os.LookupEnv(variable)
	place = "the environment variable " + variable
	switch {
	case set: // A variable that exists has a real name, which may be shown.
	case plainName.MatchString(variable):
		place += " is not set, and so"
	default:
		place = "the environment variable that is named for it is not set, and so"
	}
	return place, strings.TrimSpace(text), nil
}
