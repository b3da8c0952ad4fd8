package prometheus

import "fmt"

// metric is one of the DCGM exporter's metrics, which got new names and units in its version 4.9.
type metric struct {
	oldName, newName string
	// toOldUnit is the PromQL that turns a value in the new unit into one in the old.
	toOldUnit string
	// overStep is the PromQL function that makes one value of a step's samples.
	overStep string
}

var (
	// utilisation is the percentage of time in which a GPU was busy. The new unit is a ratio from 0 to 1.
	utilisation = metric{"DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_DEV_GPU_UTIL_RATIO", "* 100", "avg_over_time"}
	// memory is a GPU's memory in use, in MiB. The new unit is bytes.
	memory = metric{"DCGM_FI_DEV_FB_USED", "DCGM_FI_DEV_FB_USED_BYTES", "/ 1048576", "max_over_time"}
)

// expression returns the PromQL for the metric under both names, in the old unit, in steps of so many seconds. A GPU
// may have a series under each name, with other labels. [allocation.gpuValues] then counts it once.
func (m metric) expression(selector, seconds string) string {
	of := func(name string) string { return fmt.Sprintf("%s(%s{%s}[%ss])", m.overStep, name, selector, seconds) }
	return fmt.Sprintf("%s or %s %s", of(m.oldName), of(m.newName), m.toOldUnit)
}
