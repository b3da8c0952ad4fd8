package main

import (
	"iter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"dayahead/adapters/history"
	"dayahead/cmd/dayahead/internal/render"
	"dayahead/model"
)

// historySummary is the result with --json. From and Until are the first and the last submission.
type historySummary struct {
	Format   string         `json:"format"`
	From     time.Time      `json:"from"`
	Until    time.Time      `json:"until"`
	GPUHours float64        `json:"gpu_hours"`
	Notes    []history.Note `json:"notes"`
	Jobs     historyJobs    `json:"jobs"`
}

// historyJob is a job in the JSON result. It has the columns of the CSV.
type historyJob struct {
	ID         string         `json:"id"`
	Submitted  time.Time      `json:"submitted"`
	GPUs       int            `json:"gpus"`
	Runtime    model.Duration `json:"runtime"`
	Limit      model.Duration `json:"limit,omitzero"`
	Team       string         `json:"team,omitzero"`
	User       string         `json:"user,omitzero"`
	Name       string         `json:"name,omitzero"`
	Class      string         `json:"class,omitzero"`
	Deadline   time.Time      `json:"deadline,omitzero"`
	Checkpoint bool           `json:"checkpoint,omitzero"`
	Nodes      int            `json:"nodes,omitzero"`
	Site       string         `json:"site,omitzero"`
	Started    time.Time      `json:"started,omitzero"`
	QOS        string         `json:"qos,omitzero"`
	Partition  string         `json:"partition,omitzero"`
	GPUType    string         `json:"gpu_type,omitzero"`
	State      string         `json:"state,omitzero"`
}

// historyJobs is written as a list of [historyJob], one at a time.
type historyJobs iter.Seq[model.Record]

// MarshalJSONTo implements json.MarshalerTo.
func (jobs historyJobs) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for r := range jobs {
		err := json.MarshalEncode(out, &historyJob{
			r.ID, r.Submitted, r.GPUs, model.Duration(r.Runtime), model.Duration(r.Limit),
			r.Team, r.User, r.Name, r.Class, r.Deadline, r.Checkpoint, r.Nodes, r.Site, r.Started,
			r.QOS, r.Partition, r.GPUType, r.State,
		})
		if err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndArray)
}

// printHistory writes the jobs to standard output, as CSV or JSON, and a summary with what was left out to standard
// error.
func printHistory(cmd *cobra.Command, h history.Stream) error {
	s := historySummary{Format: h.Format, Notes: h.Notes, Jobs: historyJobs(h.Records)}
	for r := range h.Records {
		if s.From.IsZero() {
			s.From = r.Submitted
		}
		s.Until = r.Submitted
		s.GPUHours += float64(r.GPUs) * r.Runtime.Hours()
	}
	cmd.PrintErrf("Read %s from %s: %.1f GPU-hours, submitted from %s to %s\n",
		render.Count(h.Jobs, "job"), s.Format, s.GPUHours, s.From.Format(time.RFC3339), s.Until.Format(time.RFC3339))
	for _, note := range h.Notes {
		cmd.PrintErrln(" ", render.Printable(note.String()))
	}
	out := cmd.OutOrStdout()
	if wantsJSON(cmd) {
		return render.StreamJSON(out, s)
	}
	if render.IsTerminal(out) {
		out = &render.PrintableWriter{To: out}
	}
	return history.WriteStream(out, h.Records)
}
