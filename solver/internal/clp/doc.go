// Package clp binds the few calls of COIN-OR CLP that column generation needs.
// It is empty without the build tag clp.
package clp
