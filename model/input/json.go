package input

import (
	"bytes"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

// JSONLimits bound the memory that decoding a JSON text can take. A limit on the text's size is not enough for that, since
// the three bytes "{}," may be decoded into a struct of a kilobyte. A limit of zero is no limit.
type JSONLimits struct {
	// Entries bounds the items of one list, and the keys of one object.
	Entries int
	// Values bounds the values at all depths, and Objects those that are objects. They suit a caller that decodes everything.
	Values, Objects int
	// Items bounds the items of all lists together, and suits a caller that decodes only some keys. Each comma in a string
	// counts as an item too, since the caller may split the string there. What is nested in more than ItemLevels lists and
	// objects does not count. With ItemLevels 2, {"a": [1, [2, 3]], "b": "c,d"} has 3 items: 1, [2, 3] and the comma in "c,d".
	Items, ItemLevels int
	// StringBytes bounds one string. GapBytes bounds a gap: text outside strings that has no comma and no opening bracket,
	// such as white space, a number, or text that is not JSON.
	StringBytes, GapBytes int
}

// Reader passes on what it reads from r, and fails as soon as that is beyond a limit. So a small gzip file is refused
// before it is unpacked in full. Syntax errors are left to the caller's parser.
func (l JSONLimits) Reader(r io.Reader) io.Reader { return &jsonCounter{from: r, limits: l} }

// Check fails if a text is beyond a limit.
func (l JSONLimits) Check(text []byte) error {
	_, err := io.Copy(io.Discard, l.Reader(bytes.NewReader(text)))
	return err
}

// jsonCounter counts the brackets and commas of a JSON text. The JSON library's tokenizer would hold a whole string in
// memory, and would double the time to read a long queue.
type jsonCounter struct {
	from   io.Reader
	limits JSONLimits
	// err says which limit was exceeded. Once it is set, every Read fails with it.
	err error

	// open are the lists and objects that have yet to be closed, outermost first.
	open                   []container
	values, objects, items int
	// inString is set between quotes, and escaped after a backslash there.
	inString, escaped bool
	// stretch counts the bytes of the string or the gap that is being read.
	stretch int
	// lastString is the beginning of the last string. At an opening bracket, that is the key of the new list or object,
	// by which an error names it.
	lastString stringStart
}

// stringStart is the first bytes of a string, padded with zeros.
type stringStart [32]byte

// container is a list or an object, with the key under which it stands and its entries so far.
type container struct {
	isList  bool
	key     stringStart
	entries int
}

func (c *jsonCounter) Read(p []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.from.Read(p)
	for _, b := range p[:n] {
		c.stretch++
		switch {
		case c.inString:
			c.takeInString(b)
		case b != ' ':
			c.take(b)
		}
		if c.err != nil {
			return 0, c.err
		}
	}
	c.checkStretch()
	if c.err != nil {
		return 0, c.err
	}
	return n, err
}

// takeInString moves on by one byte inside a string.
func (c *jsonCounter) takeInString(b byte) {
	switch {
	case c.escaped:
		c.escaped = false
	case b == '\\':
		c.escaped = true
	case b == '"':
		c.stretch-- // The quote is no part of the string.
		c.endStretch()
		c.inString = false
		return
	case b == ',':
		c.countItem()
	}
	if c.stretch <= len(c.lastString) {
		c.lastString[c.stretch-1] = b
	}
}

// take moves on by one byte outside a string.
func (c *jsonCounter) take(b byte) {
	switch b {
	case '"':
		c.endStretch()
		c.inString = true
		c.lastString = stringStart{}
	case '[', '{':
		c.open = append(c.open, container{isList: b == '[', key: c.lastString})
		if b == '{' {
			c.objects++
			c.check(c.objects, c.limits.Objects, "it has more than %s objects")
		}
		c.check(len(c.open), maxJSONDepth, "it has exceeded max depth, which is %s levels")
		c.beginEntry()
	case ']', '}':
		c.open = c.open[:max(0, len(c.open)-1)]
	case ',':
		c.beginEntry()
	}
}

// beginEntry counts the value that follows an opening bracket or a comma. An empty list so counts as having one.
func (c *jsonCounter) beginEntry() {
	c.endStretch()
	c.lastString = stringStart{}
	c.values++
	c.check(c.values, c.limits.Values, "it has more than %s values")
	if len(c.open) == 0 { // The text is not JSON.
		c.countItem()
		return
	}
	within := &c.open[len(c.open)-1]
	within.entries++
	if within.isList {
		c.countItem()
	}
	if c.limits.Entries > 0 && within.entries > c.limits.Entries {
		c.fail(fmt.Sprintf("%s has more than %s entries", within, humanize.Comma(int64(c.limits.Entries))))
	}
}

func (c *jsonCounter) countItem() {
	if len(c.open) <= c.limits.ItemLevels {
		c.items++
		c.check(c.items, c.limits.Items, "its lists have more than %s items in all")
	}
}

func (c *jsonCounter) endStretch() {
	c.checkStretch()
	c.stretch = 0
}

func (c *jsonCounter) checkStretch() {
	if c.inString {
		c.check(c.stretch, c.limits.StringBytes, "a string has more than %s bytes")
	} else {
		c.check(c.stretch, c.limits.GapBytes, "it has more than %s bytes in a row with no value in them")
	}
}

// check fails if a count is beyond its limit. format words that, with %s for the limit.
func (c *jsonCounter) check(count, limit int, format string) {
	if count > limit && limit > 0 {
		c.fail(fmt.Sprintf(format, humanize.Comma(int64(limit))))
	}
}

func (c *jsonCounter) fail(cause string) {
	c.err = fmt.Errorf("%s, which is the limit; is it the right input?", cause)
}

// String names a container in a message: `the list "jobs"`, or "an object" if it has no key.
func (c *container) String() string {
	key := bytes.TrimRight(c.key[:], "\x00")
	switch {
	case c.isList && len(key) > 0:
		return fmt.Sprintf("the list %q", key)
	case c.isList:
		return "a list"
	case len(key) > 0:
		return fmt.Sprintf("the object %q", key)
	}
	return "an object"
}
