package slurm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlySlurmsOwnOptionGivesASegment(t *testing.T) {
	for line, want := range map[string]int{
		"sbatch -N 8 --segment=4 train.sh":       4,
		"srun --segment 2 -N4 python train.py":   2,
		"sbatch -N 8 train.sh --segment=4":       0,
		"sbatch -N8 train.sh --segment=4":        0,
		"sbatch --exclusive run.sh --segment=4":  0,
		"sbatch --exclusive --segment 4 run.sh":  4,
		"srun -l --segment=4 python train.py":    4,
		"":                                       0,
		"sbatch --nodes=8 train.sh --segment=4":  0,
		"sbatch --segment=2 run.sh --segment=4":  2,
		"sbatch --segment=many --nodes=8 run.sh": 0,
	} {
		assert.Equal(t, want, segmentOption(strings.Fields(line)), line)
	}
}
