package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"dayahead/model/input"
)

// parseDocument returns the syntax tree of the one YAML document in a file, or nil after a fault.
func parseDocument(text string, faults *faultList) ast.Node {
	// A fault in a last line without a newline may mean that the file was cut off.
	if !strings.HasSuffix(text, "\n") {
		faults.unfinishedLine = 1 + strings.Count(text, "\n")
	}
	if !checkCharacters(text, faults) {
		return nil
	}
	// This refuses text that is so large or so deeply nested that the parser would take too long.
	if line, err := input.CheckYAML(text); err != nil {
		faults.list = append(faults.list, fault{line, err.Error()})
		return nil
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		addSyntaxError(err, faults)
		return nil
	}
	var bodies []ast.Node
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			bodies = append(bodies, doc.Body)
		}
	}
	switch len(bodies) {
	case 0:
		faults.add(0, "", "the file is empty; write one with dayahead init --force")
	case 1:
		return bodies[0]
	default:
		faults.add(lineOf(bodies[1]), "", "a second document begins; remove the --- before it")
	}
	return nil
}

// checkCharacters records the first character that an editor does not show and that YAML would misread, such as a
// no-break space. It reports whether there is none.
func checkCharacters(text string, faults *faultList) bool {
	for i, line := range strings.Split(text, "\n") {
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
		blankOrComment := indent == line || line[len(indent)] == '#'
		code, _, _ := strings.Cut(line, "#")
		switch {
		case strings.ContainsRune(line, 0):
			faults.add(i+1, "", "this is not text; save the file as UTF-8")
		case !utf8.ValidString(code):
			faults.add(i+1, "", "the line has a letter in another encoding; save the file as UTF-8")
		case strings.Contains(code, ":\u00a0"):
			faults.add(i+1, "", "a no-break space follows the colon; use a plain space")
		case strings.Contains(indent, "\u00a0"):
			faults.add(i+1, "", "the line is indented with a no-break space; use plain spaces")
		// A file that begins with { is written like JSON, where tabs do no harm.
		case !blankOrComment && strings.Contains(indent, "\t") && !strings.HasPrefix(strings.TrimSpace(text), "{"):
			faults.add(i+1, "", "the line is indented with a tab; use spaces")
		default:
			continue
		}
		return false
	}
	return true
}

// addSyntaxError records the parser's error with its line. It leaves out the parser's excerpt of the file, which could
// hold a password.
func addSyntaxError(err error, faults *faultList) {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		faults.add(0, "", "not valid YAML: "+err.Error())
		return
	}
	line := syntax.GetToken().Position.Line
	cause := syntax.GetMessage()
	// The parser has no type for a duplicate key. Should its sentence change, the last case still shows it.
	var key string
	var firstLine int
	_, errScan := fmt.Sscanf(cause, "mapping key %q already defined at [%d:", &key, &firstLine)
	switch {
	case errScan == nil: // The message is the one about a duplicate key.
		faults.add(line, "", fmt.Sprintf("duplicate key %q, as on line %d; keep one of the two", key, firstLine))
	case strings.Contains(cause, "not found") || strings.Contains(cause, "could not find"):
		faults.add(line, "", "not valid YAML: "+cause+"; close what opens here, unless the file is cut off")
	default:
		faults.add(line, "", "not valid YAML: "+cause+"; check the indentation, and put quotes round a value that has : or *")
	}
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }
