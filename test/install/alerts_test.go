//go:build e2e

package install

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const alerts = checkout + "/deploy/prometheus"

func TestAlertRules(t *testing.T) {
	t.Parallel()
	run(t, exec.Command("promtool", "check", "rules", filepath.Join(alerts, "alerts.yaml")))
	run(t, exec.Command("promtool", "test", "rules", filepath.Join(alerts, "alerts_test.yaml")))
	tested := read(t, alerts, "alerts_test.yaml")
	for _, rule := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, alerts, "alerts.yaml"), -1) {
		assert.Contains(t, tested, `alertname="`+rule[1]+`"`, "no test makes it fire")
	}
}

// hasEverySeriesOfTheAlerts holds the rules, with their labels, against a sidecar's metrics.
func hasEverySeriesOfTheAlerts(t *testing.T, metrics string) {
	t.Helper()
	used := regexp.MustCompile(`dayahead_\w+(\{[^}]*\})?`).FindAllString(read(t, alerts, "alerts.yaml"), -1)
	require.NotEmpty(t, used)
	for _, series := range used {
		// A rule that names no label is for all series of its metric.
		assert.Regexp(t, `\n`+regexp.QuoteMeta(series)+`[ {]`, metrics)
	}
}
