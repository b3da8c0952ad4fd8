package mig

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSlicesAreToldFromWholeGPUsByName(t *testing.T) {
	for name := range strings.FieldsSeq(`1g.10gb a100_3g.20gb h100.MIG.20gb nvidia_h100_mig_1g nvidia_h100_80gb_hbm3_2g.20gb a100mig mig20
		1g.10gb+me 1c.3g.40gb a100-1g-5gb a100_2g10gb a1001g.5gb a100_3g 7g a100_1g.10 a100_10gb h200_71gb a100-slice
		h100-47 a100_20 migA100 NVIDIA-A100-SXM4-40GB-MIG-1g.5gb`) {
		assert.True(t, IsSlice(name), name)
	}
	for name := range strings.FieldsSeq(`a100 a100_40gb a100-sxm4-80g nvidia_h100_80gb_hbm3 gh200_96gb gb200 a10g l40s gtx1060_6g
		v100_16gb mi300x a100_nomig h100-non-mig migrated a100_4gpu a100_8gpus a30_24gb rtx_a3000_6gb
		v100_32g_8gpu v100-16g-4gpus rtx3090_24g_8gpu a30_24g_4gpu
		a100_40 h100-80 a100_4 h100_16 a100_1230 h100_rack_12 NVIDIA-A100-SXM4-40GB NVIDIA-GH200-480GB`) {
		assert.False(t, IsSlice(name), name)
	}
}
