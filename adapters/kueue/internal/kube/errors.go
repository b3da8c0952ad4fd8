package kube

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// withRemedy adds to a request's error what the admin can do about it. Other errors, and nil, pass unchanged.
func withRemedy(err error, server string) error {
	transport, unanswered := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	large, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s refuses the credentials (%w): the token or certificate has expired or is not known there; renew it in the kubeconfig", server, err)
	// RBAC words its refusals as "User ... cannot ...". Other refusals, such as a webhook's, are not about roles.
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return fmt.Errorf("%w; bind the roles in deploy/kubernetes to that user: shadow to read, steering to write", err)
	case tooLarge:
		return fmt.Errorf("the answer of %s is larger than the limit of %d MiB; check that it is an API server", server, large.Limit>>20)
	case untrusted:
		return fmt.Errorf("%s is not trusted: %w; check certificate-authority in the kubeconfig", server, err)
	case unanswered && strings.Contains(err.Error(), "getting credentials"):
		return fmt.Errorf("no credentials for %s: %w; check that kubectl works for this user", server, transport.Err)
	case unanswered:
		return fmt.Errorf("no answer from %s: %w; check that the server is up, and its address in the kubeconfig", server, transport.Err)
	case strings.Contains(err.Error(), "failed calling webhook"), strings.Contains(err.Error(), "conversion webhook"):
		return fmt.Errorf("%w; check that Kueue's controller is running", err)
	}
	return err
}

// IsTransient reports whether a failed request is worth trying again: the server was busy, restarting or out of
// reach. A network time-out is not, since another try would take as long.
func IsTransient(err error) bool {
	if network, failed := errors.AsType[*net.OpError](err); failed {
		return !network.Timeout()
	}
	connectionLost := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
	return connectionLost || apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) ||
		apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err) || apierrors.IsConflict(err)
}
