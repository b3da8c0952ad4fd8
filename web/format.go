package web

import (
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// formats are the functions that the templates call.
var formats = template.FuncMap{
	"number": number, "whole": whole, "count": count, "clock": clock, "span": span, "some": some,
	"percent": func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
	"date":    func(t time.Time) string { return t.Local().Format("Mon 2 Jan 2006, 15:04 MST") },
}

func number(n int) string { return humanize.Comma(int64(n)) }

func whole(amount float64) string { return humanize.Commaf(math.Round(amount)) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// clock writes a local time, with its day unless that is now's.
func clock(now, t time.Time) string {
	now, t = now.Local(), t.Local()
	switch {
	case t.Format(time.DateOnly) == now.Format(time.DateOnly):
		return t.Format("15:04")
	case t.After(now) && t.Sub(now) < 6*24*time.Hour:
		return t.Format("Mon 15:04")
	case t.Year() == now.Year():
		return t.Format("2 Jan 15:04")
	}
	return t.Format("2 Jan 2006")
}

// span writes the size of a duration in at most two units.
func span(d time.Duration) string {
	minutes := int(d.Abs().Round(time.Minute).Minutes())
	switch hours := minutes / 60; {
	case minutes == 0:
		return "under a minute"
	case hours == 0:
		return fmt.Sprintf("%d min", minutes)
	case hours >= 72:
		return fmt.Sprintf("%d days", hours/24)
	case minutes%60 == 0:
		return fmt.Sprintf("%d h", hours)
	default:
		return fmt.Sprintf("%d h %d min", hours, minutes%60)
	}
}

// some lists the first n names, and counts the rest.
func some(n int, names []string) string {
	if len(names) <= n {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:n], ", "), number(len(names)-n))
}
