package input

import (
	"errors"
	"fmt"
	"slices"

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
	if len(tokens) > maxYAMLTokens {
		return tokens[maxYAMLTokens].Position.Line,
			fmt.Errorf("it has more than %d keys, values and marks between them; is it the right file?", maxYAMLTokens)
	}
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
	// bracketed are those that are open by [ or {.
	bracketed []level
}

// level is a list or a section, with the column to which it is indented, the number of its keys so far, and the length
// of the last one.
type level struct{ column, keys, keyBytes int }

// take moves on by one token, and returns an error if a limit is passed.
func (n *nesting) take(t *token.Token) error {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		n.bracketed = append(n.bracketed, level{})
	case token.SequenceEndType, token.MappingEndType:
		n.bracketed = n.bracketed[:max(0, len(n.bracketed)-1)]
	case token.SequenceEntryType, token.MappingKeyType:
		n.levelAt(t.Position.Column)
	// This is the colon after a key, and t.Prev is the key.
	case token.MappingValueType:
		if t.Prev == nil {
			break
		}
		if err := n.takeKey(t.Prev); err != nil {
			return err
		}
	}
	if len(n.indented)+len(n.bracketed) > maxYAMLDepth {
		return fmt.Errorf("it is nested more than %d levels deep; is it the right file?", maxYAMLDepth)
	}
	return nil
}

// takeKey adds a key to its section, and returns an error if a limit is passed.
func (n *nesting) takeKey(key *token.Token) error {
	var section *level
	if len(n.bracketed) > 0 {
		section = &n.bracketed[len(n.bracketed)-1]
	} else {
		section = n.levelAt(key.Position.Column)
	}
	section.keys++
	section.keyBytes = len(key.Value)
	if section.keys > maxYAMLKeys {
		return fmt.Errorf("a section has more than %d keys; keep those that are needed", maxYAMLKeys)
	}
	pathBytes := 0
	for _, open := range slices.Concat(n.indented, n.bracketed) {
		pathBytes += open.keyBytes
	}
	if pathBytes > maxYAMLPathBytes {
		return fmt.Errorf("the key, with those that it stands under, has more than %d bytes; is it the right file?", maxYAMLPathBytes)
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
