package timeline

import "slices"

// amount is a number of GPUs, or an amount of a stock.
type amount interface{ int32 | int64 }

// step is one piece of a step function over time: the amount Free is unused from slot At until the next step, or the horizon.
// In a list of steps, the first is at slot 0. So {0, 8}, {3, 2} has 8 free in slots 0 to 2, and 2 from then on.
type step[T amount] struct {
	At   int32
	Free T
}

// endOf returns the slot at which the ith step ends.
func endOf[T amount](steps []step[T], i int, horizon int32) int {
	if i+1 < len(steps) {
		return int(steps[i+1].At)
	}
	return int(horizon)
}

// subtract lowers Free by taken from slot from up to slot until, which is at most the horizon. A negative taken gives back.
// It merges neighbouring steps that become equal.
func subtract[T amount](steps []step[T], from, until, horizon int32, taken T) []step[T] {
	steps, first := split(steps, 0, from)
	end := len(steps)
	if until < horizon {
		steps, end = split(steps, first, until)
	}
	for i := first; i < end; i++ {
		steps[i].Free -= taken
	}
	return join(join(steps, end), first)
}

// split makes sure that a step begins at slot at, and returns the steps and that step's index. It searches from index i
// on.
func split[T amount](steps []step[T], i int, at int32) ([]step[T], int) {
	for i < len(steps) && steps[i].At < at {
		i++
	}
	if i == len(steps) || steps[i].At > at {
		steps = append(steps, step[T]{})
		for k := len(steps) - 1; k > i; k-- {
			steps[k] = steps[k-1]
		}
		steps[i] = step[T]{at, steps[i-1].Free}
	}
	return steps, i
}

// join drops step i if it has as much free as the step before.
func join[T amount](steps []step[T], i int) []step[T] {
	if i > 0 && i < len(steps) && steps[i].Free == steps[i-1].Free {
		return slices.Delete(steps, i, i+1)
	}
	return steps
}

// enoughSince looks back from slot until, and returns the slot since which at least least has been free without a
// break. It returns until if the slot just before has too little.
func enoughSince[T amount](steps []step[T], until int, least T, horizon int32) int {
	since := 0
	for i := 0; i < len(steps) && int(steps[i].At) < until; i++ {
		if steps[i].Free < least {
			since = min(until, endOf(steps, i, horizon))
		}
	}
	return since
}
