package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/cmd/dayahead/internal/connect"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
	"dayahead/planner"
)

// checkSnapshot makes a snapshot as a cycle would, and reports its warnings and what it leaves alone.
func (r *Report) checkSnapshot(ctx context.Context, c config.Config, clusters []planner.Cluster) {
	now := time.Now()
	states, err := connect.ReadStates(ctx, c.ReadTimeout, clusters)
	if err != nil {
		r.add("reading", model.HealthFailed, err.Error(), "")
	}
	// With a cluster missing, the configuration's names of its pools and nodes would be reported as unknown.
	if len(states) < len(c.Clusters) {
		return
	}
	maker, err := planner.NewMaker(c.Config, now, states...)
	if err != nil {
		r.add("model", model.HealthFailed, err.Error(), "")
		return
	}
	snapshot, warnings := maker.Snapshot()
	r.add("model", model.HealthOK, render.DescribeSnapshot(&snapshot), "")
	warnings, err = c.UnknownNames(warnings)
	if err != nil {
		r.add("configuration", model.HealthFailed, err.Error(), "")
	}
	for _, warning := range warnings {
		saysTheSame := func(f Finding) bool { return warning == "cluster "+f.Cluster+": "+f.Detail }
		if !slices.ContainsFunc(r.Checks, saysTheSame) {
			r.add("model", model.HealthWarning, warning, "")
		}
	}
	r.addLeftAlone(snapshot.LeftAlone)
}

// addLeftAlone adds one finding for each reason to leave something alone. The verdict goes by what is left alone: a
// job, such as a held one, is normal, a node is a warning, and a cluster is a failure.
func (r *Report) addLeftAlone(left []model.LeftAlone) {
	var causes []model.LeftAlone
	ids := map[model.LeftAlone][]string{}
	for _, l := range left {
		cause := model.LeftAlone{Kind: l.Kind, Reason: l.Reason}
		if ids[cause] == nil {
			causes = append(causes, cause)
		}
		ids[cause] = append(ids[cause], l.ID)
	}
	verdicts := map[string]model.Health{"job": model.HealthOK, "node": model.HealthWarning, "cluster": model.HealthFailed}
	for _, cause := range causes {
		all := ids[cause]
		named := strings.Join(all[:min(leftAloneExamples, len(all))], ", ")
		if len(all) > leftAloneExamples {
			named += ", ..."
		}
		detail := fmt.Sprintf("%s (%s): %s", render.Count(len(all), cause.Kind), named, cause.Reason)
		r.add("left alone", verdicts[cause.Kind], detail, "")
	}
}
