package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

const pageSize = 500

// Query picks objects of a resource. Fields is a field selector.
type Query struct {
	Resource
	Namespace, Fields string
}

// List reads all pages, keeping only what decode makes of each object. It also returns the version to watch from.
func List[T any](ctx context.Context, c *Client, q Query, decode func(*Object) (T, error)) (items []T, version string, err error) {
	// The server forgets where a list was after some minutes, and only a list from one moment will do.
	for range 3 {
		if items, version, err = pages(ctx, c, q, decode); !apierrors.IsResourceExpired(err) {
			break
		}
	}
	if apierrors.IsNotFound(err) {
		c.versions.Delete(q.Resource) // Kueue may have been upgraded.
		if q.Version != "" {
			err = ErrNotServed
		}
	}
	if err != nil {
		return nil, "", fmt.Errorf("list %s: %w", q.Name, err)
	}
	return items, version, nil
}

func pages[T any](ctx context.Context, c *Client, q Query, decode func(*Object) (T, error)) (items []T, version string, err error) {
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
			options.Continue, version = page.GetContinue(), page.GetResourceVersion()
			return nil
		})
	}
	return items, version, err
}

// Watch hands over each change after a version, until the context ends or changes may have been missed.
// The caller then lists again.
func (c *Client) Watch(ctx context.Context, r Resource, from string, handle func(o *Object, deleted bool) error) error {
	for {
		began := time.Now()
		if err := c.watchOnce(ctx, r, &from, handle); err != nil || ctx.Err() != nil {
			return fmt.Errorf("watch %s: %w", r.Name, errors.Join(err, ctx.Err()))
		}
		if time.Since(began) < time.Second {
			return fmt.Errorf("watch %s: the connection was closed", r.Name)
		}
	}
}

// watchOnce has the server end the watch after a while, so that a connection which has died is noticed.
func (c *Client) watchOnce(ctx context.Context, r Resource, from *string, handle func(*Object, bool) error) error {
	const lasts = 5 * time.Minute
	version, err := c.Version(ctx, r)
	if err != nil {
		return err
	}
	s, err := c.Session()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lasts+c.timeout)
	defer cancel()
	changes, err := s.api.Resource(r.at(version)).Watch(ctx, meta.ListOptions{
		ResourceVersion: *from, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(lasts.Seconds())),
	})
	if err != nil {
		return explain(err, s.Server)
	}
	defer changes.Stop()
	for event := range changes.ResultChan() {
		o, ok := event.Object.(*Object)
		if event.Type == watch.Error || !ok {
			return apierrors.FromObject(event.Object)
		}
		if event.Type != watch.Bookmark {
			if err := handle(o, event.Type == watch.Deleted); err != nil {
				return err
			}
		}
		*from = o.GetResourceVersion()
	}
	return nil
}
