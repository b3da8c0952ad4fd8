package translate

import (
	"time"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/model"
)

// AddUse gives each ended job the use that its steps recorded. They record peaks, so it is an upper bound.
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

// useOf returns nil if no step of the job's last run has a figure, or if one of some length lacks it.
func useOf(o *model.Observed, steps []record.Step) *model.Use {
	const unsampled, bytesPerGB = time.Minute, 1 << 30
	ran, gpus := o.Ended.Sub(o.Started), float64(o.GPUs)
	use := &model.Use{Source: "accounting", Until: o.Ended, Measured: gpus * ran.Hours(), AtMost: true}
	var busiest float64
	known := false
	for _, step := range steps {
		length := step.Ended.Sub(step.Started)
		switch {
		case step.Started.Before(o.Started) || step.Started.After(o.Ended):
			continue
		case step.Ended.IsZero(), !step.Utilisation.Set && length > unsampled && step.Name != "extern":
			return nil
		case !step.Utilisation.Set:
			continue
		}
		busy := float64(step.Utilisation.Value) / 100
		known, busiest, use.Busy = true, max(busiest, busy), use.Busy+busy*length.Hours()
		if each := float64(step.Memory.Value) / bytesPerGB / gpus; step.Memory.Set && (use.MemoryGB == nil || each > *use.MemoryGB) {
			use.MemoryGB = &each
		}
	}
	if !known {
		return nil
	}
	if use.Busy = min(use.Busy, use.Measured); busiest < model.IdleBelow && ran >= model.DefaultIdleAfter {
		use.Idle = &model.Idle{GPUs: o.GPUs, For: model.Duration(ran)}
	}
	return use
}
