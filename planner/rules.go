package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"dayahead/model"
)

func (r *Rule) matches(cluster string, o *model.Observed) bool {
	allows := func(patterns []string, names ...string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(names, func(name string) bool { return matchesAny(patterns, name) })
	}
	return allows(r.Clusters, cluster) && allows(r.Accounts, o.Account) && allows(r.QOS, o.QOS) &&
		allows(r.Queues, o.Queues...) && allows(r.Users, o.User)
}

// readClaims lays the job's own tags, where they are sound and permitted, over the rules' defaults.
func (d *draft) readClaims() {
	config := &d.maker.config
	d.claims = claims{class: config.DefaultClass}
	var may Rule
	for i := range config.Rules {
		rule := &config.Rules[i]
		if !rule.matches(d.cluster.Cluster, d.observed) {
			continue
		}
		for name, value := range rule.Tags {
			_ = d.claims.set(name, value) // Config.Validate has read them.
		}
		d.claims.class = cmp.Or(rule.Class, d.claims.class)
		may.MayDeadline = cmp.Or(rule.MayDeadline, may.MayDeadline)
		may.MayRent, may.MayMove = cmp.Or(rule.MayRent, may.MayRent), cmp.Or(rule.MayMove, may.MayMove)
		if rule.MayClasses != nil {
			may.MayClasses = rule.MayClasses
		}
	}
	d.warnings = append(d.warnings, d.observed.TagFaults...)
	for _, name := range slices.Sorted(maps.Keys(d.observed.Tags)) {
		value, claimed := d.observed.Tags[name], d.claims
		err := claimed.set(name, value)
		if err == nil {
			err = may.permits(name, claimed, d.claims, config)
		}
		if err != nil {
			d.warn("%v", err)
			continue
		}
		d.claims = claimed
	}
	d.mayDeadline = permitted(may.MayDeadline)
}

func permitted(may *bool) bool { return may == nil || *may }

// permits judges one of a job's tags. Asking for what the rules give it anyway needs no permission.
func (r *Rule) permits(tag string, claimed, given claims, config *Config) error {
	var ok bool
	switch tag {
	case "deadline":
		ok = permitted(r.MayDeadline)
	case "rent":
		ok = permitted(r.MayRent) || !claimed.rent || given.rent
	case "sites":
		ok = permitted(r.MayMove) || slices.Contains(given.sites, anySite) || slices.Equal(claimed.sites, given.sites)
	case "class":
		if err := config.knownClass(claimed.class); err != nil {
			return err
		}
		ok = r.MayClasses == nil || slices.Contains(r.MayClasses, claimed.class) || claimed.class == given.class
	default:
		return nil
	}
	if !ok {
		return fmt.Errorf("the site's rules do not permit its %s tag, which is ignored", tag)
	}
	return nil
}
