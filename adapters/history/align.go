package history

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// sacct does not escape its delimiter. So "sbatch -C a100|h100" gives a row more cells than the table has columns.

// freeTextColumns are the columns that may hold a line break or the delimiter.
var freeTextColumns = []string{
	"jobname", "comment", "submitline", "constraints", "admincomment", "systemcomment", "extra",
	"workdir", "stdout", "stderr", "stdin", "container", "wckey", "licenses",
}

var (
	submitCommand = regexp.MustCompile(`^\S*\b(sbatch|srun|salloc)(\s|$)`)
	stateCell     = regexp.MustCompile(`^[A-Z_]+\+?( by \d+)?$`)
)

// aligned returns a row with surplus cells as one that has a cell for each column, or false if it cannot. It joins the
// surplus cells into the columns of free text. Under the columns JobID, Constraints and State, the cells 7, a100, h100
// and FAILED become 7, "a100|h100" and FAILED.
//
// Of all the ways to join, it finds by dynamic programming the one that gets the most points from [beginPoints] and
// [joinPoints]. Of equal ways, it takes that which joins in an earlier column.
func (r row) aligned() (row, bool) {
	surplus := len(r.cells) - len(r.names)
	if surplus > maxSurplusCells {
		return r, false
	}
	// best[c][s] is the most points for the cells up to number c+s, if that cell lies in column c. So s counts the
	// cells that were joined to the cell before them. joined[c][s] says whether cell c+s is one of those.
	const impossible = math.MinInt / 2
	best := make([][]int, len(r.names))
	joined := make([][]bool, len(r.names))
	for c, name := range r.names {
		best[c] = make([]int, surplus+1)
		joined[c] = make([]bool, surplus+1)
		isFreeText := slices.Contains(freeTextColumns, name)
		for s := range best[c] {
			best[c][s] = beginPoints(name, strings.TrimSpace(r.cells[c+s]))
			if c > 0 {
				best[c][s] += best[c-1][s]
			} else if s > 0 {
				best[c][s] = impossible
			}
			if s == 0 || !isFreeText {
				continue
			}
			if points := best[c][s-1] + joinPoints(name, r.cells[c+s-1], r.cells[c+s]); points > best[c][s] {
				best[c][s] = points
				joined[c][s] = true
			}
		}
	}
	// Empty cells at the end of the row may be dropped instead of joined, for oddPoints. s becomes the number of
	// surplus cells that are joined.
	last := len(r.names) - 1
	s := surplus
	for fewer := surplus - 1; fewer >= 0 && r.cells[last+fewer+1] == ""; fewer-- {
		if best[last][fewer]+oddPoints >= best[last][s] {
			s = fewer
		}
	}
	if best[last][s] < impossible/2 {
		return r, false
	}
	// Follow the best way back from the last column, and join the cells of each column.
	cells := make([]string, len(r.names))
	for c := last; c >= 0; c-- {
		end := c + s + 1
		for joined[c][s] {
			s--
		}
		cells[c] = strings.Join(r.cells[c+s:end], r.delimiter)
	}
	r.cells = cells
	return r, true
}

// beginPoints says how much a cell looks like the beginning of a column's value.
func beginPoints(column, cell string) int {
	var fits bool
	switch column {
	case "jobid", "jobidraw", "submit", "start", "end", "eligible", "elapsed", "elapsedraw", "suspended",
		"timelimit", "timelimitraw", "nnodes", "allocnodes", "reqnodes":
		fits = isAbsent(cell) || beginsWithDigit(cell)
	case "alloctres", "reqtres":
		fits = cell == "" || strings.Contains(cell, "=") && !strings.Contains(cell, " ")
	case "state":
		fits = stateCell.MatchString(cell)
	case "submitline":
		fits = submitCommand.MatchString(cell)
	case "workdir":
		fits = strings.HasPrefix(cell, "/")
	case "": // sacct --parsable ends each row with a delimiter.
		fits = cell == ""
	case "comment":
		if isTagged(cell) {
			return tagPoints + likelyPoints
		}
	}
	if fits {
		return shapePoints
	}
	return 0
}

// joinPoints says how likely two cells are parts of one value in a column of free text.
func joinPoints(column, before, after string) int {
	points := 0
	if column == "comment" && isTagged(after) {
		points += tagPoints
	}
	// These two hold a bar most often, as in "a100|h100".
	if column == "constraints" || column == "submitline" {
		points += likelyPoints
	}
	// Values seldom begin or end with a space, or with the delimiter.
	if strings.HasSuffix(before, " ") || strings.HasPrefix(after, " ") {
		points += likelyPoints
	}
	if before == "" || after == "" {
		points += oddPoints
	}
	return points
}

func beginsWithDigit(cell string) bool { return cell != "" && '0' <= cell[0] && cell[0] <= '9' }
