package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const rowsPerPage = 25

// filter is what the address asks for. It is all in the address, so it outlives a refresh.
type filter struct {
	Tab, Search string
	// Page counts from 1.
	Page     int
	AllPools bool
}

func parseFilter(query url.Values) filter {
	number, _ := strconv.Atoi(query.Get("page"))
	return filter{Tab: query.Get("show"), Search: strings.TrimSpace(query.Get("q")), Page: max(1, number), AllPools: query.Get("pools") == "all"}
}

// matcher returns a test for lower-case text that holds every word of the search.
func (f filter) matcher() func(text string) bool {
	words := strings.Fields(strings.ToLower(f.Search))
	return func(text string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
}

// With returns the address of this view with one parameter changed. Any other change goes back to the first page.
func (f filter) With(key, value string) string {
	query := url.Values{"show": {f.Tab}, "q": {f.Search}}
	if f.AllPools {
		query.Set("pools", "all")
	}
	query.Set(key, value)
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return "?" + query.Encode()
}

type tab struct {
	Key, Name string
	Count     int
	Current   bool
	holds     func(*row) bool
}

func tabs() []tab {
	return []tab{
		{Key: "waiting", Name: "Waiting", holds: (*row).isWaiting},
		{Key: "running", Name: "Running", holds: (*row).isRunning},
		{Key: "differs", Name: "Unlike the scheduler", holds: (*row).differs},
		{Key: "late", Name: "Late", holds: func(r *row) bool { return r.Late }},
		{Key: "paused", Name: "Paused", holds: (*row).isPaused},
		{Key: "rented", Name: "Rented", holds: func(r *row) bool { return r.Rented }},
		{Key: "deferred", Name: "Deferred", holds: (*row).Deferred},
		{Key: "all", Name: "All", holds: func(*row) bool { return true }},
	}
}

// queue is one page of the jobs that pass a filter.
type queue struct {
	Tabs []tab
	Rows []*row
	// First and Last count from 1, among Total.
	First, Last, Total int
	// Previous and Next are addresses, or empty at either end.
	Previous, Next string
}

func newQueue(rows []row, f filter) queue {
	q := queue{Tabs: tabs()}
	current := slices.IndexFunc(q.Tabs, func(t tab) bool { return t.Key == f.Tab })
	if current < 0 && f.Search != "" {
		current = len(q.Tabs) - 1 // Whoever looks for a job may not know that it runs.
	}
	current = max(0, current)
	q.Tabs[current].Current = true

	matches := f.matcher()
	for i := range rows {
		r := &rows[i]
		if !matches(r.words) {
			continue
		}
		for k := range q.Tabs {
			if q.Tabs[k].holds(r) {
				q.Tabs[k].Count++
			}
		}
		if q.Tabs[current].holds(r) {
			q.Rows = append(q.Rows, r)
		}
	}
	q.cut(f)
	return q
}

func (q *queue) cut(f filter) {
	q.Total = len(q.Rows)
	pages := max(1, (q.Total+rowsPerPage-1)/rowsPerPage)
	number := min(f.Page, pages)
	q.First, q.Last = (number-1)*rowsPerPage+1, min(number*rowsPerPage, q.Total)
	q.Rows = q.Rows[q.First-1 : q.Last]
	if number > 1 {
		q.Previous = f.With("page", strconv.Itoa(number-1))
	}
	if number < pages {
		q.Next = f.With("page", strconv.Itoa(number+1))
	}
}
