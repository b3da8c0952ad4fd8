// Package migrations holds the store's schema, as numbered steps in SQL.
//
// A released step is never edited. Each step must be safe to run twice, since that is how an upgrade
// that was cut off is mended, and must give both databases the same tables and columns.
package migrations

import "embed"

// Files has the folders "sqlite" and "postgres", each with the same steps.
//
//go:embed sqlite/*.sql postgres/*.sql
var Files embed.FS
