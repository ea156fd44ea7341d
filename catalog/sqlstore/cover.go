package sqlstore

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/favicon/favicon"
)

// maxCoverDepth bounds the folders of an address that are looked for.
const maxCoverDepth = 8

// covering returns the shown sites that an address belongs to, nearest first.
func (s *Store) covering(ctx context.Context, address string, limit int) (Page, error) {
	keys := keysAbove(address)
	if len(keys) == 0 {
		return Page{}, nil
	}
	query := `SELECT site FROM favicon_sites WHERE shown AND site IN ` + placeholders(1, len(keys)) + ` ORDER BY length(site) DESC, site`
	sites, err := read(ctx, s, query, keys, scanString)
	return Page{Sites: sites[:min(len(sites), limit)]}, err
}

// keysAbove returns the keys that an address's page, folders, host and domain
// may have, with either scheme, and with or without www and a last slash.
func keysAbove(address string) (keys []any) {
	key := func(scope favicon.Scope) string {
		site, _ := favicon.Policy{Scope: scope, AllowPrivate: true}.Site(address)
		return site
	}
	page, err := url.Parse(key(favicon.ScopePage))
	if err != nil || page.Host == "" {
		return nil
	}
	paths := []string{page.RequestURI()}
	folder, segments := "", strings.Split(page.EscapedPath(), "/")
	for _, segment := range segments[:min(len(segments), 1+maxCoverDepth)] {
		paths = append(paths, folder+segment, folder+segment+"/")
		folder += segment + "/"
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)

	keys = []any{key(favicon.ScopeDomain)}
	bare := strings.TrimPrefix(page.Host, "www.")
	for _, host := range []string{bare, "www." + bare} {
		keys = append(keys, host)
		for _, path := range paths {
			keys = append(keys, "https://"+host+path, "http://"+host+path)
		}
	}
	return keys
}
