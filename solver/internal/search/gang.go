package search

import (
	"cmp"
	"math"
	"slices"

	"dayahead/solver/internal/dense"
	"dayahead/solver/internal/timeline"
)

// bidOnGang sweeps over the starts at which enough of the windows are open together.
func (w *worker) bidOnGang(q *quote, c dense.Choice, size, maxRacks int, windows []timeline.Window, nodes []int32, best *bid) {
	// Each key is a slot and then the index of a window, so that plain integers sort them.
	opens, closes := w.opens[:0], w.closes[:0]
	for i := range windows {
		opens, closes = append(opens, uint64(windows[i].First)<<32|uint64(i)), append(closes, uint64(windows[i].Last)<<32|uint64(i))
	}
	slices.Sort(opens)
	slices.Sort(closes)
	w.opens, w.closes = opens, closes
	slot := func(key uint64) int { return int(key >> 32) }
	rack := func(key uint64) int { return w.problem.Nodes[windows[uint32(key)].Node].Rack }
	opened, closed := 0, 0
	for opened < len(opens) {
		first := slot(opens[opened])
		for ; slot(closes[closed]) < first; closed++ {
			if maxRacks > 0 {
				w.count.Remove(rack(closes[closed]))
			}
		}
		for ; opened < len(opens) && slot(opens[opened]) == first; opened++ {
			if maxRacks > 0 {
				w.count.Add(rack(opens[opened]))
			}
		}
		if opened-closed < size || maxRacks > 0 && !w.count.Holds(size, maxRacks) {
			continue
		}
		// The gang fits for sure until the window closes that leaves too few, or any where racks bind.
		last := slot(closes[closed])
		if maxRacks == 0 {
			last = slot(closes[opened-size])
		}
		if opened < len(opens) {
			last = min(last, slot(opens[opened])-1)
		}
		var score float64
		if c.Start, score = w.cheapest(q, first, last); score-float64(size)*q.refund(c.Start) >= best.score {
			continue
		}
		if score += w.gangWaste(q, windows, opens[:opened], size, c.Start) + float64(size)*w.noise(q, c.Start); score < best.score {
			*best = bid{c, score, nodes}
		}
	}
	for ; maxRacks > 0 && closed < len(closes); closed++ {
		w.count.Remove(rack(closes[closed]))
	}
}

// gangWaste returns the waste on the windows that opened last, which leave the shortest gaps.
func (w *worker) gangWaste(q *quote, windows []timeline.Window, opened []uint64, size, start int) float64 {
	waste := 0.0
	for i := len(opened) - 1; size > 0; i-- {
		if window := &windows[uint32(opened[i])]; int(window.Last) >= start {
			waste += w.waste(q, window, start)
			size--
		}
	}
	return waste
}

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

func byHarm(a, b offer) int {
	switch {
	case a.harm < b.harm:
		return -1
	case a.harm > b.harm:
		return 1
	}
	return int(a.node - b.node)
}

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
	if size == 1 {
		offers[0] = slices.MinFunc(offers, byHarm)
	} else {
		slices.SortFunc(offers, byHarm)
	}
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
		slices.SortFunc(r.offers, byHarm)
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
