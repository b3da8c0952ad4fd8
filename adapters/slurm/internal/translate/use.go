package translate

import (
	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// AddUse gives each ended job the use of its GPUs that accounting recorded for its steps. Accounting keeps only
// peaks, so the figures are upper bounds.
func AddUse(jobs []model.Observed, steps []record.Step) {
	byJob := map[string][]record.Step{}
	for _, step := range steps {
		byJob[step.Job] = append(byJob[step.Job], step)
	}
	for i := range jobs {
		if o := &jobs[i]; o.Phase == model.PhaseEnded && o.GPUs > 0 && !o.Started.IsZero() && o.Ended.After(o.Started) {
			o.Use = useOf(o, byJob[o.ID.ID])
		}
	}
}

// useOf adds up the use of the steps of a job's last run. A step at a peak of 150% for 2 hours counts as 3 busy
// GPU-hours. The result is nil if no step has a figure, if a step has not ended, or if a step longer than
// maxUnsampledStep has no figure.
func useOf(o *model.Observed, steps []record.Step) *model.Use {
	const bytesPerGB = 1 << 30
	ran := o.Ended.Sub(o.Started)
	gpus := float64(o.GPUs)
	use := &model.Use{Source: "accounting", Until: o.Ended, Measured: gpus * ran.Hours(), AtMost: true}
	var busiest float64
	known := false
	for _, step := range steps {
		length := step.Ended.Sub(step.Started)
		switch {
		case step.Started.Before(o.Started) || step.Started.After(o.Ended):
			continue
		case step.Ended.IsZero(), !step.Utilisation.Set && length > maxUnsampledStep && step.Name != "extern":
			return nil
		case !step.Utilisation.Set:
			continue
		}
		busy := float64(step.Utilisation.Value) / 100
		known = true
		busiest = max(busiest, busy)
		use.Busy += busy * length.Hours()
		gbPerGPU := float64(step.Memory.Value) / bytesPerGB / gpus
		if step.Memory.Set && (use.MemoryGB == nil || gbPerGPU > *use.MemoryGB) {
			use.MemoryGB = &gbPerGPU
		}
	}
	if !known {
		return nil
	}
	use.Busy = min(use.Busy, use.Measured)
	if busiest < model.IdleBelow && ran >= model.DefaultIdleAfter {
		use.Idle = &model.Idle{GPUs: o.GPUs, For: model.Duration(ran)}
	}
	return use
}
