package kube

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// Query selects objects of a resource. An empty Namespace means all namespaces. Fields is a field selector.
type Query struct {
	Resource
	Namespace, Fields string
}

// List reads all pages of a query, and keeps only what decode makes of each object. It also returns the list's
// resourceVersion, from which [Client.Watch] can go on.
func List[T any](
	ctx context.Context, c *Client, q Query, decode func(*Object) (T, error),
) (items []T, version string, err error) {
	// The server expires a continue token after some minutes. The list then starts over, since all its pages must
	// show one moment.
	for range listTries {
		items, version, err = listPages(ctx, c, q, decode)
		if !apierrors.IsResourceExpired(err) {
			break
		}
	}
	if apierrors.IsNotFound(err) {
		c.versions.Delete(q.Resource) // Kueue may have been upgraded.
		// A resource with a fixed version has no other version to try.
		if q.Version != "" {
			err = ErrNotServed
		}
	}
	if err != nil {
		return nil, "", fmt.Errorf("list %s: %w", q.Name, err)
	}
	return items, version, nil
}

func listPages[T any](
	ctx context.Context, c *Client, q Query, decode func(*Object) (T, error),
) (items []T, version string, err error) {
	options := meta.ListOptions{Limit: pageSize, FieldSelector: q.Fields}
	for more := true; more && err == nil; more = options.Continue != "" {
		err = c.call(ctx, q.Resource, q.Namespace, func(ctx context.Context, api dynamic.ResourceInterface) error {
			page, err := api.List(ctx, options)
			if err != nil {
				return err
			}
			for i := range page.Items {
				item, err := decode(&page.Items[i])
				if err != nil {
					return err
				}
				items = append(items, item)
			}
			if len(items) > maxObjects {
				return fmt.Errorf("there are more than %d; have finished ones deleted", maxObjects)
			}
			options.Continue = page.GetContinue()
			version = page.GetResourceVersion()
			return nil
		})
	}
	return items, version, err
}
