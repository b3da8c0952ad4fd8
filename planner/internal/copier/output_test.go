package copier

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutputIsToldWithoutSecrets(t *testing.T) {
	long := strings.Repeat("Zq", 3000)
	environment := []string{
		"AWS_THING=wJalrXUtnFEMI", "FTP_PASS=pw1", "VERBOSE=true", "HOME=/var/lib/dayahead", "LONG=" + long,
		"PEM=first line of it\nsecond line of it", "PROXY=http://ada:inner@proxy",
	}
	for said, want := range map[string]string{
		"denied for wJalrXUtnFEMI\n":                        "denied for [hidden]",
		"530 pw1 is wrong":                                  "530 [hidden] is wrong",
		"true: /var/lib/dayahead/a is\nfull":                "true: /var/lib/dayahead/a is full",
		"bad key: second line of it":                        "bad key: [hidden]",
		"no login with inner":                               "no login with [hidden]",
		"GET https://bob:of-a/f@ile@host/a: refused":        "GET https://bob:[hidden]@host/a: refused",
		long + " is too long":                               "[hidden] is too long",
		"wJalrXUtnFEMI" + strings.Repeat(".", shownBytes-5): "[hidden]" + strings.Repeat(".", shownBytes-5),
	} {
		output := newOutputTail(environment)
		for _, b := range []byte(said) {
			_, _ = output.Write([]byte{b})
		}
		assert.Equal(t, want, output.String())
	}
}
