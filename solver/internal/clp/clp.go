//go:build clp

package clp

/*
#cgo pkg-config: clp
#include <Clp_C_Interface.h>
*/
import "C"

import (
	"context"
	"runtime"
	"slices"
	"unsafe"
)

// Model is a linear program: minimise the total cost of the columns' values, such that no value is negative and each
// row adds up to its total. Its memory is freed when it is no longer reachable, so a solve that was abandoned can run
// to its end.
type Model struct {
	c             unsafe.Pointer // CLP's own model, in C's memory
	rows, columns int
}

// Entry is a column's coefficient in one row.
type Entry struct {
	Row    int
	Amount float64
}

// Column is one variable of the program.
type Column struct {
	Cost    float64
	Entries []Entry
	// Basic puts the column into the basis that the next solve starts from.
	Basic bool
}

// Status is how a solve ended.
type Status int

// After Failed, the model must not be used again.
const (
	Optimal Status = iota
	Unfinished
	Failed
)

// These are the values by which CLP's C interface names bounds, states and settings.
const (
	infinity                 = 1e30
	basic, atLowerBound      = 1, 3
	optimal, stoppedAtLimit  = 0, 3
	perturbAtOnce, noScaling = 50, 0
)

// New returns a model with rows of the given totals, and no columns. No row is in the basis.
func New(totals []float64) *Model {
	m := &Model{c: C.Clp_newModel(), rows: len(totals)}
	runtime.AddCleanup(m, func(c unsafe.Pointer) { C.Clp_deleteModel(c) }, m.c)
	defer runtime.KeepAlive(m)
	C.Clp_setLogLevel(m.c, 0)
	C.Clp_setPerturbation(m.c, perturbAtOnce)
	C.Clp_scaling(m.c, noScaling)
	var start C.CoinBigIndex
	// The problem has no columns yet. Each row's lower and upper limit are both its total.
	C.Clp_loadProblem(m.c, 0, C.int(m.rows), &start, nil, nil, nil, nil, nil, doubles(totals), doubles(totals))
	for row := range m.rows {
		C.Clp_setRowStatus(m.c, C.int(row), atLowerBound)
	}
	return m
}

func doubles(x []float64) *C.double { return (*C.double)(unsafe.SliceData(x)) }

// Add appends columns, and keeps the basis.
func (m *Model) Add(columns []Column) {
	if len(columns) == 0 {
		return
	}
	defer runtime.KeepAlive(m)
	starts, costs := []C.CoinBigIndex{0}, []float64{}
	var rows []C.int
	var amounts []float64
	for _, column := range columns {
		for _, e := range column.Entries {
			rows, amounts = append(rows, C.int(e.Row)), append(amounts, e.Amount)
		}
		starts = append(starts, C.CoinBigIndex(len(rows)))
		costs = append(costs, column.Cost)
	}
	lower, upper := make([]float64, len(costs)), slices.Repeat([]float64{infinity}, len(costs))
	C.Clp_addColumns(m.c, C.int(len(costs)), doubles(lower), doubles(upper), doubles(costs),
		&starts[0], unsafe.SliceData(rows), doubles(amounts))
	for _, column := range columns {
		status := C.int(atLowerBound)
		if column.Basic {
			status = basic
		}
		C.Clp_setColumnStatus(m.c, C.int(m.columns), status)
		m.columns++
	}
}

// SetCosts changes the costs of the first columns.
func (m *Model) SetCosts(costs []float64) {
	defer runtime.KeepAlive(m)
	all := m.read(C.Clp_objective(m.c), m.columns)
	copy(all, costs)
	C.Clp_chgObjCoefficients(m.c, doubles(all))
}

// Solve makes at most maxPivots pivots of the dual or the primal simplex method, and returns how many it made. CLP
// cannot be interrupted. So if the context ends, Solve returns Failed at once, and CLP finishes its pivots in the
// background.
func (m *Model) Solve(ctx context.Context, dual bool, maxPivots int) (status Status, pivots int) {
	if ctx.Err() != nil {
		return Failed, 0
	}
	defer runtime.KeepAlive(m)
	C.Clp_setMaximumIterations(m.c, C.int(maxPivots))
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer runtime.KeepAlive(m)
		// The 0 asks for no "values pass", so the solve starts from the basis.
		if dual {
			C.Clp_dual(m.c, 0)
		} else {
			C.Clp_primal(m.c, 0)
		}
	}()
	select {
	case <-ctx.Done():
		return Failed, 0
	case <-done:
	}
	pivots = int(C.Clp_numberIterations(m.c))
	switch C.Clp_status(m.c) {
	case optimal:
		return Optimal, pivots
	case stoppedAtLimit:
		return Unfinished, pivots
	}
	return Failed, pivots
}

// Duals returns the dual value of each row.
func (m *Model) Duals() []float64 {
	defer runtime.KeepAlive(m)
	return m.read(C.Clp_dualRowSolution(m.c), m.rows)
}

// Values returns the value of each column in the solution.
func (m *Model) Values() []float64 {
	defer runtime.KeepAlive(m)
	return m.read(C.Clp_primalColumnSolution(m.c), m.columns)
}

// read copies n numbers out of CLP's memory.
func (m *Model) read(from *C.double, n int) []float64 {
	return slices.Clone(unsafe.Slice((*float64)(from), n))
}
