package survey

import (
	"context"
	"errors"
	"net/url"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

// OptOutsIn returns a [Walk.OptedOut] that obeys the opt-outs in a catalog's store: of a page, its host or its domain.
func OptOutsIn(store catalog.Store) func(ctx context.Context, url string) (bool, error) {
	pages := catalog.New(store, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopePage, AllowPrivate: true}})
	return func(ctx context.Context, address string) (bool, error) {
		record, err := pages.Record(ctx, address)
		if u, _ := url.Parse(address); errors.Is(err, favicon.ErrInvalidSite) && u != nil { // too long to be stored
			record, err = pages.Record(ctx, u.Scheme+"://"+u.Host)
		}
		if errors.Is(err, catalog.ErrNoRecord) || errors.Is(err, favicon.ErrInvalidSite) {
			return false, nil
		}
		return record.State == catalog.OptedOut, err
	}
}
