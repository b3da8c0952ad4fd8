//go:build clp

package prices

// When CLP, the solver of linear programs, is used. Its time is measured in moves of the local search.
const (
	// rowsPerMove converts moves of the search to pivots: on a program of so many rows, a pivot takes about as long as a move.
	rowsPerMove = 1200
	// minMovesForLP is the least time, in moves, that is worth giving to CLP.
	minMovesForLP = 5000
)

// Column generation.
const (
	// pivotsPerCall is small, so that a call of CLP that is abandoned ends soon.
	pivotsPerCall = 1000
	// pivotsPerPricing is about how many pivots take as long as finding every job's cheapest choice at one set of prices.
	pivotsPerPricing = 200
	// lpTolerance is the share of the bound within which prices count as optimal.
	lpTolerance = 1e-5
	// A box around the best dual prices so far limits how far the prices may move. Its width starts at firstBoxWidth,
	// as a share of a price, and is multiplied by boxGrowth each time that the box moves.
	firstBoxWidth, boxGrowth = 0.05, 1.5
	// boxFloor, a share of Table.MeanPrice, keeps the box open in a pool whose prices are all 0.
	boxFloor = 1e-3
)
