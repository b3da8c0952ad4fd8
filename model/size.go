package model

import "math"

// sizeClasses has the name of each range of job sizes, and the most GPUs in that range.
var sizeClasses = [...]struct {
	name string
	most int
}{{"1", 1}, {"2-8", 8}, {"9-32", 32}, {"33-127", 127}, {"128+", math.MaxInt}}

// SizeClasses returns the ranges of GPUs by which waits are reported, the smallest first.
func SizeClasses() (names []string) {
	for _, class := range sizeClasses {
		names = append(names, class.name)
	}
	return names
}

// SizeClass returns the one of [SizeClasses] that holds a job of so many GPUs.
func SizeClass(gpus int) string {
	i := 0
	for sizeClasses[i].most < gpus {
		i++
	}
	return sizeClasses[i].name
}
