package placement

// Resources are the amounts of CPUs and of host memory, in units of the caller's choice.
type Resources [2]int64

// All is the amount that stands for as much as a node has.
const All = -1

// on returns the amounts with each All replaced by what a node has.
func (r Resources) on(n *Node) Resources {
	for i := range r {
		if r[i] == All {
			r[i] = n.Resources[i]
		}
	}
	return r
}

func (r Resources) plus(other Resources, sign int) Resources {
	for i := range r {
		r[i] += int64(sign) * other[i]
	}
	return r
}

// covers reports whether r is at least other in each amount.
func (r Resources) covers(other Resources) bool {
	for i := range r {
		if r[i] != All && (other[i] == All || other[i] > r[i]) {
			return false
		}
	}
	return true
}

// lacks returns the index of an amount of which the node has too little for needs beside used, or -1.
func (n *Node) lacks(needs, used Resources) int {
	if needs == (Resources{}) {
		return -1
	}
	for i, needed := range needs.on(n) {
		if needed > 0 && n.Resources[i] > 0 && used[i]+needed > n.Resources[i] {
			return i
		}
	}
	return -1
}
