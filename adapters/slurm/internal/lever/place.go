package lever

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// Place returns what lets the job start in the pools and, as far as partitions and features can
// tell nodes apart, in no others. A pool of another cluster is "cluster/pool".
func (v *View) Place(pools []string, layoutOf func(cluster string) (translate.Layout, error)) ([]model.Change, error) {
	present, original := v.present(Placement)
	home := PlaceOf(original)
	switch {
	case len(pools) == 0:
		return nil, errors.New("a placement needs a pool")
	case sameSet(PlaceOf(present).Pools, pools):
		return nil, nil
	case !v.Queuing():
		return nil, ErrStarted
	}
	wanted := map[string][]string{}
	for _, name := range pools {
		cluster, pool, far := strings.Cut(name, "/")
		if !far {
			cluster, pool = v.Cluster, name
		}
		wanted[cluster] = append(wanted[cluster], pool)
	}
	to := Place{Clusters: slices.Sorted(maps.Keys(wanted)), Pools: pools}
	if err := v.mayMove(to.Clusters, home); err != nil {
		return nil, err
	}
	var r route
	for _, cluster := range to.Clusters {
		layout, err := layoutOf(cluster)
		if err == nil && cluster != v.Cluster {
			if refusal := layout.Policy().RefuseTransfer(v.Record); refusal != nil {
				err = refusal
			}
		}
		if err == nil {
			err = r.add(v, home, layout, wanted[cluster])
		}
		if err != nil {
			return nil, fmt.Errorf("cluster %s: %w", cluster, err)
		}
	}
	if home.Clusters == nil || v.Record.Array != "" {
		to.Clusters = home.Clusters
	}
	to.Partitions = r.partitions(home.Partitions)
	to.Features = both(home.Features, r.features(to.Partitions))
	return v.change(Placement, to.String()), nil
}

func (v *View) mayMove(clusters []string, home Place) error {
	switch {
	case slices.Equal(clusters, []string{v.Cluster}):
		return nil
	case v.Record.Array != "":
		return errors.New("it is a task of an array, which Slurm would strand on its way to another cluster")
	case home.Clusters == nil:
		return errors.New("it was not submitted to a federation, so it cannot move to another cluster")
	case v.Record.Reservation != "":
		return errors.New("it is bound to a reservation here, which must be taken back first")
	}
	return nil
}

// route has the nodes on which a job could run: by pool those that are wanted, and all others.
type route struct {
	wanted [][]translate.Candidate
	others []translate.Candidate
}

func (r *route) add(v *View, home Place, layout translate.Layout, pools []string) error {
	job := *v.Record
	job.Partitions, job.Features = home.Partitions, home.Features
	spots, err := layout.Candidates(&job)
	if err != nil {
		return err
	}
	for _, pool := range pools {
		if !slices.Contains(layout.Pools(), pool) {
			return fmt.Errorf("there is no pool %q; there are %s", pool, strings.Join(layout.Pools(), ", "))
		}
		fit := only(spots, func(s translate.Candidate) bool { return s.Pool == pool && s.Partitions != nil })
		if len(fit) == 0 {
			return fmt.Errorf("it does not fit pool %q: no node there has its GPUs, its features and a partition that takes it, and is safe for it", pool)
		}
		r.wanted = append(r.wanted, fit)
	}
	r.others = append(r.others, only(spots, func(s translate.Candidate) bool { return !slices.Contains(pools, s.Pool) })...)
	return nil
}

// partitions keeps the job's own for each pool that they reach. For any other pool it takes the one
// with most of its nodes, and then with fewest unwanted ones.
func (r *route) partitions(own []string) []string {
	var chosen []string
	for _, pool := range r.wanted {
		reaching := only(own, func(name string) bool { return len(inPartitions(pool, name)) > 0 })
		if len(reaching) == 0 {
			var all []string
			for _, s := range pool {
				all = append(all, s.Partitions...)
			}
			rank := func(name string) []int {
				return []int{-len(inPartitions(pool, name)), len(inPartitions(r.others, name))}
			}
			reaching = []string{slices.MinFunc(set(all), func(a, b string) int { return slices.Compare(rank(a), rank(b)) })}
		}
		chosen = append(chosen, reaching...)
	}
	return set(chosen)
}

// features returns a constraint that all wanted nodes meet and few others do, or none if none helps.
// Slurm nests no parentheses, so each of several pools is told by a single feature.
func (r *route) features(partitions []string) string {
	others := inPartitions(r.others, partitions...)
	var chosen []string
	if len(r.wanted) == 1 {
		for {
			feature := telling(inPartitions(r.wanted[0], partitions...), others)
			if feature == "" {
				return strings.Join(chosen, "&")
			}
			chosen, others = append(chosen, feature), having(others, feature)
		}
	}
	for _, pool := range r.wanted {
		chosen = append(chosen, telling(inPartitions(pool, partitions...), others))
	}
	if slices.Contains(chosen, "") {
		return ""
	}
	return strings.Join(set(chosen), "|")
}

// telling returns the feature of all a pool's nodes that rules out most others, or none if none does.
func telling(pool, others []translate.Candidate) string {
	best, left := "", len(others)
	for _, feature := range pool[0].Features {
		if n := len(having(others, feature)); n < left && len(having(pool, feature)) == len(pool) {
			best, left = feature, n
		}
	}
	return best
}

// both joins the owner's constraint and ours.
func both(theirs, ours string) string {
	if theirs == "" || ours == "" {
		return theirs + ours
	}
	group := func(text string) string {
		if strings.Contains(text, "|") && !strings.ContainsAny(text, "([") {
			return "(" + text + ")"
		}
		return text
	}
	return group(theirs) + "&" + group(ours)
}

func having(spots []translate.Candidate, feature string) []translate.Candidate {
	return only(spots, func(s translate.Candidate) bool { return slices.Contains(s.Features, feature) })
}

func inPartitions(spots []translate.Candidate, names ...string) []translate.Candidate {
	return only(spots, func(s translate.Candidate) bool {
		return slices.ContainsFunc(s.Partitions, func(name string) bool { return slices.Contains(names, name) })
	})
}

func only[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return !keep(x) })
}
