package sbatch

import (
	"strings"
	"unicode"
)

// directives returns the words of the #SBATCH lines before a script's first command.
func directives(script string) (words []string) {
	for line := range strings.Lines(script) {
		if rest, ok := strings.CutPrefix(line, "#SBATCH"); ok {
			words = append(words, splitDirective(rest)...)
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			break
		}
	}
	return words
}

// splitDirective splits a #SBATCH line into words, up to a comment. Quotes and backslashes protect spaces.
func splitDirective(line string) (words []string) {
	var word strings.Builder
	var quote rune
	inWord := false // Whether a word has begun. It may still be empty, as "" is.
	escaped := false
	for _, r := range line + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
			inWord = true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
			inWord = true
		case quote == 0 && (r == '#' || unicode.IsSpace(r)):
			if inWord {
				words = append(words, word.String())
			}
			if r == '#' {
				return words
			}
			word.Reset()
			inWord = false
		default:
			word.WriteRune(r)
			inWord = true
		}
	}
	return words
}
