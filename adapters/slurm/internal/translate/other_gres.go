package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/internal/notation"
	"dayahead/adapters/slurm/internal/record"
)

// gresLists has the lists in which a job asks for generic resources (GRES) other than GPUs. They are kept as text, and not
// as maps, because a demand must be comparable to be part of a fitKey. It is the zero value if the job asks for none.
type gresLists struct {
	total, perJob, perNode, perSocket, perTask string
	socketsPerNode                             int
}

// gresListsOf returns a request's lists, or an error if one cannot be read.
func gresListsOf(r record.Request) (gresLists, error) {
	asksForAny := false
	for _, list := range []string{r.Total, r.PerJob, r.PerNode, r.PerSocket, r.PerTask} {
		other, err := notation.ParseOtherGRES(list)
		if err != nil {
			return gresLists{}, err
		}
		asksForAny = asksForAny || len(other) > 0
	}
	if !asksForAny {
		return gresLists{}, nil
	}
	return gresLists{r.Total, r.PerJob, r.PerNode, r.PerSocket, r.PerTask, max(1, r.SocketsPerNode)}, nil
}

// gresDemand is how much a job asks of each GRES other than GPUs, by the names of [notation.Resources.Amounts].
type gresDemand struct {
	// names has the keys of the three maps, sorted. The maps have what the job asks in all, on each node and for each task.
	names                       []string
	eachJob, eachNode, eachTask map[string]int64
}

// parse reads the lists, which gresListsOf has checked.
func (l gresLists) parse() gresDemand {
	if l == (gresLists{}) {
		return gresDemand{}
	}
	amounts := func(list string) map[string]int64 {
		other, _ := notation.ParseOtherGRES(list)
		return other.Amounts()
	}
	g := gresDemand{eachJob: amounts(l.perJob), eachNode: map[string]int64{}, eachTask: amounts(l.perTask)}
	for name, amount := range amounts(l.perSocket) {
		g.eachNode[name] = timesAmount(amount, l.socketsPerNode)
	}
	maps.Copy(g.eachNode, amounts(l.perNode))
	if len(g.eachJob)+len(g.eachNode)+len(g.eachTask) == 0 { // A record from accounting has only totals.
		g.eachJob = totalAmounts(l.total)
	}
	for _, part := range []map[string]int64{g.eachJob, g.eachNode, g.eachTask} {
		g.names = slices.AppendSeq(g.names, maps.Keys(part))
	}
	slices.Sort(g.names)
	g.names = slices.Compact(g.names)
	return g
}

// totalAmounts reads a TRES list, in which an untyped entry already includes the typed ones.
func totalAmounts(list string) map[string]int64 {
	other, _ := notation.ParseOtherGRES(list)
	amounts := other.Amounts()
	for _, r := range other {
		if r.Type == "" {
			amounts[r.Name] = r.Count
		}
	}
	return amounts
}

// perNode returns how much of the named GRES the job needs on each of nodeCount nodes, with tasksPerNode tasks on each.
// An amount per node goes before one per task, and that before the job's total, which is divided evenly and rounded up.
func (g gresDemand) perNode(name string, tasksPerNode, nodeCount int) int64 {
	share := (g.eachJob[name] + int64(nodeCount) - 1) / int64(nodeCount)
	return cmp.Or(g.eachNode[name], timesAmount(g.eachTask[name], tasksPerNode), share)
}

// amounts is perNode for each GRES that the job asks for.
func (g gresDemand) amounts(tasks, nodes int) map[string]int64 {
	all := make(map[string]int64, len(g.names))
	for _, name := range g.names {
		all[name] = g.perNode(name, tasks, nodes)
	}
	return all
}

// timesAmount multiplies an amount, up to the largest that a state may have.
func timesAmount(amount int64, times int) int64 {
	if amount > notation.MaxAmount/int64(max(1, times)) {
		return notation.MaxAmount
	}
	return amount * int64(times)
}

// readOtherGRES reads what the host has and uses of GRES other than GPUs.
func (h *host) readOtherGRES() error {
	all, errAll := notation.ParseOtherGRES(h.GRES)
	used, errUsed := notation.ParseOtherGRES(h.GRESUsed)
	h.otherGRES = all.Amounts()
	h.otherUsed = used.Amounts()
	for _, r := range all {
		if r.NoConsume {
			h.notConsumed = append(h.notConsumed, r.Name)
		}
	}
	return cmp.Or(errAll, errUsed)
}

// consumes reports whether jobs use up a GRES of the host. The name may have a type.
func (h *host) consumes(name string) bool {
	untyped, _, _ := strings.Cut(name, ":")
	return h.otherGRES[name] > 0 && !slices.Contains(h.notConsumed, untyped)
}
