// Package reportstyle has the style sheet of the HTML reports that simulate and backtest write.
package reportstyle

import "embed"

// Files has style.css, for a template to include.
//
//go:embed style.css
var Files embed.FS
