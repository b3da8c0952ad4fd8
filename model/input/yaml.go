package input

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// CheckYAML returns an error for a text that would take too long to parse, or too much memory with its aliases written
// out, and the line at which it passes the limit. The YAML library has no such limits of its own. Syntax errors are
// left to the caller's parser.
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

// nesting follows, token by token, how deep a text is nested. It works on tokens because the parser is what is slow.
type nesting struct {
	// indented are the lists and sections that are open by indentation, outermost first.
	indented []level
	// brackets counts the [ and { that are open.
	brackets int
}

// level is a list or a section that is indented to a column, with the number of its keys so far.
type level struct{ column, keys int }

// take moves on by one token, and returns an error if a limit is passed.
func (n *nesting) take(t *token.Token) error {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		n.brackets++
	case token.SequenceEndType, token.MappingEndType:
		n.brackets = max(0, n.brackets-1)
	case token.SequenceEntryType, token.MappingKeyType:
		n.levelAt(t.Position.Column)
	// This is the colon after a key, and t.Prev is the key. Keys within brackets are not counted.
	case token.MappingValueType:
		if n.brackets > 0 || t.Prev == nil {
			break
		}
		section := n.levelAt(t.Prev.Position.Column)
		section.keys++
		if section.keys > maxYAMLKeys {
			return fmt.Errorf("a section has more than %d keys; keep those that are needed", maxYAMLKeys)
		}
	}
	if len(n.indented)+n.brackets > maxYAMLDepth {
		return fmt.Errorf("it is nested more than %d levels deep; is it the right file?", maxYAMLDepth)
	}
	return nil
}

// levelAt closes the levels that are indented beyond a column. It returns the level at the column, which it opens if need be.
func (n *nesting) levelAt(column int) *level {
	open := len(n.indented)
	for open > 0 && n.indented[open-1].column > column {
		open--
	}
	n.indented = n.indented[:open]
	if open == 0 || n.indented[open-1].column < column {
		n.indented = append(n.indented, level{column: column})
	}
	return &n.indented[len(n.indented)-1]
}

// expansion is a visitor of the syntax tree that counts keys and values as if each alias were written out.
type expansion struct {
	values int
	// sizes has the number of values that each anchor stands for. It is -1 while the anchor's own value is being counted.
	sizes map[string]int
	// err is the first limit that was passed, on this line.
	line int
	err  error
}

func (e *expansion) Visit(node ast.Node) ast.Visitor {
	if e.err != nil || node == nil {
		return nil
	}
	next := ast.Visitor(e)
	switch n := node.(type) {
	case *ast.AnchorNode:
		name := n.Name.GetToken().Value
		before := e.values
		e.sizes[name] = -1
		ast.Walk(e, n.Value)
		e.sizes[name] = e.values - before
		return nil
	case *ast.AliasNode:
		size := e.sizes[n.Value.GetToken().Value]
		e.values += size
		next = nil // The alias's name is no value.
		if size < 0 {
			e.err = errors.New("the anchor includes itself; write the values out")
		}
	// These only hold other nodes, and do not count themselves.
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
