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
	// Measured is the GPU-hours of the run, and Busy will be those in which the GPUs computed.
	use := &model.Use{Source: "accounting", Until: o.Ended, Measured: gpus * ran.Hours(), AtMost: true}
	var busiest float64
	anyMeasured := false
	for _, step := range steps {
		length := step.Ended.Sub(step.Started)
		switch {
		// The step belongs to another run.
		case step.Started.Before(o.Started) || step.Started.After(o.Ended):
			continue
		// The step "extern" only holds what runs outside Slurm's own steps, so it needs no figure.
		case step.Ended.IsZero(), !step.Utilisation.Set && length > maxUnsampledStep && step.Name != "extern":
			return nil
		case !step.Utilisation.Set:
			continue
		}
		busyGPUs := float64(step.Utilisation.Value) / 100
		anyMeasured = true
		busiest = max(busiest, busyGPUs)
		use.Busy += busyGPUs * length.Hours()
		gbPerGPU := float64(step.Memory.Value) / bytesPerGB / gpus
		if step.Memory.Set && (use.MemoryGB == nil || gbPerGPU > *use.MemoryGB) {
			use.MemoryGB = &gbPerGPU
		}
	}
	if !anyMeasured {
		return nil
	}
	use.Busy = min(use.Busy, use.Measured)
	// The job was idle if it ran long enough to judge, and no step ever used more than a trace of one GPU.
	if busiest < model.IdleBelow && ran >= model.DefaultIdleAfter {
		use.Idle = &model.Idle{GPUs: o.GPUs, For: model.Duration(ran)}
	}
	return use
}
