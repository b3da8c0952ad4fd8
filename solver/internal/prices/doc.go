// Package prices finds the dual price of a GPU in each pool and slot, and with it a lower bound on the cost of any plan.
//
// The method is Lagrangian relaxation. The limit on each pool's GPUs is dropped, and a job pays a price for each GPU
// and slot that it uses instead. Each job can then pick its choice alone: the one with the least priced cost, which is
// the job's own cost plus the price of its GPUs. The sum of these priced costs, less the price of all the GPUs that
// there are, is the Lagrangian bound. It is valid at any prices. The prices that make it highest also tell the search
// where each job belongs. Caps and cuts are priced in the same way, as side rows. Tiers and spending limits are
// dropped, and have no price.
//
// Start with [Dual], which improves the prices round by round. The search reads a [Table]: one set of prices, with
// each job's preferred choice at them. A [Tree] raises the bound further by branching.
//
// A vector over pools and slots is one flat slice, with a row of horizon+1 entries for each pool, and then one for each
// side row that has prices. The extra entry lets a range of slots end at the horizon, which prefix sums need. In a vector of prices or of GPUs it stays zero.
package prices
