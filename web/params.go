package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"dayahead/planner"
)

// maxID is the largest id of a cycle, a piece of advice or a write that a query may name.
const maxID = 1 << 62

// intParam reads a query parameter that must be a whole number from 1 to most. It returns fallback if the parameter is
// absent.
func intParam(r *http.Request, name string, fallback, most int64) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > most {
		return 0, httpError{http.StatusBadRequest, fmt.Sprintf("%s is %q; give a whole number from 1 to %d", name, text, most)}
	}
	return n, nil
}

// listParam reads a query parameter that lists names, parted by commas or by repeating the parameter.
func listParam(r *http.Request, name string) (names []string) {
	for item := range strings.SplitSeq(strings.Join(r.URL.Query()[name], ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			names = append(names, item)
		}
	}
	return names
}

// pageParams reads the query parameters that page through a list: at most limit rows, with ids below before.
func pageParams(r *http.Request) (planner.Page, error) {
	before, errBefore := intParam(r, "before", 0, maxID)
	limit, errLimit := intParam(r, "limit", defaultLimit, maxLimit)
	return planner.Page{Before: before, Limit: int(limit)}, cmp.Or(errBefore, errLimit)
}
