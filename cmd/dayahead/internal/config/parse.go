package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"dayahead/model/input"
)

func (d *decoder) decodeFile(text string, into *Config) {
	if !strings.HasSuffix(text, "\n") {
		d.openLine = 1 + strings.Count(text, "\n")
	}
	if !d.checkCharacters(text) {
		return
	}
	if line, err := input.CheckYAML(text); err != nil {
		d.faults = append(d.faults, fault{line, err.Error()})
		return
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		d.syntaxFault(err)
		return
	}
	var bodies []ast.Node
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			bodies = append(bodies, doc.Body)
		}
	}
	switch len(bodies) {
	case 0:
		d.faults = append(d.faults, fault{text: "the file is empty; write one with dayahead init --force"})
	case 1:
		d.decode(bodies[0], reflect.ValueOf(into).Elem(), "")
	default:
		d.fault(lineOf(bodies[1]), "", "a second document begins; remove the --- before it")
	}
}

// checkCharacters finds what an editor does not show, and YAML would take for part of a name.
func (d *decoder) checkCharacters(text string) bool {
	for i, line := range strings.Split(text, "\n") {
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
		blank := indent == line || line[len(indent)] == '#'
		code, _, _ := strings.Cut(line, "#")
		switch {
		case strings.ContainsRune(line, 0):
			d.fault(i+1, "", "this is not text; save the file as UTF-8")
		case !utf8.ValidString(code):
			d.fault(i+1, "", "the line has a letter in another encoding; save the file as UTF-8")
		case strings.Contains(code, ":\u00a0"):
			d.fault(i+1, "", "a no-break space follows the colon; use a plain space")
		case strings.Contains(indent, "\u00a0"):
			d.fault(i+1, "", "the line is indented with a no-break space; use plain spaces")
		case !blank && strings.Contains(indent, "\t") && !strings.HasPrefix(strings.TrimSpace(text), "{"):
			d.fault(i+1, "", "the line is indented with a tab; use spaces")
		default:
			continue
		}
		return false
	}
	return true
}

// syntaxFault leaves out the parser's excerpt of the file, which could hold a password.
func (d *decoder) syntaxFault(err error) {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		d.fault(0, "", "not valid YAML: "+err.Error())
		return
	}
	line, cause := syntax.GetToken().Position.Line, syntax.GetMessage()
	var key string
	var first int
	switch _, notDuplicate := fmt.Sscanf(cause, "mapping key %q already defined at [%d:", &key, &first); {
	case notDuplicate == nil:
		d.fault(line, "", fmt.Sprintf("duplicate key %q, as on line %d; keep one of the two", key, first))
	case strings.Contains(cause, "not found") || strings.Contains(cause, "could not find"):
		d.fault(line, "", "not valid YAML: "+cause+"; close what opens here, unless the file is cut off")
	default:
		d.fault(line, "", "not valid YAML: "+cause+"; check the indentation, and put quotes round a value that has : or *")
	}
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }
