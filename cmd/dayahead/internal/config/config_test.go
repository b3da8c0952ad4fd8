package config

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"dayahead/model"
)

const (
	sample = `clusters:
  - name: fra
  - name: "ams"
    slurm: {url: "https://ams.example.org", token_file: ams.jwt}
policy:
  slot: 10m
  classes:
    training: {late: 7}
`
	secret = "eyJhbGciOiJIUzI1NiJ9.c2VjcmV0.c2VjcmV0"
)

// load reads a text as dayahead.yaml, in a working directory of its own.
func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(DefaultPath, []byte(text), 0o600))
	return Load(DefaultPath)
}

func mustLoad(t *testing.T, text string) Config {
	t.Helper()
	c, err := load(t, text)
	require.NoError(t, err)
	return c
}

func TestAFileIsLaidOverTheDefaults(t *testing.T) {
	c, want := mustLoad(t, sample), Default()

	training := want.Policy.Classes["training"]
	training.Late = 7
	want.Policy.Classes["training"], want.Policy.Slot = training, model.Duration(10*time.Minute)
	assert.Equal(t, want.Config, c.Config)
	assert.Equal(t, "ams", c.Clusters[1].Name)
}

func TestTheWayAFileIsSavedChangesNothing(t *testing.T) {
	want := mustLoad(t, sample)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"BOM and CRLF":           "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":                 wide,
		"a Windows-1252 comment": "# caf\xe9\n" + sample,
		"no final newline":       strings.TrimSpace(sample),
		"document markers":       "---\n" + sample + "...\n",
		"an empty section":       sample + "rules:\n# - class: batch\n",
		"trailing comments":      strings.ReplaceAll(sample, "\n", "  # note: x\n"),
	} {
		t.Run(name, func(t *testing.T) {
			got := mustLoad(t, text)
			assert.Equal(t, want.Config, got.Config)
			assert.Equal(t, want.Clusters[1].Slurm.URL, got.Clusters[1].Slurm.URL)
		})
	}
}

func TestValuesAreReadByTheirKey(t *testing.T) {
	c := mustLoad(t, `clusters: [{name: 007}]
ageing: 0
gpu_types:
  4090: &fast {speed: 1e1, memory_gb: 24}
  other: {speed: 2, <<: *fast}
rules: [{may_rent: no, tags: {max_racks: 2}}]
`)
	assert.Equal(t, "007", c.Clusters[0].Name)
	assert.Zero(t, c.Ageing)
	assert.Equal(t, map[string]model.GPUType{"4090": {Speed: 10, MemoryGB: 24}, "other": {Speed: 2, MemoryGB: 24}}, c.GPUTypes)
	assert.Equal(t, new(false), c.Rules[0].MayRent)
	assert.Equal(t, "2", c.Rules[0].Tags["max_racks"])
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	const first = "clusters:\n  - name: a\n"
	for text, want := range map[string]string{
		"# nothing\n":                                                    "dayahead.yaml: the file is empty",
		"- a\n":                                                          ":1: a list is not a section",
		first + "shedule: x\n":                                           `:3: unknown key "shedule"; did you mean "schedule"?`,
		first + "    url: x\n":                                           `:3: clusters[0]: unknown key "url"; the keys here are actions, kueue, mode, name, prometheus, slurm`,
		first + "seed: 1\nseed: 2\n":                                     `:4: duplicate key "seed", as on line 3`,
		first + "cloud: {a: {}, a: {}}\n":                                `:3: duplicate key "a"`,
		first + "  - name: a\n":                                          `:3: clusters[1].name: duplicate name "a", as on line 2`,
		first + "  - slurm: {}\n":                                        ":3: clusters[1]: the cluster has no name",
		first + "threads: 1.5\n":                                         `:3: threads: "1.5" is not a whole number`,
		first + "threads: [1]\n":                                         ":3: threads: a list stands where one value should",
		first + "solve_time: 12\n":                                       `:3: solve_time: "12" is not a duration`,
		first + "solve_time:\n":                                          ":3: solve_time: it has no value",
		first + "datasets:\n  x:\n    gb: -5\n":                          `:5: datasets.x.gb: "-5" is negative`,
		first + "cloud:\n  x: {per_gpu_hour: .nan}\n":                    `:4: cloud.x.per_gpu_hour: ".nan" is not a number`,
		first + "cloud:\n  x: {spot: true}\n":                            ":4: cloud.x.per_gpu_hour is missing",
		first + "rules:\n  - users: bob\n":                               `:4: rules[0].users: "bob" is not a list`,
		first + "rules:\n  - qos: [a]\n    class: b\n":                   `:5: rules[0].class: unknown class "b"`,
		first + "policy:\n  slot: 7m\n  horizon: 1h\n":                   ":5: policy: horizon is 1h",
		first + "keep_cycles: 0\n":                                       ":3: keep_cycles is 0",
		first + "schedule: TZ=UTC\n":                                     ":3: schedule: ",
		first + "schedule: */5 * * * *\n":                                "quotes",
		first + "mode: auto\n":                                           `:3: mode: unknown mode "auto"`,
		first + "    mode: on\n":                                         `:3: clusters[0].mode: unknown mode "on"`,
		first + "    actions: {advisor: [rent]}\n":                       `:3: clusters[0].actions.advisor: unknown action "rent"; known are priority,`,
		first + "    actions: {advisor: [pause], autonomous: [pause]}\n": "pause is listed twice",
		first + "calls_per_cycle: 3\n":                                   "it must be at least 20",
		first + "listen: 0.0.0.0:80\n":                                   ":3: listen: 0.0.0.0:80 is not a loopback address",
		first + "    slurm: {user: x}\n":                                 ":3: clusters[0].slurm.user: it is for slurmrestd",
		first + "    slurm: {url: \"host:6820\"}\n":                      ":3: clusters[0].slurm.url: it is not the address",
		first + "policy:\n\tslot: 5m\n":                                  ":4: the line is indented with a tab",
		first + "store:\u00a0a.db\n":                                     ":3: a no-break space follows the colon",
		first + "store: caf\xe9.db\n":                                    ":3: the line has a letter in another encoding",
		first + "Seed: 1\n":                                              `:3: unknown key "Seed"; did you mean "seed"?`,
		first + "policy: {horizon: 9000h, slot: 1h}\n":                   ":3: policy: horizon is 9000h; at most 8784h",
		first + "rules: " + strings.Repeat("[", 100_000):                 ":3: it is nested more than 100 levels",
		first + "---\nseed: 1\n":                                         ":4: a second document begins",
		first + "policy: &p\n  <<: *p\n":                                 "the anchor includes itself",
		first + "store: \"day":                                           "cut off",
		first + "rules: [{users: [a":                                     "cut off",
		first + "poli":                                                   "cut off",
		first + "policy:":                                                "cut off",
		"clusters:\r\n\r\n  - name: a\r\nthreads: x\r\n":                 ":4: threads",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := load(t, text)
			require.ErrorContains(t, err, want)
			assert.Regexp(t, `^dayahead\.yaml:`, err.Error())
		})
	}
}

func TestAllFaultsAreToldAtOnce(t *testing.T) {
	_, err := load(t, "seed: x\nthreads: y\n")
	assert.EqualError(t, err, "dayahead.yaml:1: seed: \"x\" is not a whole number\ndayahead.yaml:2: threads: \"y\" is not a whole number")
}

func TestANameThatNoClusterHasIsFoundInTheFile(t *testing.T) {
	c := mustLoad(t, "cloud:\n  a: {per_gpu_hour: 1}\n  b: {per_gpu_hour: 1}\n")
	others, err := c.UnknownNames([]string{"job 1: unknown tag", `cloud: there is no pool "b"`})
	assert.Equal(t, []string{"job 1: unknown tag"}, others)
	assert.ErrorContains(t, err, `dayahead.yaml:3: cloud: there is no pool "b"`)
}

func TestAMisplacedTokenIsRefusedAndNotRepeated(t *testing.T) {
	const url = "url: \"http://127.0.0.1:1\", "
	for _, slurm := range []string{
		"{" + url + "token: " + secret + "}", "{" + url + "token_file: " + secret + "}", "{" + url + "token_env: " + secret + "}",
		"{url: \"http://me:" + secret + "@127.0.0.1:1\"}", "{token: \"" + secret, secret,
	} {
		_, err := load(t, "clusters:\n  - name: a\n    slurm: "+slurm+"\n")
		require.ErrorContains(t, err, "dayahead.yaml:3: ")
		assert.NotContains(t, err.Error(), "c2VjcmV0")
	}
}

func TestATokenIsReadAnewFromItsPlace(t *testing.T) {
	t.Setenv("SLURM_JWT", "from-env")
	token, err := Slurm{}.token()
	require.NoError(t, err)
	assert.Equal(t, "from-env", token)

	s := Slurm{TokenFile: filepath.Join(t.TempDir(), "jwt")}
	for content, want := range map[string]string{"one\n": "one", "SLURM_JWT=two\r\n": "two"} {
		require.NoError(t, os.WriteFile(s.TokenFile, []byte(content), 0o600))
		token, err = s.token()
		require.NoError(t, err)
		assert.Equal(t, want, token)
	}
	_, err = Slurm{TokenEnv: "DAYAHEAD_UNSET"}.token()
	assert.ErrorContains(t, err, "DAYAHEAD_UNSET is not set, and so does not hold one token")
}

func TestASitesOwnAuthorityIsTrusted(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	s := Slurm{CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	require.NoError(t, os.WriteFile(s.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))

	client, err := clientTrusting(s.CAFile)
	require.NoError(t, err)
	reply, err := client.Get(server.URL)
	require.NoError(t, err)
	assert.NoError(t, reply.Body.Close())
}

func TestPathsCountFromTheFile(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "d.yaml"), []byte(sample), 0o600))
	c, err := Load(filepath.Join(dir, "d.yaml"))
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "dayahead.db"), c.Store)
	assert.Equal(t, filepath.Join(dir, "ams.jwt"), c.Clusters[1].Slurm.TokenFile)
}

func TestTheManual(t *testing.T) {
	content, err := os.ReadFile("../../../../docs/configuration.md")
	require.NoError(t, err)
	manual := string(content)

	t.Run("has examples that load", func(t *testing.T) {
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual, -1)
		require.NotEmpty(t, examples)
		for _, example := range examples {
			mustLoad(t, example[1])
		}
	})
	t.Run("names every key", func(t *testing.T) {
		for _, key := range allKeys(reflect.TypeFor[Config]()) {
			// Clusters report what is arriving; the file may not.
			if key != "arriving" {
				assert.True(t, regexp.MustCompile("[`.]"+key+"[`.]").MatchString(manual), key)
			}
		}
	})
}

func allKeys(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Map, reflect.Slice:
		return allKeys(t.Elem())
	case reflect.Struct:
		for key, index := range keysOf(t) {
			keys = append(append(keys, key), allKeys(t.FieldByIndex(index).Type)...)
		}
	}
	return keys
}

func TestAMergeKeyMergesAtEveryDepth(t *testing.T) {
	c := mustLoad(t, `clusters:
  - &slurm {name: a, slurm: {nice: on, switch_options: [x, y]}}
  - {<<: *slurm, name: b, slurm: {switch_options: [z]}}
  - &kueue {name: c, kueue: {context: c, rack_label: r}}
  - {<<: *kueue, name: d, kueue: {context: d}}
policy:
  <<: [{classes: {batch: {late: 1}}}, {classes: {batch: {late: 2, value: 9}}}]
`)
	assert.Equal(t, Slurm{Nice: true, SwitchOptions: []string{"z"}}, c.Clusters[1].Slurm)
	assert.Equal(t, &Kueue{Access: Access{Context: "d"}}, c.Clusters[3].Kueue, "but for kueue, which is replaced")
	batch := Default().Policy.Classes["batch"]
	batch.Late, batch.Value = 1, 9
	assert.Equal(t, batch, c.Policy.Classes["batch"])
}

func TestALoopThroughAnAnchorThatIsUsedTwiceEnds(t *testing.T) {
	for _, key := range []string{"<<", strings.Repeat("k", 1000)} {
		_, err := load(t, "cloud: &a {}\nsites: &b {"+key+": *a}\npolicy: &a {<<: *b}\n")
		assert.Error(t, err)
	}
}
