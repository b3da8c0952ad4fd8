package input

// docs/formats.md states these limits.
const (
	// maxSecretBytes bounds a file with a token or a URL. The longest real tokens have a few kilobytes.
	maxSecretBytes = 64 << 10

	// maxJSONDepth bounds the nesting of lists and objects, as the JSON libraries do.
	maxJSONDepth = 10_000

	// maxYAMLDepth bounds the nesting of lists and sections, and maxYAMLKeys the keys of one section.
	// The YAML parser's time grows with the square of each.
	maxYAMLDepth = 100
	maxYAMLKeys  = 10_000
	// maxYAMLPathBytes bounds the keys that lead to one value. The parser keeps that path with each value.
	maxYAMLPathBytes = 512
	// maxYAMLTokens bounds the keys, values and punctuation as they are written. Each takes the parser some 500 bytes.
	maxYAMLTokens = 250_000
	// maxYAMLValues bounds the keys and values with all aliases written out. Without it, 30 short lines
	// that each name the one before twice would stand for a billion values.
	maxYAMLValues = 1_000_000
)
