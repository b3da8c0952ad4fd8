package slurm

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"dayahead/adapters/slurm/internal/policy"
	"dayahead/adapters/slurm/internal/record"
	"dayahead/adapters/slurm/internal/translate"
)

// enforcesLimits goes by the settings. slurmrestd tells none, so there it takes a job that waits at a limit.
func (r *Reader) enforcesLimits(read *policy.Policy, jobs []record.Job) bool {
	if read.Settings != nil {
		return read.EnforcesLimits()
	}
	if slices.ContainsFunc(jobs, func(j record.Job) bool { return translate.AtLimit(&j) }) {
		r.enforces.Store(true)
	}
	return r.enforces.Load()
}

func readRules(ctx context.Context, src source, read *policy.Policy, cluster string) (record.Limits, error) {
	associations, err := read.Associations, read.ErrAssociations
	if read.Settings == nil {
		associations, err = src.associations(ctx, cluster)
	}
	if err := cmp.Or(err, read.ErrQOS); err != nil {
		return record.Limits{}, err
	}
	return record.Limits{Associations: associations, QOS: read.QOS}, nil
}

func (t *tools) associations(ctx context.Context, cluster string) ([]record.Association, error) {
	if !t.keepsAccounts() {
		return nil, errNoAccounting
	}
	output, err := t.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "associations", "cluster="+cluster, "format="+record.AssociationColumns)
	if err != nil {
		return nil, err
	}
	associations, err := record.DecodeAssociations(string(output))
	if err != nil {
		return nil, fmt.Errorf("sacctmgr: %w", err)
	}
	return associations, nil
}

func (t *tools) qos(ctx context.Context) ([]record.QOS, error) {
	if !t.keepsAccounts() {
		return nil, errNoAccounting
	}
	output, err := t.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "qos", "format="+record.QOSColumns)
	if err != nil {
		return nil, err
	}
	qos, err := record.DecodeQOS(string(output))
	if err != nil {
		return nil, fmt.Errorf("sacctmgr: %w", err)
	}
	return qos, nil
}

func (c *session) associations(ctx context.Context, cluster string) ([]record.Association, error) {
	reply, err := c.get(ctx, "slurmdb", "associations", url.Values{"cluster": {cluster}}, record.Associations)
	return reply.Associations, err
}

func (c *session) qos(ctx context.Context) ([]record.QOS, error) {
	reply, err := c.get(ctx, "slurmdb", "qos", nil, record.QOSes)
	return reply.QOS, err
}
