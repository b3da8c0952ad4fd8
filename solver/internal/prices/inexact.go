//go:build !clp

package prices

import "context"

type exact struct{}

// Sharpen has nothing to do without CLP, and returns nil.
func (t *Tree) Sharpen(int, float64) (work func(context.Context), finish func()) { return nil, nil }
