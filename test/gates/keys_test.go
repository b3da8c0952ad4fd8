//go:build gates

package gates

import (
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/require"
)

// The record is a configuration that sets every released key to a value of its type. No valid file could, since
// some keys exclude others. So the file begins with a key that does not exist, which ends the command before the
// values are validated or a cluster is reached. That key must be the only complaint.
func TestReleasedConfigurationKeys(t *testing.T) {
	const path, unknownKey = "release/keys.yaml", "no_such_key: 1\n"
	if *record {
		everyKey, err := yaml.Marshal(sampleOf(t, configurationType(t)))
		require.NoError(t, err)
		writeFile(t, path, string(everyKey))
	}
	dir := t.TempDir()
	complaints := func(configuration string) string {
		writeFile(t, filepath.Join(dir, "dayahead.yaml"), unknownKey+configuration)
		out, err := dayahead(t, dir, "doctor", "--config", "dayahead.yaml").CombinedOutput()
		require.Error(t, err)
		return string(out)
	}
	require.Contains(t, complaints("web:\n  nor_this_key: 1\n"), "nor_this_key", "this gate needs a file's later faults to be reported too")
	if found := complaints(readFile(t, path)); found != complaints("") {
		t.Errorf("beside no_such_key, released keys of %s are refused:\n%s", path, found)
	}
}

// configurationType returns the type into which dayahead.yaml is read.
func configurationType(t *testing.T) types.Type {
	for _, pkg := range loadPackages(t, moduleRoot) {
		if load, ok := pkg.Scope().Lookup("Load").(*types.Func); ok && pkg.Name() == "config" {
			return load.Signature().Results().At(0).Type()
		}
	}
	require.FailNow(t, "there is no function config.Load")
	return nil
}

// sampleOf returns a value of a type with every key set, and with one item in each list and map.
func sampleOf(t *testing.T, of types.Type) any {
	switch types.Unalias(of).String() {
	case "time.Time":
		return "2026-03-03T18:00:00Z"
	case "dayahead/model.Duration":
		return "90m"
	}
	switch of := of.Underlying().(type) {
	case *types.Pointer:
		return sampleOf(t, of.Elem())
	case *types.Slice:
		return []any{sampleOf(t, of.Elem())}
	case *types.Map:
		return map[string]any{"any-name": sampleOf(t, of.Elem())}
	case *types.Struct:
		return sampleSection(t, of)
	case *types.Basic:
		for kind, sample := range map[types.BasicInfo]any{types.IsBoolean: true, types.IsInteger: 2, types.IsFloat: 0.5, types.IsString: "text"} {
			if of.Info()&kind != 0 {
				return sample
			}
		}
	}
	require.FailNow(t, "there is no sample of "+of.String())
	return nil
}

func sampleSection(t *testing.T, of *types.Struct) map[string]any {
	section := map[string]any{}
	for i := range of.NumFields() {
		field := of.Field(i)
		key, _, _ := strings.Cut(reflect.StructTag(of.Tag(i)).Get("json"), ",")
		if embedded, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() && key == "" {
			maps.Copy(section, sampleSection(t, embedded))
		} else if key != "" && key != "-" {
			section[key] = sampleOf(t, field.Type())
		}
	}
	return section
}
