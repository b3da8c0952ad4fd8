package record

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"dayahead/internal/excerpt"
)

// Limits are the associations and QOS of accounting, which cap what may run at once.
type Limits struct {
	Associations []Association
	QOS          []QOS
}

// Cap is the most GPUs and jobs that may run at once. Either may be unset.
type Cap struct {
	GPUs, Jobs Number
	// TRES is the whole list that GPUs is from.
	TRES string
}

// OfType returns the cap on one type of GPU, such as gres/gpu:a100=4.
func (c Cap) OfType(gpuType string) Cap { return Cap{GPUs: countIn(c.TRES, "gres/gpu:"+gpuType)} }

// Association is Slurm's entry for an account, or for a user in an account, perhaps for one partition only. In an
// account's entry, User is empty and Parent names the account above.
type Association struct {
	Account, User, Partition, Parent string
	// Group caps the association and all below it together. MaxJobs caps each user's jobs.
	Group   Cap
	MaxJobs Number
	// Shares is the weight in fair share. It is not set for Fairshare=parent.
	Shares Number
	// LimitsAccrual is true if only a limited number of waiting jobs gain priority by age. It is read only from
	// sacctmgr's text, and not from JSON.
	LimitsAccrual bool
}

// QOS is a quality of service. It has caps for all its jobs together (Group), for each user's and for each
// account's.
type QOS struct {
	Name                 string
	Group, User, Account Cap

	Priority int64
	// Preempt lists the QOS whose jobs this one's may preempt.
	Preempt []string
	// PreemptMode, ExemptTime and GraceTime say how this QOS's own jobs are preempted. ExemptTime is how long a job
	// is safe after its start, and GraceTime how long a victim may run on. Both are in seconds.
	PreemptMode []string
	ExemptTime  Number
	GraceTime   int

	// Only sacctmgr's text fills the remaining fields.

	// UsageFactor says how much a job counts in fair share. It is nil if that is not known.
	UsageFactor *float64
	// MaxWall is the longest time limit, in minutes.
	MaxWall Number
	// MinTRES lists the least that a job must ask for, such as "gres/gpu=1". It is empty if there is no minimum.
	MinTRES string
	// RequiresReservation is true if only a job in a reservation may have this QOS.
	RequiresReservation bool
	// OverridesPartition is the flag OverPartQOS: the settings of this QOS come before those of a partition's QOS.
	OverridesPartition bool
	// LimitsAccrual is true if only a limited number of waiting jobs gain priority by age.
	LimitsAccrual bool
}

// The columns with which "sacctmgr --noheader --parsable2" must be run for [DecodeAssociations] and [DecodeQOS].
const (
	AssociationColumns = "Account,User,Partition,ParentName,GrpTRES,GrpJobs,MaxJobs,Share,GrpJobsAccrue,MaxJobsAccrue"
	QOSColumns         = "Name,GrpTRES,GrpJobs,MaxTRESPU,MaxJobsPU,MaxTRESPA,MaxJobsPA," +
		"Priority,Preempt,PreemptMode,PreemptExemptTime,GraceTime," +
		"MaxWall,MinTRES,Flags,GrpJobsAccrue,MaxJobsAccruePA,MaxJobsAccruePU,UsageFactor"
)

// DecodeAssociations reads sacctmgr's list of associations. A row's cells are in the order of [AssociationColumns].
func DecodeAssociations(output string) ([]Association, error) {
	return decodeLines(output, AssociationColumns, func(row []string) Association {
		return Association{
			Account:       row[0],
			User:          row[1],
			Partition:     row[2],
			Parent:        row[3],
			Group:         capOf(row[4], parseNumber(row[5])),
			MaxJobs:       parseNumber(row[6]),
			Shares:        parseNumber(row[7]),
			LimitsAccrual: row[8]+row[9] != "", // either of the Accrue columns
		}
	})
}

// DecodeQOS reads sacctmgr's list of QOS. A row's cells are in the order of [QOSColumns].
func DecodeQOS(output string) ([]QOS, error) {
	return decodeLines(output, QOSColumns, func(row []string) QOS {
		var usageFactor *float64
		if factor, err := strconv.ParseFloat(row[18], 64); err == nil && factor >= 0 && factor <= math.MaxUint32 {
			usageFactor = &factor
		}
		return QOS{
			UsageFactor:         usageFactor,
			Name:                row[0],
			Group:               capOf(row[1], parseNumber(row[2])),
			User:                capOf(row[3], parseNumber(row[4])),
			Account:             capOf(row[5], parseNumber(row[6])),
			Priority:            parseNumber(row[7]).Value,
			Preempt:             split(row[8]),
			PreemptMode:         split(strings.ToUpper(row[9])),
			ExemptTime:          ParseSeconds(row[10]),
			GraceTime:           ParseSeconds(row[11]).Int(),
			MaxWall:             parseMinutes(row[12]),
			MinTRES:             row[13],
			RequiresReservation: strings.Contains(row[14], "RequiresReservation"), // row[14] has the flags.
			OverridesPartition:  strings.Contains(row[14], "OverPartQOS"),
			LimitsAccrual:       row[15]+row[16]+row[17] != "", // any of the Accrue columns
		}
	})
}

// decodeLines converts each line of --parsable2 output, in which no column holds free text.
func decodeLines[R any](output, columns string, convert func(row []string) R) (records []R, err error) {
	width := strings.Count(columns, ",") + 1
	for line := range strings.Lines(output) {
		row := strings.Split(strings.TrimSpace(line), "|")
		if len(row) != width {
			return nil, fmt.Errorf("%q does not have the %d columns asked for", excerpt.Of(line), width)
		}
		records = append(records, convert(row))
	}
	return records, nil
}

// capOf makes a cap of a TRES list and a number of jobs.
func capOf(tres string, jobs Number) Cap {
	return Cap{GPUs: countIn(tres, "gres/gpu"), Jobs: jobs, TRES: tres}
}

// countIn returns the count of one entry of a TRES list, such as "gres/gpu". It is unset if the list has no such
// entry.
func countIn(tres, key string) Number {
	for entry := range strings.SplitSeq(tres, ",") {
		if count, ok := strings.CutPrefix(entry, key+"="); ok {
			return parseNumber(count)
		}
	}
	return Number{}
}
