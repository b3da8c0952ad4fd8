package search

import (
	"cmp"
	"math"
	"slices"
)

// offer is a node that a gang could have, and the harm in taking it.
type offer struct {
	node int32
	harm float64
}

// rackOffer is the offers of one rack, least harm first.
type rackOffer struct {
	offers []offer
	// harm is the mean over those that the gang would need.
	harm float64
}

func byHarm(a, b offer) int { return cmp.Compare(a.harm, b.harm) }

// pickNodes leaves in picked the gang's nodes among the offers, which are in the order of the nodes.
// It returns their harm, or infinity if the offers hold no such gang.
func (w *worker) pickNodes(size, maxRacks int) float64 {
	offers := w.offers
	if maxRacks > 0 {
		offers = w.pickRacks(size, maxRacks)
	}
	if len(offers) < size {
		return math.Inf(1)
	}
	slices.SortStableFunc(offers, byHarm)
	harm := 0.0
	w.picked = w.picked[:0]
	for _, o := range offers[:size] {
		w.picked, harm = append(w.picked, o.node), harm+o.harm
	}
	slices.Sort(w.picked)
	return harm
}

// pickRacks returns the offers of at most maxRacks racks. It takes racks by least harm, and passes
// over one that would leave the rest unable to make up the gang.
func (w *worker) pickRacks(size, maxRacks int) []offer {
	w.racks = w.racks[:0]
	share := (size + maxRacks - 1) / maxRacks
	for rest := w.offers; len(rest) > 0; {
		rack, n := w.problem.Nodes[rest[0].node].Rack, 0
		for ; n < len(rest) && int(rest[n].node) < w.problem.Racks[rack].End; n++ {
			w.count.Add(rack)
		}
		r := rackOffer{offers: rest[:n]}
		slices.SortStableFunc(r.offers, byHarm)
		for _, o := range r.offers[:min(n, share)] {
			r.harm += o.harm / float64(min(n, share))
		}
		w.racks, rest = append(w.racks, r), rest[n:]
	}
	slices.SortStableFunc(w.racks, func(a, b rackOffer) int { return cmp.Compare(a.harm, b.harm) })
	all := len(w.offers)
	for _, r := range w.racks {
		for _, o := range r.offers {
			w.count.Remove(w.problem.Nodes[o.node].Rack)
		}
		if missing := size - len(r.offers); maxRacks > 0 && (missing <= 0 || maxRacks > 1 && w.count.Holds(missing, maxRacks-1)) {
			w.offers, size, maxRacks = append(w.offers, r.offers...), missing, maxRacks-1
		}
	}
	return w.offers[all:]
}
