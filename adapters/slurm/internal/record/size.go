package record

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"dayahead/internal/hostlist"
	"dayahead/model/input"
)

// JSONLimits bound the JSON that [Decode] accepts. docs/formats.md states these limits and the constants below.
var JSONLimits = input.JSONLimits{
	// 500,000 jobs fill the 2 GiB that an answer of Slurm may have.
	Entries: 500_000,
	// Seven levels of nesting reach a job's allocation on each node. The cores of an allocation lie deeper, and so are not
	// counted: they are many, and Decode does not keep them.
	Items: 20_000_000, ItemLevels: 7,
	// A job's script has at most 4 MiB by default.
	StringBytes: 16 << 20, GapBytes: maxListingBytes,
}

const (
	// maxListingBytes bounds partitions or reservations as text, and maxListed their number in any form.
	maxListingBytes = 16 << 20
	maxListed       = 20_000
	// maxFirstFaulty makes an answer an error if its first 20,000 jobs all have a fault, since its format is then unknown.
	maxFirstFaulty = 20_000
	// maxHostNames bounds the names in all host lists of one answer. A few bytes, "n[1-200000]", stand for many names.
	maxHostNames = 3_000_000
)

func errTooMany(limit int, what string) error {
	return fmt.Errorf("it has more than %s %s, which is the limit; is it the right input?", humanize.Comma(int64(limit)), what)
}

// hostNames counts the names that host lists stand for.
type hostNames int

// add counts a list, and fails if all lists so far have more than maxHostNames.
func (n *hostNames) add(list string) error {
	// A single list of more than MaxNames takes no memory, since hostlist.Expand refuses it. Its caller reports that.
	if count := hostlist.Count(list); count <= hostlist.MaxNames {
		*n += hostNames(count)
	}
	if *n > maxHostNames {
		return errTooMany(maxHostNames, "names in its host lists")
	}
	return nil
}

// checkSize fails for a reply that would take too much memory once its host lists are written out.
func (r *Reply) checkSize() error {
	switch {
	case len(r.Nodes) > hostlist.MaxNames:
		return errTooMany(hostlist.MaxNames, "nodes")
	case len(r.Partitions) > maxListed:
		return errTooMany(maxListed, "partitions")
	case len(r.Reservations) > maxListed:
		return errTooMany(maxListed, "reservations")
	}
	var names hostNames
	for _, list := range r.hostLists() {
		if err := names.add(list); err != nil {
			return err
		}
	}
	return nil
}

// hostLists returns the reply's host lists. A --nodelist or --exclude that several jobs have is returned only once.
func (r *Reply) hostLists() (lists []string) {
	shared := map[string]bool{}
	for i := range r.Jobs {
		job := &r.Jobs[i]
		lists = append(lists, job.Nodes, job.ExpectedNodes)
		shared[job.Required] = true
		shared[job.Excluded] = true
	}
	for list := range shared {
		lists = append(lists, list)
	}
	for i := range r.Partitions {
		lists = append(lists, r.Partitions[i].Nodes)
	}
	for i := range r.Reservations {
		lists = append(lists, r.Reservations[i].Nodes)
	}
	return lists
}
