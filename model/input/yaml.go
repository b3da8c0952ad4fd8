package input

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The YAML library takes time that grows with the square of the first two.
const (
	maxYAMLDepth  = 100
	maxYAMLKeys   = 10_000
	maxYAMLValues = 1_000_000
)

// CheckYAML refuses a text that would take long to parse or expand, and gives the line at which it
// became too much. Faults of syntax are left to the caller's parser.
func CheckYAML(text string) (line int, err error) {
	tokens := lexer.Tokenize(text)
	var n nesting
	for _, t := range tokens {
		if err := n.take(t); err != nil {
			return t.Position.Line, err
		}
	}
	e := &expansion{sizes: map[string]int{}}
	if file, err := parser.Parse(tokens, 0); err == nil {
		for _, doc := range file.Docs {
			ast.Walk(e, doc)
		}
	}
	return e.line, e.err
}

// nesting follows the lists and sections that are open: by indentation, and within those by brackets.
type nesting struct {
	indented []level
	brackets int
}

type level struct{ column, keys int }

func (n *nesting) take(t *token.Token) error {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		n.brackets++
	case token.SequenceEndType, token.MappingEndType:
		n.brackets = max(0, n.brackets-1)
	case token.SequenceEntryType, token.MappingKeyType:
		n.at(t.Position.Column)
	case token.MappingValueType:
		if n.brackets > 0 || t.Prev == nil {
			break
		}
		section := n.at(t.Prev.Position.Column)
		if section.keys++; section.keys > maxYAMLKeys {
			return fmt.Errorf("a section has more than %d keys; keep those that are needed", maxYAMLKeys)
		}
	}
	if len(n.indented)+n.brackets > maxYAMLDepth {
		return fmt.Errorf("it is nested more than %d levels deep; is it the right file?", maxYAMLDepth)
	}
	return nil
}

// at closes the levels to the right of a column, and returns the one that is there.
func (n *nesting) at(column int) *level {
	open := len(n.indented)
	for open > 0 && n.indented[open-1].column > column {
		open--
	}
	if n.indented = n.indented[:open]; open == 0 || n.indented[open-1].column < column {
		n.indented = append(n.indented, level{column: column})
	}
	return &n.indented[len(n.indented)-1]
}

// expansion counts keys and values as if each alias were written out.
type expansion struct {
	values int
	// sizes are by anchor, and negative while the anchor's own value is being counted.
	sizes map[string]int
	line  int
	err   error
}

func (e *expansion) Visit(node ast.Node) ast.Visitor {
	if e.err != nil || node == nil {
		return nil
	}
	next := ast.Visitor(e)
	switch n := node.(type) {
	case *ast.AnchorNode:
		name, before := n.Name.GetToken().Value, e.values
		e.sizes[name] = -1
		ast.Walk(e, n.Value)
		e.sizes[name] = e.values - before
		return nil
	case *ast.AliasNode:
		size := e.sizes[n.Value.GetToken().Value]
		if e.values, next = e.values+size, nil; size < 0 {
			e.err = errors.New("the anchor includes itself; write the values out")
		}
	case *ast.DocumentNode, *ast.MappingValueNode:
		return next
	default:
		e.values++
	}
	if e.values > maxYAMLValues {
		e.err = fmt.Errorf("with its aliases written out it has more than %d keys and values; use fewer", maxYAMLValues)
	}
	if e.err != nil {
		e.line = node.GetToken().Position.Line
	}
	return next
}
