package render

import (
	"fmt"
	"strings"

	"dayahead/cmd/dayahead/internal/backtest"
)

// Backtest appends a backtest's verdict, and its scores by the expected wait.
func Backtest(w *strings.Builder, r *backtest.Result) {
	fmt.Fprintf(w, "%s: %s\n%s\n", Printable(r.History), r.Extent(), r.Verdict())
	if r.All.Forecasts == 0 {
		return
	}
	w.WriteString("\n")
	rows := r.Table()
	for i, heading := range rows[0] {
		rows[0][i] = strings.ToUpper(heading)
	}
	Table(w, rows)
	fmt.Fprintf(w, "\n%s\n", backtest.Legend)
}
