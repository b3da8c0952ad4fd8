package notation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dayahead/internal/excerpt"
)

// Constraint is a job's feature expression, as given with --constraint, such as "h100&[rack1|rack2]".
type Constraint struct {
	test featureTest
	// Alike lists the alternatives in brackets, "[a|b]": all nodes of a run must meet the same one.
	Alike []Constraint
}

// featureTest reports whether a node with these features meets an expression.
type featureTest func(features []string) bool

// Allows reports whether a node with these features meets the constraint. The zero value allows all.
func (c Constraint) Allows(features []string) bool { return c.test == nil || c.test(features) }

// ParseConstraint reads an expression of &, |, !, brackets and parentheses. As in Slurm, the operators apply from
// left to right. An expression that counts nodes, such as "a*2", is an error, since it cannot be decided for each
// node alone.
func ParseConstraint(text string) (Constraint, error) {
	p := constraintParser{rest: strings.Join(strings.Fields(text), "")}
	if p.rest == "" {
		return Constraint{}, nil
	}
	if len(p.rest) > maxConstraintBytes {
		p.fail(fmt.Sprintf("it is longer than %d characters", maxConstraintBytes))
	}
	whole, _ := p.expression(0)
	if p.rest != "" {
		p.fail(fmt.Sprintf("%q is out of place", p.rest[:1]))
	}
	if p.err != nil {
		return Constraint{}, fmt.Errorf("constraint %q: %w", excerpt.Of(text), p.err)
	}
	return Constraint{test: whole, Alike: p.alike}, nil
}

// constraintParser is a recursive-descent parser. It keeps its first error, and then finds no more input.
type constraintParser struct {
	// rest is the text that has not been read yet.
	rest string
	// alike becomes [Constraint.Alike].
	alike []Constraint
	err   error
}

func (p *constraintParser) fail(cause string) {
	if p.err == nil {
		p.err = errors.New(cause)
	}
	p.rest = ""
}

// take consumes a symbol if the remaining text begins with it.
func (p *constraintParser) take(symbol string) (taken bool) {
	p.rest, taken = strings.CutPrefix(p.rest, symbol)
	return taken
}

// expression reads terms with &, "," or | between them. depth is how deeply the expression is nested, from 0. It also
// returns the alternatives that its outermost | separate: a and b for "a|b".
func (p *constraintParser) expression(depth int) (featureTest, []Constraint) {
	whole := p.term(depth)
	alternatives := []Constraint{{test: whole}}
	for {
		left := whole
		switch {
		case p.take("&") || p.take(","):
			right := p.term(depth)
			whole = func(f []string) bool { return left(f) && right(f) }
			alternatives = []Constraint{{test: whole}}
		case p.take("|"):
			right := p.term(depth)
			whole = func(f []string) bool { return left(f) || right(f) }
			alternatives = append(alternatives, Constraint{test: right})
		default:
			return whole, alternatives
		}
	}
}

// term reads a feature, a negated term, or an expression in parentheses or brackets.
func (p *constraintParser) term(depth int) featureTest {
	var term featureTest
	switch {
	case depth > maxConstraintDepth:
		p.fail("it is nested too deeply")
	case p.take("!"):
		inner := p.term(depth + 1)
		term = func(f []string) bool { return !inner(f) }
	case p.take("("):
		term, _ = p.expression(depth + 1)
		if !p.take(")") {
			p.fail("a parenthesis is not closed")
		}
	case p.take("["):
		if p.alike != nil {
			p.fail("it has more than one pair of brackets")
		}
		term, p.alike = p.expression(depth + 1)
		if !p.take("]") {
			p.fail("a bracket is not closed")
		}
	default:
		// The added "&" ends a feature that runs to the end of the text.
		end := strings.IndexAny(p.rest+"&", "&,|!()[]*")
		name := p.rest[:end]
		p.rest = p.rest[end:]
		if name == "" {
			p.fail("a feature is missing")
		}
		term = func(f []string) bool { return slices.Contains(f, name) }
	}
	if p.take("*") {
		p.fail("it counts nodes by feature")
	}
	return term
}
