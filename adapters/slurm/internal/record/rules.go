package record

import (
	"fmt"
	"math"
	"strings"

	"dayahead/adapters/internal/slurmjson"
	"dayahead/internal/excerpt"
)

// Rules are the limits that accounting keeps on running jobs.
type Rules struct {
	Associations []Association
	QOS          []QOS
}

// Cap is the most GPUs and jobs that may run at once. Either may be unset.
type Cap struct{ GPUs, Jobs Number }

// Association is an account, or a user in an account, perhaps for one partition.
type Association struct {
	Account, User, Partition, Parent string
	// Group is for it and all below it together, and MaxJobs for each user.
	Group   Cap
	MaxJobs Number
	// Shares is not set for Fairshare=parent.
	Shares Number
	// LimitsAccrual says that only so many waiting jobs accrue age. Only sacctmgr's text fills it.
	LimitsAccrual bool
}

// QOS has caps for all its jobs together, for each user's and for each account's.
type QOS struct {
	Name                 string
	Group, User, Account Cap

	Priority int64
	// Preempt lists the QOS whose jobs it may preempt. The other three say how its own are preempted, in seconds.
	Preempt, PreemptMode []string
	ExemptTime           Number
	GraceTime            int
	// MaxWall is in minutes. Demanding says that a job needs a reservation or some least resources.
	// LimitsAccrual says that only so many waiting jobs accrue age. Only sacctmgr's text fills these three.
	MaxWall                  Number
	Demanding, LimitsAccrual bool
}

// The columns with which "sacctmgr --noheader --parsable2" must be run for [DecodeAssociations] and [DecodeQOS].
const (
	AssociationColumns = "Account,User,Partition,ParentName,GrpTRES,GrpJobs,MaxJobs,Share,GrpJobsAccrue,MaxJobsAccrue"
	QOSColumns         = "Name,GrpTRES,GrpJobs,MaxTRESPU,MaxJobsPU,MaxTRESPA,MaxJobsPA,Priority,Preempt,PreemptMode,PreemptExemptTime,GraceTime," +
		"MaxWall,MinTRES,Flags,GrpJobsAccrue,MaxJobsAccruePA,MaxJobsAccruePU"
)

// DecodeAssociations reads sacctmgr's list of associations.
func DecodeAssociations(output string) ([]Association, error) {
	return decodeLines(output, AssociationColumns, func(row []string) Association {
		return Association{row[0], row[1], row[2], row[3], capOf(row[4], row[5]), textNumber(row[6]), textNumber(row[7]), row[8]+row[9] != ""}
	})
}

// DecodeQOS reads sacctmgr's list of QOS.
func DecodeQOS(output string) ([]QOS, error) {
	return decodeLines(output, QOSColumns, func(row []string) QOS {
		return QOS{
			Name: row[0], Group: capOf(row[1], row[2]), User: capOf(row[3], row[4]), Account: capOf(row[5], row[6]),
			Priority: textNumber(row[7]).Value, Preempt: split(row[8]), PreemptMode: split(strings.ToUpper(row[9])),
			ExemptTime: Seconds(row[10]), GraceTime: Seconds(row[11]).Int(),
			MaxWall: textMinutes(row[12]), Demanding: row[13] != "" || strings.Contains(row[14], "RequiresReservation"),
			LimitsAccrual: row[15]+row[16]+row[17] != "",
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

func capOf(tres, jobs string) Cap { return Cap{gpusIn(tres), textNumber(jobs)} }

// gpusIn returns a TRES list's count of GPUs of any type.
func gpusIn(tres string) Number { return countIn(tres, "gres/gpu") }

func countIn(tres, key string) Number {
	for entry := range strings.SplitSeq(tres, ",") {
		if count, ok := strings.CutPrefix(entry, key+"="); ok {
			return textNumber(count)
		}
	}
	return Number{}
}

type jsonAssociation struct {
	Account, User, Partition string
	Parent                   string `json:"parent_account"`
	Shares                   Number `json:"shares_raw"`
	Max                      struct {
		Jobs struct {
			Per    struct{ Count Number }
			Active Number
		}
		TRES struct{ Total slurmjson.TRES }
	}
}

func (a *jsonAssociation) record() (Association, error) {
	group := Cap{gpusIn(a.Max.TRES.Total.String()), a.Max.Jobs.Per.Count}
	if a.Shares.Value == math.MaxInt32 { // Slurm's number for "parent"
		a.Shares = Number{}
	}
	return Association{a.Account, a.User, a.Partition, a.Parent, group, a.Max.Jobs.Active, a.Shares, false}, nil
}

type jsonQOS struct {
	Name     string
	Priority Number
	Preempt  struct {
		List, Mode words
		ExemptTime Number `json:"exempt_time"`
	}
	Limits struct {
		GraceTime Number `json:"grace_time"`
		Max       struct {
			Active struct{ Count Number } `json:"active_jobs"`
			Jobs   struct {
				Active struct {
					Per struct{ Account, User Number }
				} `json:"active_jobs"`
			}
			TRES struct {
				Total slurmjson.TRES
				Per   struct{ Account, User slurmjson.TRES }
			}
		}
	}
}

func (q *jsonQOS) record() (QOS, error) {
	most := q.Limits.Max
	return QOS{
		Name:     q.Name,
		Group:    Cap{gpusIn(most.TRES.Total.String()), most.Active.Count},
		User:     Cap{gpusIn(most.TRES.Per.User.String()), most.Jobs.Active.Per.User},
		Account:  Cap{gpusIn(most.TRES.Per.Account.String()), most.Jobs.Active.Per.Account},
		Priority: q.Priority.Value, Preempt: q.Preempt.List, PreemptMode: q.Preempt.Mode.Upper(),
		ExemptTime: q.Preempt.ExemptTime, GraceTime: q.Limits.GraceTime.Int(),
	}, nil
}
