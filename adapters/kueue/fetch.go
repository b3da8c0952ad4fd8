package kueue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dayahead/adapters/kueue/internal/dra"
	"dayahead/adapters/kueue/internal/fleet"
	"dayahead/adapters/kueue/internal/kube"
	"dayahead/adapters/kueue/internal/lever"
	"dayahead/adapters/kueue/internal/object"
)

// errNoKueue is the error for a server that lacks Kueue's resources. Its text is printed after the server's address.
var errNoKueue = errors.New("has no Kueue, or none with the API v1beta1 or v1beta2; install Kueue, or name another cluster under kueue.context")

// kueueVersion returns the version of Kueue's API, such as v1beta2. It is called before any list, so that a cluster
// out of reach gives one error and not one for each resource.
func kueueVersion(ctx context.Context, c *kube.Client) (string, error) {
	version, err := c.Version(ctx, kube.Workloads)
	if s, _ := c.Session(); s != nil && errors.Is(err, kube.ErrNotServed) {
		return "", fmt.Errorf("%s %w", s.Server, errNoKueue)
	}
	return version, err
}

// listInto returns a function that runs a query and stores the decoded objects in *list. If optional is set, a
// resource that the server lacks, as an older Kueue may, gives an empty list.
func listInto[T any](ctx context.Context, c *kube.Client, q kube.Query, list *[]*T, optional bool) func() error {
	return func() (err error) {
		*list, _, err = kube.List(ctx, c, q, object.Decode[T])
		if optional && errors.Is(err, kube.ErrNotServed) {
			return nil
		}
		return err
	}
}

// fetchObjects lists the resources that are needed from every API server, MultiKueue's workers included. It fails if
// any list fails.
func fetchObjects(ctx context.Context, c *kube.Client, o *fleet.Objects) (err error) {
	if o.Version, err = kueueVersion(ctx, c); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallelLists)
	const required, optional = false, true
	all := func(r kube.Resource) kube.Query { return kube.Query{Resource: r} }
	for _, list := range []func() error{
		listInto(ctx, c, all(kube.Workloads), &o.Workloads, required),
		listInto(ctx, c, kube.Query{Resource: kube.Pods, Fields: object.LivePodsSelector}, &o.Pods, required),
		listInto(ctx, c, all(kube.Nodes), &o.Nodes, required),
		listInto(ctx, c, all(kube.Namespaces), &o.Namespaces, required),
		listInto(ctx, c, all(kube.ClusterQueues), &o.Queues, required),
		listInto(ctx, c, all(kube.LocalQueues), &o.LocalQueues, required),
		listInto(ctx, c, all(kube.Flavors), &o.Flavors, required),
		listInto(ctx, c, all(kube.Cohorts), &o.Cohorts, optional),
		listInto(ctx, c, all(kube.Topologies), &o.Topologies, optional),
		listInto(ctx, c, all(kube.AdmissionChecks), &o.Checks, optional),
		listInto(ctx, c, all(kube.MultiKueueConfigs), &o.MultiKueueConfigs, optional),
		func() error { return fetchDevices(ctx, c, &o.DRA) },
	} {
		group.Go(kube.RecoverPanic(list))
	}
	return group.Wait()
}

// fetchDevices lists the objects of DRA, or notes that Dayahead's role forbids one of the lists. A cluster without a
// DeviceClass needs no more than the first.
func fetchDevices(ctx context.Context, c *kube.Client, o *dra.Objects) error {
	const optional = true
	for _, list := range []func() error{
		listInto(ctx, c, kube.Query{Resource: kube.DeviceClasses}, &o.Classes, optional),
		listInto(ctx, c, kube.Query{Resource: kube.ResourceSlices}, &o.Slices, optional),
		listInto(ctx, c, kube.Query{Resource: kube.Claims}, &o.Claims, optional),
		listInto(ctx, c, kube.Query{Resource: kube.ClaimTemplates}, &o.Templates, optional),
	} {
		err := list()
		if apierrors.IsForbidden(err) {
			*o = dra.Objects{Hidden: true}
			return nil
		}
		if err != nil || len(o.Classes) == 0 {
			return err
		}
	}
	return nil
}

// fetchClasses lists the WorkloadPriorityClasses, or notes that Dayahead's role forbids the list.
func fetchClasses(ctx context.Context, c *kube.Client, o *fleet.Objects) error {
	// true makes the list optional.
	err := listInto(ctx, c, kube.Query{Resource: kube.PriorityClasses}, &o.Classes, true)()
	if apierrors.IsForbidden(err) {
		o.ClassesHidden = true
		return nil
	}
	return err
}

// fetchOwners lists the Jobs, JobSets and other owners of the Workloads, since tags may be set on an owner. A kind
// that Dayahead's role may not list is noted and skipped.
func fetchOwners(ctx context.Context, c *kube.Client, o *fleet.Objects) error {
	var seen []kube.Resource
	for _, w := range o.Workloads {
		if w.Owner().Kind == "" || !w.IsJob() {
			continue
		}
		r := lever.OwnerResource(w.Owner())
		if slices.Contains(seen, r) {
			continue
		}
		seen = append(seen, r)
		var owners []*object.Owner
		// Pods are listed already. The list of any other kind is optional.
		if r == kube.Pods {
			for _, p := range o.Pods {
				owners = append(owners, &object.Owner{Meta: p.Meta})
			}
		} else if err := listInto(ctx, c, kube.Query{Resource: r}, &owners, true)(); apierrors.IsForbidden(err) {
			o.HiddenOwnerKinds = append(o.HiddenOwnerKinds, w.Owner().Kind)
		} else if err != nil {
			return err
		}
		o.Owners = append(o.Owners, owners...)
	}
	return nil
}
