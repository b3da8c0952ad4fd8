package translate

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"dayahead/model"
)

// busyTimes is a rough timetable of the nodes, going by time limits. It serves only to choose an area for a gang.
type busyTimes struct {
	now time.Time
	// held has, by the node's name, what running jobs and the state's blocks hold of it, in the order of their ends.
	held map[string][]heldGPUs
	// takenUntil says until when the gangs that have chosen already would have each node.
	takenUntil map[string]time.Time
}

// heldGPUs is some GPUs of a node for a time. Zero GPUs stands for all.
type heldGPUs struct {
	interval
	gpus int
}

// gangStart is when a gang could start, and the nodes that are free for it then.
type gangStart struct {
	at    time.Time
	nodes []*modelNode
}

// noEnd is how long something without a known end is taken to last. Backfill takes as long.
const noEnd = 365 * 24 * time.Hour

func (t *translator) newBusyTimes() busyTimes {
	busy := busyTimes{now: t.Now, held: map[string][]heldGPUs{}, takenUntil: map[string]time.Time{}}
	for i := range t.state.Jobs {
		o := &t.state.Jobs[i]
		for _, hold := range o.Holds {
			if o.Phase == model.PhaseRunning && hold.GPUs > 0 {
				busy.held[hold.Node] = append(busy.held[hold.Node], heldGPUs{interval{until: o.Started.Add(cmp.Or(o.Limit, noEnd))}, hold.GPUs})
			}
		}
	}
	for _, b := range t.state.Blocks {
		for _, node := range b.Nodes {
			busy.held[node] = append(busy.held[node], heldGPUs{interval{b.From, cmp.Or(b.Until, t.Now.Add(noEnd))}, b.GPUs})
		}
	}
	for _, held := range busy.held {
		slices.SortStableFunc(held, func(a, b heldGPUs) int { return a.until.Compare(b.until) })
	}
	return busy
}

// firstStart returns when a gang could first start in an area, and the nodes that are free for it by then, which may be
// more than it needs. The area must be large enough for the gang under rule.
func (busy busyTimes) firstStart(o *model.Observed, area []*modelNode, rule model.RackRule) gangStart {
	freeFrom := make(map[*modelNode]time.Time, len(area))
	for _, node := range area {
		freeFrom[node] = busy.freeFrom(node, o)
	}
	nodes := slices.SortedStableFunc(slices.Values(area), func(a, b *modelNode) int { return freeFrom[a].Compare(freeFrom[b]) })
	// count is the fewest nodes that hold the gang, if they are taken in the order in which they come free.
	count := sort.Search(len(nodes), func(count int) bool { return holdsGang(nodes[:count], o.Nodes, rule) })
	return gangStart{freeFrom[nodes[count-1]], nodes[:count]}
}

// freeFrom returns the first time from which a node has the job's GPUs free for its whole time limit.
func (busy busyTimes) freeFrom(node *modelNode, o *model.Observed) time.Time {
	start := slices.MaxFunc([]time.Time{busy.now, o.NotBefore, busy.takenUntil[node.name]}, time.Time.Compare)
	held := busy.held[node.name]
	// Move start on from one end to the next, until the GPUs that are held within the job's limit leave enough free.
	for i, next := range held {
		if !next.until.After(start) {
			continue
		}
		free := node.gpus
		for _, h := range held[i:] {
			if h.from.Before(start.Add(cmp.Or(o.Limit, noEnd))) {
				free -= cmp.Or(h.gpus, node.gpus)
			}
		}
		if free >= o.GPUsPerNode {
			break
		}
		start = next.until
	}
	return start
}

// take gives a gang the nodes of its start, for its time limit.
func (busy busyTimes) take(o *model.Observed, start gangStart) {
	for _, node := range start.nodes {
		busy.takenUntil[node.name] = start.at.Add(cmp.Or(o.Limit, noEnd))
	}
}
