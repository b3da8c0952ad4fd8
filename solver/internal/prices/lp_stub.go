//go:build !clp

package prices

import "context"

type leafLP struct{} //nolint:unused // it stands in for the type in the build with CLP

// PrepareLP has nothing to do in a build without CLP, and returns nil functions. lp.go has the real one.
func (t *Tree) PrepareLP(int, float64) (work func(context.Context), finish func()) { return nil, nil }
