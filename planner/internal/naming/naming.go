// Package naming keeps the names of several clusters apart in one snapshot: job 17 of cluster east is "east/17". See
// [Prefix].
package naming

import (
	"fmt"
	"strings"
)

// Prefix returns what a snapshot puts before the names of a cluster's jobs, pools and nodes:
// "east/" if several clusters are configured, and nothing if there is one.
func Prefix(cluster string, clusters int) string {
	if clusters > 1 {
		return cluster + "/"
	}
	return ""
}

// CheckClusters fails unless the names of the configured clusters give each a prefix of its own.
func CheckClusters(names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if len(names) > 1 && (name == "" || seen[name] || strings.Contains(name, "/")) {
			return fmt.Errorf("cluster %q: each cluster needs a name of its own, without a slash", name)
		}
		seen[name] = true
	}
	return nil
}

// Set returns a map that is true for each of the names.
func Set(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Prefixed returns a map whose keys are a cluster's own names under the snapshot's names. It may return byName itself.
func Prefixed[T any](prefix string, byName map[string]T) map[string]T {
	if prefix == "" || byName == nil {
		return byName
	}
	prefixed := make(map[string]T, len(byName))
	for name, value := range byName {
		prefixed[prefix+name] = value
	}
	return prefixed
}
