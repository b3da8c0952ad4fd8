package dra

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"dayahead/adapters/kueue/internal/object"
)

// selector is what Dayahead understands of an expression in CEL: comparisons of the driver and of attributes with
// strings, joined by &&. That covers the classes which the GPU drivers install.
type selector struct {
	driver string
	// attributes has the values that are required, by "domain/name".
	attributes []attribute
	// partial says that the expression has further conditions, so that it may select fewer devices than this does.
	partial bool
}

type attribute struct{ name, value string }

const quoted = `['"]([^'"]*)['"]`

var (
	driverTerm    = regexp.MustCompile(`^device\.driver\s*==\s*` + quoted + `$`)
	attributeTerm = regexp.MustCompile(`^device\.attributes\[` + quoted + `\](?:\.(\w+)|\[` + quoted + `\])\s*==\s*` + quoted + `$`)
)

// joinSelectors returns one expression that holds if all the selectors do.
func joinSelectors(selectors []object.DeviceSelector) string {
	terms := make([]string, len(selectors))
	for i, s := range selectors {
		terms[i] = "(" + s.CEL.Expression + ")"
	}
	return strings.Join(terms, " && ")
}

// narrow adds the conditions of an expression to the selector.
func (s *selector) narrow(expression string) {
	expression = strings.TrimSpace(expression)
	terms, isConjunction := splitAtAnd(expression)
	driver := driverTerm.FindStringSubmatch(expression)
	attr := attributeTerm.FindStringSubmatch(expression)
	switch {
	case expression == "":
	case !isConjunction:
		s.partial = true
	case len(terms) > 1:
		for _, term := range terms {
			s.narrow(term)
		}
	case driver != nil:
		s.driver = driver[1]
	case attr != nil:
		s.attributes = append(slices.Clip(s.attributes), attribute{attr[1] + "/" + attr[2] + attr[3], attr[4]})
	case isInParentheses(expression):
		s.narrow(expression[1 : len(expression)-1])
	default:
		s.partial = true
	}
}

// splitAtAnd splits an expression at each && outside parentheses. The second result is false if an operator there
// binds more weakly, so that the parts need not all hold.
func splitAtAnd(expression string) (terms []string, isConjunction bool) {
	depth, start := 0, 0
	for i := 0; i < len(expression); i++ {
		switch rest := expression[i:]; {
		case rest[0] == '(':
			depth++
		case rest[0] == ')':
			depth--
		case depth > 0:
		case strings.HasPrefix(rest, "||"), rest[0] == '?':
			return nil, false
		case strings.HasPrefix(rest, "&&"):
			terms = append(terms, expression[start:i])
			i++
			start = i + 1
		}
	}
	return append(terms, expression[start:]), true
}

// isInParentheses reports whether the expression's first character opens a parenthesis that its last one closes.
func isInParentheses(expression string) bool {
	depth := 0
	for i, c := range expression {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth <= 0 {
			return i > 0 && i == len(expression)-1
		}
	}
	return false
}

// driverName returns the driver whose devices the selector picks, or "". If the selector names no driver, it returns
// the domain of its first attribute: gpu.nvidia.com for gpu.nvidia.com/type.
func (s *selector) driverName() string {
	domain := ""
	if len(s.attributes) > 0 {
		domain, _, _ = strings.Cut(s.attributes[0].name, "/")
	}
	return cmp.Or(s.driver, domain)
}

// selectsParts reports whether the selector asks for a type of device that is not a whole GPU.
func (s *selector) selectsParts() bool {
	return slices.ContainsFunc(s.attributes, func(a attribute) bool {
		return strings.HasSuffix(a.name, "/type") && isPartType(a.value)
	})
}

func (s *selector) matches(d *device) bool {
	return (s.driver == "" || s.driver == d.driver) &&
		!slices.ContainsFunc(s.attributes, func(a attribute) bool { return d.attribute(a.name) != a.value })
}
