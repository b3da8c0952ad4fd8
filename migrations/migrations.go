// Package migrations holds the store's schema, as numbered steps in SQL.
package migrations

import "embed"

// Files has the folders "sqlite" and "postgres", each with the same steps.
//
//go:embed sqlite/*.sql postgres/*.sql
var Files embed.FS
