package greedy

import (
	"os"
	"strconv"
	"strings"
)

var ks = func() map[string]float64 {
	m := map[string]float64{}
	for _, f := range strings.Fields(os.Getenv("K")) {
		a, b, _ := strings.Cut(f, "=")
		m[a], _ = strconv.ParseFloat(b, 64)
	}
	return m
}()

func K(n string, d float64) float64 {
	if v, ok := ks[n]; ok {
		return v
	}
	return d
}
