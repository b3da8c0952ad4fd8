package model

// The tolerances of the check of a plan. limits.go has the limits of input.
const (
	// A plan's stated cost may be off by the share statedCostShare plus statedCostRounding, in currency,
	// so that a plan from a program that rounds its figures still passes.
	statedCostShare, statedCostRounding = 1e-4, 0.01
	// slotTolerance is how far a time may be from the beginning of a slot, in slots, and still count as on it.
	slotTolerance = 1e-6
	// rentTolerance is the share by which the rounding of a sum may take a plan over its limit on rent.
	rentTolerance = 1e-9
)

// latestEnd is the latest slot that PriceEntry gives as a job's end.
const latestEnd = 1_000_000

// Messages about faults, which should fit on a screen.
const (
	// shownFaults is how many faults an error spells out.
	shownFaults = 10
	// maxTypos is the edit distance up to which a known name is offered for an unknown one.
	maxTypos = 2
	// maxListedNames is the most known names that a message lists.
	maxListedNames = 30
)
