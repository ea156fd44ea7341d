package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/hook"
)

// OptOut erases what is held of ref and keeps only its name, so that it is
// never visited or shown again, by any catalog on the store. It covers what
// lies below: a name's subdomains, ports and pages. Under ScopePage a home page
// stands for its host, and any other page for itself.
func (c *Catalog) OptOut(ctx context.Context, ref string) error {
	site, err := c.siteOf(ref)
	if err != nil {
		return err
	}
	key := optOutKey(site)
	defer c.pictures.forgetBelow(key)
	err = c.update(ctx, key, func(rec *Record) action {
		*rec = Record{Site: rec.Site, Domain: rec.Domain, State: OptedOut}
		return save
	})
	if err == nil && key != site {
		err = c.update(ctx, site, eraseUnlessOptedOut)
	}
	if err != nil {
		return err
	}
	return c.eraseBelow(ctx, key)
}

// Forget deletes the record of ref, which undoes Add, Pin and OptOut. Track
// may bring the site back. An opt-out of a name above ref stays in force.
func (c *Catalog) Forget(ctx context.Context, ref string) error {
	site, err := c.siteOf(ref)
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
	return site
}

// eraseBelow deletes the records that an opt-out of site covers. Other
// opt-outs stay, since they must outlast a Forget of this one.
func (c *Catalog) eraseBelow(ctx context.Context, site string) error {
	store, ok := c.store.(DomainStore)
	if !ok || strings.Contains(site, "/") {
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
	switch {
	case err != nil:
		return err
	case optedOut:
		return fmt.Errorf("%w: %s", ErrOptedOut, site)
	}
	if err = c.checkParents(ctx, site); errors.Is(err, ErrOptedOut) {
		return errors.Join(err, c.update(ctx, site, eraseUnlessOptedOut))
	}
	return err
}

// A sentry keeps one lookup away from the opted-out sites to which the
// redirects and links of another may lead it.
type sentry struct {
	mu       sync.Mutex
	verdicts map[string]error // by key
	failure  error            // of the store; the lookup's result is then worthless
}

// guard returns the hooks for a lookup of site, which is known not to have opted out.
func (c *Catalog) guard(ctx context.Context, site string) (*hook.Hooks, *sentry) {
	s := &sentry{verdicts: map[string]error{site: nil}}
	for _, key := range parents(site) {
		s.verdicts[key] = nil
	}
	return &hook.Hooks{Veto: func(target *url.URL) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, key := range c.keysOver(target) {
			verdict, asked := s.verdicts[key]
			if !asked {
				ctx, cancel := context.WithTimeout(ctx, storeTimeout)
				verdict = c.checkKeys(ctx, key)
				cancel()
				s.verdicts[strings.Clone(key)] = verdict
			}
			if verdict != nil {
				if !errors.Is(verdict, ErrOptedOut) {
					s.failure = verdict
				}
				return verdict
			}
		}
		return nil
	}}, s
}

// keysOver returns the keys whose opt-out would cover target.
func (c *Catalog) keysOver(target *url.URL) []string {
	key := keyIn(favicon.ScopeHost, target.Scheme+"://"+target.Host)
	if c.cfg.Policy.Scope == favicon.ScopePage {
		if page := keyIn(favicon.ScopePage, target.String()); page != "" {
			key = page
		}
	}
	if key == "" {
		return nil
	}
	return append(parents(key), key)
}
