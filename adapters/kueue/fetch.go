package kueue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// errNoKueue has the way out for a server without Kueue's resources.
var errNoKueue = errors.New("has no Kueue, or none with the API v1beta1 or v1beta2; install Kueue, or name another cluster under kueue.context")

// version is also the first contact, so that a cluster out of reach gives one error.
func version(ctx context.Context, c *kube.Client) (string, error) {
	version, err := c.Version(ctx, kube.Workloads)
	if s, _ := c.Session(); s != nil && errors.Is(err, kube.ErrNotServed) {
		return "", fmt.Errorf("%s %w", s.Server, errNoKueue)
	}
	return version, err
}

// into returns the work of listing a resource. An older Kueue may lack one that is optional.
func into[T any](ctx context.Context, c *kube.Client, q kube.Query, list *[]*T, optional bool) func() error {
	return func() (err error) {
		if *list, _, err = kube.List(ctx, c, q, object.Decode[T]); optional && errors.Is(err, kube.ErrNotServed) {
			return nil
		}
		return err
	}
}

func fetch(ctx context.Context, c *kube.Client, o *fleet.Objects) (err error) {
	if o.Version, err = version(ctx, c); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	all := func(r kube.Resource) kube.Query { return kube.Query{Resource: r} }
	for _, list := range []func() error{
		into(ctx, c, all(kube.Workloads), &o.Workloads, false),
		into(ctx, c, kube.Query{Resource: kube.Pods, Fields: object.LivePods}, &o.Pods, false),
		into(ctx, c, all(kube.Nodes), &o.Nodes, false),
		into(ctx, c, all(kube.Namespaces), &o.Namespaces, false),
		into(ctx, c, all(kube.ClusterQueues), &o.Queues, false),
		into(ctx, c, all(kube.LocalQueues), &o.LocalQueues, false),
		into(ctx, c, all(kube.Flavors), &o.Flavors, false),
		into(ctx, c, all(kube.Cohorts), &o.Cohorts, true),
		into(ctx, c, all(kube.Topologies), &o.Topologies, true),
		into(ctx, c, all(kube.AdmissionChecks), &o.Checks, true),
		into(ctx, c, all(kube.MultiKueueConfigs), &o.Dispatch, true),
	} {
		group.Go(kube.Survive(list))
	}
	return group.Wait()
}

// fetchClasses reads the WorkloadPriorityClasses, where the role permits.
func fetchClasses(ctx context.Context, c *kube.Client, o *fleet.Objects) error {
	err := into(ctx, c, kube.Query{Resource: kube.PriorityClasses}, &o.Classes, true)()
	if apierrors.IsForbidden(err) {
		o.ClassesHidden = true
		return nil
	}
	return err
}

// fetchOwners reads the Workloads' owners for their tags, where the role permits.
func fetchOwners(ctx context.Context, c *kube.Client, o *fleet.Objects) error {
	var seen []kube.Resource
	for _, w := range o.Workloads {
		if w.Owner().Kind == "" || w.Role() != "" {
			continue
		}
		r := lever.OwnerResource(w.Owner())
		if slices.Contains(seen, r) {
			continue
		}
		seen = append(seen, r)
		var owners []*object.Owner
		if r == kube.Pods {
			for _, p := range o.Pods {
				owners = append(owners, &object.Owner{Meta: p.Meta})
			}
		} else if err := into(ctx, c, kube.Query{Resource: r}, &owners, true)(); apierrors.IsForbidden(err) {
			o.Hidden = append(o.Hidden, w.Owner().Kind)
		} else if err != nil {
			return err
		}
		o.Owners = append(o.Owners, owners...)
	}
	return nil
}
