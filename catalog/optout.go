package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/favicon/favicon"
)

// OptOut erases what is held of ref and keeps only its name, so that it is
// never visited or shown again, by any catalog on the store. It covers what
// lies below: a name's subdomains, ports and pages. Under ScopePage a home page
// stands for its host, a URL that ends in a slash for its folder, and any other
// for itself.
//
// A ref that names only a part of its site, such as a subdomain other than www
// under ScopeDomain, is refused: the error matches favicon.ErrInvalidSite.
func (c *Catalog) OptOut(ctx context.Context, ref string) error {
	site, err := c.wholeSite(ref)
	if err != nil {
		return err
	}
	key := optOutKey(site)
	defer c.pictures.forgetBelow(bareKeyIn(favicon.ScopeHost, key))
	err = c.update(ctx, key, func(rec *Record) action {
		// It waits in a queue until all below it is erased, so the refresher finishes what this call does not.
		*rec = Record{Site: rec.Site, Domain: rec.Domain, State: OptedOut, Queue: QueueAdded, NextCheck: clock().Add(leaseMargin)}
		return save
	})
	if err == nil && key != site {
		err = c.eraseCovered(ctx, site)
	}
	if err != nil {
		return err
	}
	return c.finishOptOut(ctx, key)
}

func (c *Catalog) finishOptOut(ctx context.Context, key string) error {
	if err := c.eraseBelow(ctx, key); err != nil {
		return err
	}
	return c.update(ctx, key, func(rec *Record) action {
		if rec.State != OptedOut {
			return leave
		}
		rec.Queue, rec.NextCheck = "", time.Time{}
		return save
	})
}

// Forget deletes the record of ref, which undoes Add, Pin and OptOut. Track
// may bring the site back. An opt-out of a name above ref stays in force.
// Like OptOut, it refuses a part of a site.
func (c *Catalog) Forget(ctx context.Context, ref string) error {
	site, err := c.wholeSite(ref)
	if err != nil {
		return err
	}
	defer c.tracker.forget()
	if key := optOutKey(site); key != site {
		err := c.update(ctx, key, func(rec *Record) action {
			if rec.State == OptedOut {
				return erase
			}
			return leave
		})
		if err != nil {
			return err
		}
	}
	return c.update(ctx, site, func(*Record) action { return erase })
}

// optOutKey returns the key under which an opt-out of site is kept.
func optOutKey(site string) string {
	if page, err := url.Parse(site); err == nil && page.Host != "" && page.RequestURI() == "/" {
		return page.Host
	}
	if keys, whole := folders(site); whole && strings.HasSuffix(site, "/") && !strings.Contains(site, "?") {
		return keys[len(keys)-1]
	}
	return site
}

// eraseBelow deletes the records that an opt-out of site covers. Other
// opt-outs stay, since they must outlast a Forget of this one.
func (c *Catalog) eraseBelow(ctx context.Context, site string) error {
	store, ok := c.store.(DomainStore)
	if !ok || strings.Contains(site, "/") && !strings.HasSuffix(site, "/") {
		return nil
	}
	for after := ""; ; {
		sites, err := store.InDomain(ctx, bareKeyIn(favicon.ScopeDomain, site), after, 1000)
		if err != nil || len(sites) == 0 {
			return err
		}
		for _, after = range sites {
			if slices.Contains(parents(after), site) {
				if err := c.update(ctx, after, eraseUnlessOptedOut); err != nil {
					return err
				}
			}
		}
	}
}

// eraseCovered erases a site that an opt-out is known to cover, even if ctx has ended.
func (c *Catalog) eraseCovered(ctx context.Context, site string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return c.update(ctx, site, eraseUnlessOptedOut)
}

func eraseUnlessOptedOut(rec *Record) action {
	if rec.State == OptedOut {
		return leave
	}
	return erase
}

// checkParents returns ErrOptedOut if a name above site has opted out.
func (c *Catalog) checkParents(ctx context.Context, site string) error {
	return c.checkKeys(ctx, parents(site)...)
}

func (c *Catalog) checkKeys(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		rec, err := c.store.Get(ctx, key)
		if err != nil && !errors.Is(err, ErrNoRecord) {
			return err
		}
		if rec.State == OptedOut {
			return fmt.Errorf("%w: %s", ErrOptedOut, key)
		}
	}
	return nil
}

// updateUnlessOptedOut is update for a write that brings an icon from outside
// the schedule. It looks at the names above site after the write too, since an
// opt-out in between may have missed the record.
func (c *Catalog) updateUnlessOptedOut(ctx context.Context, site string, edit func(*Record) action) error {
	if err := c.checkParents(ctx, site); err != nil {
		return err
	}
	var optedOut bool
	err := c.update(ctx, site, func(rec *Record) action {
		if optedOut = rec.State == OptedOut; optedOut {
			return leave
		}
		return edit(rec)
	})
	if optedOut {
		return fmt.Errorf("%w: %s", ErrOptedOut, site)
	}
	// Also after an error: the write may have taken effect all the same.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	above := c.checkParents(ctx, site)
	if errors.Is(above, ErrOptedOut) {
		return errors.Join(above, c.eraseCovered(ctx, site))
	}
	return cmp.Or(err, above)
}
