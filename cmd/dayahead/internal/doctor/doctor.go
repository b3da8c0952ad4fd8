// Package doctor runs the checks of dayahead doctor. Start at [Examine], which lists them in their order.
package doctor

import (
	"context"
	"strings"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
	"dayahead/planner"
)

// Finding is the outcome of one check.
type Finding struct {
	// Cluster is empty for a check of Dayahead itself, or of all clusters together.
	Cluster string `json:"cluster,omitzero"`
	model.Checkup
}

// Report is the outcome of all checks.
type Report struct {
	// Healthy is set if no check failed. Warnings do not count.
	Healthy bool      `json:"healthy"`
	Checks  []Finding `json:"checks"`
}

// Examine checks a configuration that was loaded from path, and the clusters that [connect.Clusters] made of it.
func Examine(ctx context.Context, path string, c config.Config, clusters []planner.Cluster) *Report {
	r := &Report{}
	r.add("configuration", model.HealthOK, path+", in "+c.DescribeModes()+" mode", "")
	r.checkStore(ctx, &c)
	r.checkPage(c.Web, c.Listen)
	readable := r.checkClusters(ctx, c)
	r.checkSnapshot(ctx, c, readable)
	r.checkMeters(ctx, clusters)
	r.Healthy = r.Failed() == 0
	return r
}

// Failed returns how many checks failed.
func (r *Report) Failed() int {
	failed := 0
	for _, f := range r.Checks {
		if f.Verdict == model.HealthFailed {
			failed++
		}
	}
	return failed
}

// add records a finding that is about no single cluster. The remedy says what to do about it, and may be empty.
func (r *Report) add(name string, verdict model.Health, detail, remedy string) {
	r.Checks = append(r.Checks, Finding{Checkup: model.Checkup{Name: name, Verdict: verdict, Detail: detail, Remedy: remedy}})
}

// Print appends the report as a table.
func (r *Report) Print(w *strings.Builder) {
	var rows [][]string
	for _, f := range r.Checks {
		lines := strings.Split(f.Detail, "\n")
		rows = append(rows, []string{string(f.Verdict), strings.TrimSpace(f.Cluster + " " + f.Name), lines[0]})
		if f.Remedy != "" {
			lines = append(lines, "-> "+f.Remedy)
		}
		for _, line := range lines[1:] {
			rows = append(rows, []string{"", "", line})
		}
	}
	render.Table(w, rows)
}
