//go:build e2e

package bench_test

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dayahead/model"
	"dayahead/solver"
)

// The search is counted in iterations, far fewer than 12 s give, so that the machine's speed plays no part.
func TestTheRefereeAcceptsEveryPlan(t *testing.T) {
	table, err := os.Open("reference.tsv")
	require.NoError(t, err)
	defer table.Close()
	reader := csv.NewReader(table)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 8)
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			file, iterations := filepath.Join("snapshots", row[0]+".json"), 20_000
			if row[0] == "tuesday-x10" {
				iterations = 3000
			}
			plan, err := solver.Solve(t.Context(), readSnapshot(t, file), solver.Options{Threads: 2, Iterations: iterations})
			require.NoError(t, err)

			assert.InEpsilon(t, refereeCost(t, file, plan), plan.Cost, 1e-4)
			assert.LessOrEqual(t, plan.Cost, 1.05*number(t, row[4]))
			assert.GreaterOrEqual(t, plan.Bound, 0.99*number(t, row[5]))
		})
	}
}

func number(t *testing.T, text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	require.NoError(t, err)
	return n
}

func refereeCost(t *testing.T, snapshotFile string, plan model.Plan) float64 {
	text, err := json.Marshal(plan)
	require.NoError(t, err)
	planFile := filepath.Join(t.TempDir(), "plan.json")
	require.NoError(t, os.WriteFile(planFile, text, 0o600))
	out, err := exec.CommandContext(t.Context(), "python3", "referee.py", snapshotFile, planFile).Output()
	require.NoError(t, err, "%s", out)
	var verdict model.Verdict
	require.NoError(t, json.Unmarshal(out, &verdict))
	require.True(t, verdict.Valid)
	return verdict.Cost
}
