package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayahead/cmd/dayahead/internal/config"
	"dayahead/model"
	"dayahead/planner"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, the store, each cluster and its Prometheus, and say what will not be modelled",
		Long: `Check the configuration, the store, each cluster and its Prometheus, and say what will not be modelled.
In every mode, say which levers would work on each cluster, and what rules out the others.
Clusters are only read, but on a Kueue that is to be steered a test Workload is held, paused and deleted.
The exit status is 1 if a check fails; a warning does not change it.`,
		Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return doctor(cmd) },
	}
	addConfigFlag(cmd)
	return cmd
}

// finding is the outcome of one check. Cluster is empty for one about Dayahead itself, or all clusters.
type finding struct {
	Cluster string `json:"cluster,omitzero"`
	model.Checkup
}

type examination struct {
	Healthy bool      `json:"healthy"`
	Checks  []finding `json:"checks"`
}

func (e *examination) add(name string, verdict model.Health, detail, remedy string) {
	e.Checks = append(e.Checks, finding{Checkup: model.Checkup{Name: name, Verdict: verdict, Detail: detail, Remedy: remedy}})
}

func doctor(cmd *cobra.Command) error {
	c, clusters, err := loadClusters(cmd)
	if err != nil {
		return err
	}
	var e examination
	done := showProgress(cmd, "Checking "+count(len(clusters), "cluster")+".")
	e.add("configuration", model.HealthOK, configPath(cmd)+", in "+describeModes(&c)+" mode", "")
	e.checkStore(cmd.Context(), &c)
	e.checkPage(c.Web, c.Listen)
	e.checkModel(cmd.Context(), c, e.checkClusters(cmd.Context(), c))
	e.checkMeters(cmd.Context(), clusters)
	done()

	failed := 0
	for _, f := range e.Checks {
		if f.Verdict == model.HealthFailed {
			failed++
		}
	}
	e.Healthy = failed == 0
	if err := printResult(cmd, e, e.print); err != nil || e.Healthy {
		return err
	}
	return fmt.Errorf("%s failed", count(failed, "check"))
}

// checkClusters returns the clusters that no check failed for.
func (e *examination) checkClusters(ctx context.Context, c config.Config) (sound []planner.Cluster) {
	for _, cluster := range c.Clusters {
		checks, reader := checkCluster(ctx, &c, &cluster)
		if reader != nil {
			sound = append(sound, planner.Cluster{Name: cluster.Name, Reader: reader})
		}
		for _, check := range checks {
			e.Checks = append(e.Checks, finding{cluster.Name, check})
		}
	}
	return sound
}

// checksOf runs the checks of a reader or a writer.
func checksOf(ctx context.Context, adapter any) []model.Checkup {
	if a, ok := adapter.(interface {
		Check(context.Context) []model.Checkup
	}); ok {
		return a.Check(ctx)
	}
	return nil
}

// checkCluster also returns the cluster's reader, unless a check of that has failed.
func checkCluster(ctx context.Context, c *config.Config, cluster *config.Cluster) ([]model.Checkup, planner.Reader) {
	reader, err := readerOf(cluster)
	if err != nil {
		return []model.Checkup{{Name: "access", Verdict: model.HealthFailed, Detail: err.Error()}}, nil
	}
	// The writer comes first, since a steered cluster is read more closely.
	modes, steered := c.Modes(cluster), planner.Cluster{Reader: reader}
	if len(modes) > 0 {
		err = errors.Join(addWriter(&steered, c, cluster), c.CheckSteering())
	}
	checks := checksOf(ctx, reader)
	switch {
	case slices.ContainsFunc(checks, func(check model.Checkup) bool { return check.Verdict == model.HealthFailed }):
		return checks, nil
	case err != nil:
		checks = append(checks, model.Checkup{Name: "steering", Verdict: model.HealthFailed, Detail: err.Error()})
	case len(modes) > 0:
		checks = slices.Concat(checks, checksOf(ctx, steered.Writer), checkActions(modes), checkDeadlineRules(c.Rules, cluster.Name))
	}
	return checks, reader
}

func checkActions(modes map[model.ActionKind]planner.Mode) []model.Checkup {
	if modes[model.ActionPause] == "" || modes[model.ActionPriority] != "" || modes[model.ActionReservation] != "" {
		return nil
	}
	return []model.Checkup{{Name: "actions", Verdict: model.HealthWarning,
		Detail: "no job will be paused, since its nodes could not be handed on", Remedy: "add priority or reservation to the cluster's actions"}}
}

// checkDeadlineRules warns if the last rule on deadlines that is for all jobs of a cluster permits them, or there is none,
// and no later rule takes the permission from some.
func checkDeadlineRules(rules []planner.Rule, cluster string) []model.Checkup {
	names := func(patterns []string, name string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // A pattern that is wrong matches nothing.
			return matches
		})
	}
	anyone := true
	for _, rule := range rules {
		if rule.MayDeadline == nil || !names(rule.Clusters, cluster) {
			continue
		}
		forAll := names(rule.Accounts, "") && names(rule.QOS, "") && names(rule.Queues, "") && names(rule.Users, "")
		anyone = *rule.MayDeadline && (anyone || forAll)
	}
	if !anyone {
		return nil
	}
	return []model.Checkup{{Name: "rules", Verdict: model.HealthWarning,
		Detail: "anyone may claim a deadline, and so pass older jobs and have opted-in jobs paused",
		Remedy: "under rules, set may_deadline: false for all jobs, and true for the accounts that need it"}}
}

// checkModel makes a snapshot as a cycle would.
func (e *examination) checkModel(ctx context.Context, c config.Config, clusters []planner.Cluster) {
	now := time.Now()
	states, err := readStates(ctx, c.ReadTimeout, clusters)
	if err != nil {
		e.add("reading", model.HealthFailed, err.Error(), "")
	}
	// The names in the configuration make sense only with all its clusters.
	if len(states) < len(c.Clusters) {
		return
	}
	maker, err := planner.NewMaker(c.Config, now, states...)
	if err != nil {
		e.add("model", model.HealthFailed, err.Error(), "")
		return
	}
	snapshot, warnings := maker.Snapshot()
	e.add("model", model.HealthOK, describeSnapshot(&snapshot), "")
	warnings, err = c.UnknownNames(warnings)
	if err != nil {
		e.add("configuration", model.HealthFailed, err.Error(), "")
	}
	for _, warning := range warnings {
		if !slices.ContainsFunc(e.Checks, func(f finding) bool { return warning == "cluster "+f.Cluster+": "+f.Detail }) {
			e.add("model", model.HealthWarning, warning, "")
		}
	}
	e.addLeftAlone(snapshot.LeftAlone)
}

// addLeftAlone gives each reason once. A held job is no fault, but a node or cluster that is lost to the plan may be.
func (e *examination) addLeftAlone(left []model.LeftAlone) {
	const examples = 3
	var causes []model.LeftAlone
	ids := map[model.LeftAlone][]string{}
	for _, l := range left {
		cause := model.LeftAlone{Kind: l.Kind, Reason: l.Reason}
		if ids[cause] == nil {
			causes = append(causes, cause)
		}
		ids[cause] = append(ids[cause], l.ID)
	}
	for _, cause := range causes {
		all := ids[cause]
		named := strings.Join(all[:min(examples, len(all))], ", ")
		if len(all) > examples {
			named += ", ..."
		}
		verdict := map[string]model.Health{"job": model.HealthOK, "node": model.HealthWarning, "cluster": model.HealthFailed}[cause.Kind]
		e.add("left alone", verdict, fmt.Sprintf("%s (%s): %s", count(len(all), cause.Kind), named, cause.Reason), "")
	}
}

func (e *examination) print(w *strings.Builder) {
	var rows [][]string
	for _, f := range e.Checks {
		lines := strings.Split(f.Detail, "\n")
		rows = append(rows, []string{string(f.Verdict), strings.TrimSpace(f.Cluster + " " + f.Name), lines[0]})
		if f.Remedy != "" {
			lines = append(lines, "-> "+f.Remedy)
		}
		for _, line := range lines[1:] {
			rows = append(rows, []string{"", "", line})
		}
	}
	printTable(w, rows)
}
