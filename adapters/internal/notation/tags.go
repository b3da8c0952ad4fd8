package notation

import (
	"fmt"
	"regexp"
	"strings"

	"dayahead/internal/excerpt"
)

// tagList matches the marker and its list. The list ends at a quote, a semicolon or a space,
// but a space after a comma is passed over when another name=value follows.
var tagList = regexp.MustCompile(`(?i)(?:^|[^\w/.-])dayahead:\s*((?:,\s+[\w-]+=|[^\s;"'])*)`)

// Tags splits "dayahead:deadline=6h,checkpoint=USR1", anywhere in a job's comment, into names and values. Names are
// in lower case. Each fault is a sentence for the job's owner about a tag that could not be read.
func Tags(comment string) (tags map[string]string, faults []string) {
	for _, match := range tagList.FindAllStringSubmatch(comment, -1) {
		list := strings.TrimRight(match[1], ".,)]}")
		if list == "" {
			faults = append(faults, `no tag follows "dayahead:"; write dayahead:name=value`)
		}
		for _, tag := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
			name, value, _ := strings.Cut(strings.TrimSpace(tag), "=")
			name = strings.ToLower(name)
			earlier, twice := tags[name]
			switch {
			case name == "" || value == "":
				faults = append(faults, fmt.Sprintf("tag %q is not of the form name=value", excerpt.Of(tag)))
			case twice && earlier != value:
				faults = append(faults, fmt.Sprintf("tag %s is given twice, as %q and %q; the first counts",
					name, earlier, value))
			case tags == nil:
				tags = map[string]string{name: value}
			default:
				tags[name] = value
			}
		}
	}
	return tags, faults
}
