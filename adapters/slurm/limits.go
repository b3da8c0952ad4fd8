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

// enforcesLimits reports whether Slurm holds jobs to the limits of associations and QOS. The settings tell that.
// slurmrestd tells no settings, so there it is true once a job has been seen to wait at a limit.
func (r *Reader) enforcesLimits(rules *policy.Policy, jobs []record.Job) bool {
	if rules.Settings != nil {
		return rules.EnforcesLimits()
	}
	if slices.ContainsFunc(jobs, func(j record.Job) bool { return translate.AtLimit(&j) }) {
		r.seenAtLimit.Store(true)
	}
	return r.seenAtLimit.Load()
}

// readLimits returns the associations and QOS. It reuses those that were read for the policy, which has the
// associations only if the settings are known.
func readLimits(ctx context.Context, src source, rules *policy.Policy, cluster string) (record.Limits, error) {
	associations := rules.Associations
	err := rules.ErrAssociations
	if rules.Settings == nil {
		associations, err = src.associations(ctx, cluster)
	}
	if err := cmp.Or(err, rules.ErrQOS); err != nil {
		return record.Limits{}, err
	}
	return record.Limits{Associations: associations, QOS: rules.QOS}, nil
}

// The methods below implement source, for the tools and for slurmrestd.

func (t *tools) associations(ctx context.Context, cluster string) ([]record.Association, error) {
	if !t.hasAccounting() {
		return nil, errNoAccounting
	}
	output, err := t.run(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "associations",
		"cluster="+cluster, "format="+record.AssociationColumns)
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
	if !t.hasAccounting() {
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

func (c *restSession) associations(ctx context.Context, cluster string) ([]record.Association, error) {
	reply, err := c.get(ctx, "slurmdb", "associations", url.Values{"cluster": {cluster}}, record.Associations)
	return reply.Associations, err
}

func (c *restSession) qos(ctx context.Context) ([]record.QOS, error) {
	reply, err := c.get(ctx, "slurmdb", "qos", nil, record.QOSes)
	return reply.QOS, err
}
