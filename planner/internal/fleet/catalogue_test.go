package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCatalogueKnowsClustersSpellings(t *testing.T) {
	for word, want := range map[string][2]float64{
		"a100": {80, 1}, "A100-40": {40, 0.9}, "a100-sxm4-40gb": {40, 0.9}, "a100_80gb_pcie": {80, 1}, "a10040gb": {40, 0.9},
		"nvidia_h100_80gb_hbm3": {80, 2.2}, "NVIDIA-H100-NVL-94GB": {94, 2.2}, "h200": {141, 2.5}, "gh200": {96, 2.4}, "B200": {180, 4},
		"nvidia_gh200_480gb": {96, 2.4}, "nvidia_gh200_120gb": {96, 2.4}, "amd_instinct_mi300x": {192, 2.3}, "MI250X": {128, 1.1},
		"teslav100-sxm2-16gb": {16, 0.4}, "a10g": {24, 0.35}, "l40s": {48, 0.8}, "l40": {48, 0.6}, "l4": {24, 0.25}, "rtx_a6000": {48, 0.5},
		"rtx_a4000": {0, 1}, "a1000": {0, 1}, "rtx_a400": {0, 1}, "a100_1g.10gb": {0, 1}, "a100_1g10gb": {0, 1}, "gpu": {0, 1},
		"h100.MIG.20gb": {0, 1}, "a100_10gb": {0, 1},
	} {
		g := lookUpGPU(word, nil)
		assert.Equal(t, want, [2]float64{g.MemoryGB, g.Speed}, word)
		assert.Equal(t, want[0] > 0, g.speedKnown, word)
	}
}
