//go:build !clp

package prices

import "context"

type exact struct{} //nolint:unused // it stands in for that of the build with CLP

// Sharpen has nothing to do without CLP, and returns nil.
func (t *Tree) Sharpen(int, float64) (work func(context.Context), finish func()) { return nil, nil }
