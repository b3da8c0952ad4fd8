package sbatch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"dayahead/model"
)

func describe(line, script string, env map[string]string) string {
	job, err := Job(strings.Fields(line), func(name string) string { return env[name] }, func(path string) (string, error) {
		if path != "job.sh" && path != "" {
			return "", fmt.Errorf("no file %s", path)
		}
		return script, nil
	})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %v on %d for %s %v %v", job.GPUs, job.GPUTypes, job.Nodes, job.Limit, job.Queues, job.Tags)
}

func TestArguments(t *testing.T) {
	for line, want := range map[string]string{
		"-N1000000 --gres=gpu:1":                  "1000000 [] on 1000000 for 0s [] map[]",
		"-n4611686018427387905 --gpus-per-task=4": errCount.Error(),
		"-G 1000001":                                          errCount.Error(),
		"-N2 --gres=gpu:h100:8 -t 90 job.sh -N9":              "16 [h100] on 2 for 1h30m0s [] map[]",
		"-vN 2-4 --gpus-per-node 4 --time=1-2 job.sh":         "8 [] on 2 for 26h0m0s [] map[]",
		"-G a100:16 -t 1:30 --part a,b --exclusive job.sh":    "16 [a100] on 0 for 1m30s [a b] map[]",
		"-n6 --gpus-per-task=2 -t 1:02:03 --mem 4G -o x":      "12 [] on 0 for 1h2m3s [] map[]",
		"--gres gpu --comment=dayahead:sites=any --wrap true": "1 [] on 1 for 0s [] map[sites:any]",
		"-G1 --time-min 5 -t UNLIMITED --nice -- job.sh":      "1 [] on 0 for 0s [] map[]",
		"-G1 -d afterok:7 job.sh":                             "--dependency ties it to one cluster",
		"-G1 --cluster=b job.sh":                              "--clusters ties it to one cluster",
		"-G1 : -G2 job.sh":                                    "it has several components",
		"-G1 -t soon job.sh":                                  `--time "soon" is not a time limit`,
		"-G1 other.sh":                                        "no file other.sh",
		"--gres=nvme:1 job.sh":                                "it asks for no GPUs",
		"-G1 -V":                                              "it asks for no GPUs",
	} {
		assert.Equal(t, want, describe(line, "", nil), line)
	}
}

func TestArgumentsBeatTheEnvironmentWhichBeatsTheScript(t *testing.T) {
	const script = `#!/bin/sh
#SBATCH -N 3 --gres=gpu:2 # -G 99
##SBATCH -G 98

#SBATCH -t 10 -p a --comment="a run; dayahead:sites=any"
srun work
#SBATCH -G 97
`
	assert.Equal(t, "6 [] on 3 for 10m0s [a] map[sites:any]", describe("job.sh", script, nil))
	env := map[string]string{"SBATCH_TIMELIMIT": "20", "SBATCH_PARTITION": "b"}
	assert.Equal(t, "6 [] on 3 for 20m0s [c] map[sites:any]", describe("-pc", script, env))
	assert.Contains(t, describe("job.sh", "#SBATCH -G1\n#SBATCH hetjob\n#SBATCH -G2", nil), `the word "hetjob"`)
}

// FuzzJob also holds a script's directives to meaning the same as on the command line.
func FuzzJob(f *testing.F) {
	f.Add("-vN2 --gres=gpu:h100:8 -t 1-2:03 --comment='dayahead:sites=any' # note")
	f.Add("-n6 --ntasks-per-node 4 --gpus-per-task=2")
	f.Add("-n4611686018427387905 --gpus-per-task=4")
	f.Fuzz(func(t *testing.T, line string) {
		read := func(args []string, script string) (model.Observed, error) {
			return Job(args, func(string) string { return "" }, func(string) (string, error) { return script, nil })
		}
		line, _, _ = strings.Cut(line, "\n")
		job, err := read(nil, "#!/bin/sh\n#SBATCH"+line)
		if err != nil {
			return
		}
		assert.True(t, job.GPUs > 0 && job.Nodes >= 0 && job.Limit >= 0, "%+v", job)
		if given, err := read(splitDirective(line), ""); err == nil {
			assert.Equal(t, job, given)
		}
	})
}
