package record

import (
	"math"

	"dayahead/adapters/internal/slurmjson"
)

// jsonAssociation is an entry of slurmrestd's /associations.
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
	// slurmrestd calls GrpTRES max.tres.total, GrpJobs max.jobs.per.count, and MaxJobs max.jobs.active.
	group := capOf(a.Max.TRES.Total.String(), a.Max.Jobs.Per.Count)
	if a.Shares.Value == math.MaxInt32 { // Slurm's number for Fairshare=parent, which has no weight of its own.
		a.Shares = Number{}
	}
	return Association{
		Account:   a.Account,
		User:      a.User,
		Partition: a.Partition,
		Parent:    a.Parent,
		Group:     group,
		MaxJobs:   a.Max.Jobs.Active,
		Shares:    a.Shares,
	}, nil
}

// jsonQOS is an entry of slurmrestd's /qos.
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
	maxima := q.Limits.Max
	return QOS{
		Name: q.Name,
		// Group is for all the QOS's jobs, User and Account for those of each.
		Group:       capOf(maxima.TRES.Total.String(), maxima.Active.Count),
		User:        capOf(maxima.TRES.Per.User.String(), maxima.Jobs.Active.Per.User),
		Account:     capOf(maxima.TRES.Per.Account.String(), maxima.Jobs.Active.Per.Account),
		Priority:    q.Priority.Value,
		Preempt:     q.Preempt.List,
		PreemptMode: q.Preempt.Mode.Upper(),
		ExemptTime:  q.Preempt.ExemptTime,
		GraceTime:   q.Limits.GraceTime.Int(),
	}, nil
}
