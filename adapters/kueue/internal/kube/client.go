// Package kube calls one Kubernetes API server through client-go's dynamic client.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// Manager is the field manager of Dayahead's writes.
const Manager = "dayahead"

// Object is any object, as the server sent it.
type Object = unstructured.Unstructured

// Access says how to reach a cluster. The zero value looks where kubectl does, and then inside the pod.
type Access struct {
	Kubeconfig, Context string
}

// ErrNoConfig says that there is neither a kubeconfig nor a pod's service account.
var ErrNoConfig = errors.New("no Kubernetes cluster is configured; set KUBECONFIG, or name a file under kueue.kubeconfig")

// Client is safe for concurrent use. It reads its kubeconfig at the first call, and again after a
// credential is refused, so that one can be renewed without a restart.
type Client struct {
	access  Access
	timeout time.Duration
	session atomic.Pointer[Session]
	// versions has, by resource, the version that the server was found to serve.
	versions sync.Map
	// ahead is how far the server's clock was ahead of this machine's at its last answer.
	ahead atomic.Int64
}

// Session is what a kubeconfig leads to. Context is empty inside a pod.
type Session struct {
	Server, Context, Namespace string
	// Contexts are all that the kubeconfig has.
	Contexts map[string]bool
	api      dynamic.Interface
}

// silence keeps client-go from logging what it also returns as errors.
var silence = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// New does not contact the cluster. The timeout is for each request.
func New(access Access, timeout time.Duration) *Client {
	silence()
	return &Client{access: access, timeout: cmp.Or(timeout, time.Minute)}
}

// Session reads the kubeconfig, and does not contact the cluster.
func (c *Client) Session() (*Session, error) {
	if s := c.session.Load(); s != nil {
		return s, nil
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = c.access.Kubeconfig, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.access.Context})
	raw, err := loader.RawConfig()
	if err == nil && len(raw.Contexts) > 0 && cmp.Or(c.access.Context, raw.CurrentContext) == "" {
		return nil, errors.New(`the kubeconfig has no current context; choose one with "kubectl config use-context", or under kueue.context`)
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) || err != nil && len(raw.Contexts) == 0 && clientcmd.IsContextNotFound(err) {
		return nil, ErrNoConfig
	}
	s := &Session{Context: cmp.Or(c.access.Context, raw.CurrentContext), Contexts: map[string]bool{}}
	if err == nil {
		config.QPS, config.Burst, config.UserAgent, config.WarningHandler = 200, 400, Manager, rest.NoWarnings{}
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return limited{next} })
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return discreet{next} })
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockReader{next, c} })
		s.api, err = dynamic.NewForConfig(config)
	}
	if err == nil {
		s.Namespace, _, err = loader.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig cannot be used: %s; check KUBECONFIG, kueue.kubeconfig and kueue.context", withoutPasswords(err.Error()))
	}
	for name := range raw.Contexts {
		s.Contexts[name] = true
	}
	s.Server = withoutPasswords(config.Host)
	c.session.Store(s)
	return s, nil
}

// call makes one request of a resource.
func (c *Client) call(ctx context.Context, r Resource, namespace string, request func(context.Context, dynamic.ResourceInterface) error) error {
	version, err := c.Version(ctx, r)
	if err != nil {
		return err
	}
	return c.callVersion(ctx, r, version, namespace, request)
}

func (c *Client) callVersion(ctx context.Context, r Resource, version, namespace string, request func(context.Context, dynamic.ResourceInterface) error) error {
	s, err := c.Session()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if err = request(ctx, s.api.Resource(r.at(version)).Namespace(namespace)); apierrors.IsUnauthorized(err) {
		c.session.Store(nil)
	}
	return explain(err, s.Server)
}

func (c *Client) one(ctx context.Context, r Resource, namespace string, request func(context.Context, dynamic.ResourceInterface) (*Object, error)) (o *Object, err error) {
	err = c.call(ctx, r, namespace, func(ctx context.Context, api dynamic.ResourceInterface) (err error) {
		o, err = request(ctx, api)
		return err
	})
	return o, err
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, r Resource, namespace, name string) (*Object, error) {
	return c.one(ctx, r, namespace, func(ctx context.Context, api dynamic.ResourceInterface) (*Object, error) {
		return api.Get(ctx, name, meta.GetOptions{})
	})
}

// Create fills in the object's apiVersion.
func (c *Client) Create(ctx context.Context, r Resource, namespace string, body map[string]any) (*Object, error) {
	version, err := c.Version(ctx, r)
	if err != nil {
		return nil, err
	}
	body["apiVersion"] = r.at(version).GroupVersion().String()
	return c.one(ctx, r, namespace, func(ctx context.Context, api dynamic.ResourceInterface) (*Object, error) {
		return api.Create(ctx, &Object{Object: body}, meta.CreateOptions{FieldManager: Manager})
	})
}

// Merge sends a JSON merge patch.
func (c *Client) Merge(ctx context.Context, r Resource, namespace, name string, patch any) (*Object, error) {
	return c.patch(ctx, r, namespace, name, types.MergePatchType, patch, meta.PatchOptions{FieldManager: Manager})
}

// ApplyStatus applies a status on the server, by force. What the manager owned and leaves out is deleted.
func (c *Client) ApplyStatus(ctx context.Context, r Resource, namespace, name, manager string, body any) (*Object, error) {
	return c.patch(ctx, r, namespace, name, types.ApplyPatchType, body, meta.PatchOptions{FieldManager: manager, Force: new(true)}, "status")
}

func (c *Client) patch(ctx context.Context, r Resource, namespace, name string, kind types.PatchType, body any, o meta.PatchOptions, part ...string) (*Object, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return c.one(ctx, r, namespace, func(ctx context.Context, api dynamic.ResourceInterface) (*Object, error) {
		return api.Patch(ctx, name, kind, data, o, part...)
	})
}

// Delete takes an object that is already gone for success.
func (c *Client) Delete(ctx context.Context, r Resource, namespace, name string, only meta.Preconditions) error {
	err := c.call(ctx, r, namespace, func(ctx context.Context, api dynamic.ResourceInterface) error {
		return api.Delete(ctx, name, meta.DeleteOptions{Preconditions: &only})
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// May asks the server whether the user has a right. That stores nothing.
func (c *Client) May(ctx context.Context, verb string, r Resource, part, namespace, name string) (bool, error) {
	review, err := c.Create(ctx, reviews, "", map[string]any{"kind": "SelfSubjectAccessReview", "spec": map[string]any{"resourceAttributes": map[string]any{
		"verb": verb, "group": r.Group, "resource": r.Name, "subresource": part, "namespace": namespace, "name": name,
	}}})
	if err != nil {
		return false, err
	}
	allowed, _, err := unstructured.NestedBool(review.Object, "status", "allowed")
	return allowed, err
}
