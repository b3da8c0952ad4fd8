package slurm

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
)

// enforcesLimits goes by the settings. slurmrestd tells none, so there it takes a job that waits at a limit.
func (r *Reader) enforcesLimits(a about, jobs []record.Job) bool {
	if a.settings != nil {
		return strings.Contains(a.settings["AccountingStorageEnforce"], "limits")
	}
	if slices.ContainsFunc(jobs, func(j record.Job) bool { return translate.AtLimit(&j) }) {
		r.enforces.Store(true)
	}
	return r.enforces.Load()
}

func (t *tools) rules(ctx context.Context, cluster string) (record.Rules, error) {
	associations, err := t.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "associations", "cluster="+cluster, "format="+record.AssociationColumns)
	if err != nil {
		return record.Rules{}, err
	}
	qos, err := t.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "qos", "format="+record.QOSColumns)
	if err != nil {
		return record.Rules{}, err
	}
	rules, err := record.DecodeRules(string(associations), string(qos))
	if err != nil {
		return record.Rules{}, fmt.Errorf("sacctmgr: %w", err)
	}
	return rules, nil
}

func (c *session) rules(ctx context.Context, cluster string) (record.Rules, error) {
	associations, errAssociations := c.get(ctx, "slurmdb", "associations", url.Values{"cluster": {cluster}}, record.Associations)
	qos, errQOS := c.get(ctx, "slurmdb", "qos", nil, record.QOSes)
	if err := errors.Join(errAssociations, errQOS); err != nil {
		return record.Rules{}, err
	}
	return record.Rules{Associations: associations.Associations, QOS: qos.QOS}, nil
}
