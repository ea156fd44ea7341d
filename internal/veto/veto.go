// Package veto lets the code that starts a lookup refuse any of its requests,
// so that a site that opted out of a catalog is not reached through another
// site's redirect or link either.
package veto

import (
	"context"
	"net/http"
	"net/url"
)

type key struct{}

// With returns a context under which no request is sent to a URL for which
// refuse returns an error.
func With(ctx context.Context, refuse func(*url.URL) error) context.Context {
	return context.WithValue(ctx, key{}, refuse)
}

// Check returns the reason why req must not be sent, or nil.
func Check(req *http.Request) error {
	if refuse, ok := req.Context().Value(key{}).(func(*url.URL) error); ok {
		return refuse(req.URL)
	}
	return nil
}
