package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// supportedVersions ends each error that a newer or older Slurm could explain.
const supportedVersions = "Dayahead reads the output of Slurm 22.05 to 26.05"

// explainJSONError rewords an error of encoding/json so that it names the field or the line of data.
func explainJSONError(err error, data []byte) error {
	if shape, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// encoding/json puts the name of an embedded struct in the path, though the JSON has no such key.
		field := strings.ToLower(strings.TrimPrefix(shape.Field, "SacctJob."))
		return fmt.Errorf("%s has an unknown shape (%s); %s", cmp.Or(field, "the entry"), shape.Value, supportedVersions)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		if strings.Contains(syntax.Error(), "unexpected end") {
			return fmt.Errorf("line %d: the JSON is cut off; fetch it again", line)
		}
		return fmt.Errorf("line %d: not valid JSON: %w", line, err)
	}
	return err
}

// errMissing returns the error for a field without which a record is of no use.
func errMissing(field string) error { return fmt.Errorf("%s is missing; %s", field, supportedVersions) }
