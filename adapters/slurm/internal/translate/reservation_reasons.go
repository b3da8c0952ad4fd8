package translate

import (
	"slices"
	"strings"
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// This file has the reservations that do more to a job than keep it off some nodes for a time.

// leadOf returns how far ahead a floating reservation lies. Such a reservation has the flag TIME_FLOAT, and its start
// always stays the same time ahead of now. Slurm shows the start as of the moment at which it is asked, which is not exactly
// t.Now, so the lead is rounded to minutes.
func (t *translator) leadOf(r reservation) time.Duration {
	return r.Start.Sub(t.Now).Round(time.Minute)
}

// floatingReached names the floating reservations that a job's time limit reaches, joined with commas. With one that lies
// 2 hours ahead, a job of 3 hours can never start on its nodes, and a job of 1 hour always can.
func (t *translator) floatingReached(o *model.Observed) string {
	var names []string
	for _, r := range t.floating {
		if o.LimitKind != model.LimitSet || o.Limit > t.leadOf(r) {
			names = append(names, r.Name)
		}
	}
	return strings.Join(names, ",")
}

// floatingReason returns the reason to leave a job alone if only floating reservations keep it from fitting, or "".
func (t *translator) floatingReason(key fitKey) string {
	names := key.floating
	if names == "" || t.fitOf(key).leftAlone == "" {
		return ""
	}
	key.floating = ""
	if t.fitOf(key).leftAlone != "" {
		return ""
	}
	return "its time limit always reaches the floating reservation " + names + ", which has nodes that it needs"
}

// reservationReason returns the reason to leave a waiting job alone, or "". There is one if Slurm may start the job on
// reserved nodes on which the plan would not: because a magnetic reservation draws the job in, or because --time-min lets
// the job end before a reservation begins.
func (t *translator) reservationReason(job *record.Job, o *model.Observed, f fit) string {
	shortest := time.Duration(job.MinLimit) * time.Minute
	// Backfill may cut the job's limit, down to --time-min, so that it ends before a window.
	cutsLimit := func(window interval) bool {
		ahead := window.from.Sub(t.Now)
		return shortest > 0 && ahead >= shortest && (ahead < o.Limit || o.LimitKind != model.LimitSet)
	}
	for _, r := range t.fixed {
		isNear := len(r.windows) > 0 && r.windows[0].from.Sub(t.Now) < magneticLookAhead
		var reason string
		switch {
		case isNear && hasAny(r.Flags, "MAGNETIC") && t.mayEnter(job, r):
			reason = "the magnetic reservation " + r.Name + " may draw it in"
		case slices.ContainsFunc(r.windows, cutsLimit):
			reason = "Slurm may shorten it (--time-min) so that it ends before reservation " + r.Name
		default:
			continue
		}
		if slices.ContainsFunc(f.usable, func(node *modelNode) bool { return r.hosts[node.host] && !f.excludes(node) }) {
			return reason
		}
	}
	return ""
}

// mayEnter reports whether a reservation's lists of users and accounts let a job in. A list of groups may let anyone in,
// since Slurm does not tell a user's groups.
func (t *translator) mayEnter(job *record.Job, r reservation) bool {
	// A list either names who may enter, "ann,bob", or who may not, "-ann,-bob".
	lets := func(list, names []string) bool {
		if len(list) > 0 && strings.HasPrefix(list[0], "-") {
			return !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(list, "-"+name) })
		}
		return len(list) == 0 || hasAny(list, names...)
	}
	return lets(r.Users, []string{job.User}) && lets(r.Accounts, t.accountAndParents(job.Account))
}
