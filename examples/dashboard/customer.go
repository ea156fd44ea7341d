package main

import (
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
)

// A customer is the owner of the site whose visits are counted.
type customer struct {
	domain string
	labels map[string]string // what links carry in utm_source, to the site whose icon stands for it
}

// policy keeps hosts apart, so that it is alias that decides which are cut to their domain.
func policy() favicon.Policy {
	p := favicon.BroadPolicy()
	p.Scope = favicon.ScopeHost
	return p
}

// alias is the catalog's Config.Alias. It maps labels and apps to sites, keeps the customer's own subdomains whole,
// and cuts every other referrer to its domain.
func (c customer) alias(ref string) string {
	if site, ok := c.labels[asLabel(ref)]; ok {
		return site
	}
	ref = catalog.AppAlias(ref)
	if domain, err := favicon.Domain(ref); err == nil && domain != c.domain {
		return domain
	}
	return ref
}

// source returns the name of the report's row for a referrer.
func (c customer) source(referrer string) string {
	label := asLabel(referrer)
	if _, ok := c.labels[label]; ok {
		return label
	}
	if label == "" {
		return direct
	}
	site, err := policy().Site(c.alias(referrer))
	if err != nil {
		return other
	}
	return site
}

func asLabel(ref string) string { return strings.ToLower(strings.TrimSpace(ref)) }
