package service

import (
	"context"
	"errors"
	"net/url"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

// OptOuts returns a function that reports whether a page, its host or its domain has opted out.
func (db *DB) OptOuts() func(ctx context.Context, url string) (bool, error) {
	pages := catalog.New(db.Store, catalog.Config{Policy: favicon.Policy{Scope: favicon.ScopePage, AllowPrivate: true}})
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
