package favicon

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/favicon/favicon/internal/page"
)

// Fetch downloads and checks the icon at iconURL, under the same limits and address guard as [Discover].
// It asks for robots.txt only under [RobotsAll].
func Fetch(ctx context.Context, iconURL string, opts ...Option) (*Icon, error) {
	s, err := newSearch(ctx, opts)
	if err != nil {
		return nil, invalid(iconURL, err)
	}
	defer s.fetcher.Close()
	c := candidate{url: inlineURL, last: true}
	if page.IsData(iconURL) {
		c.inline, c.err = s.check(page.DecodeData(iconURL))
	} else {
		c.url, err = s.policy.parseURL(iconURL)
	}
	if err != nil || errors.Is(c.err, page.ErrBadData) {
		return nil, invalid(iconURL, cmp.Or(err, c.err))
	}
	v := s.newVisit(c.url)
	v.failures = s.try(v, c)
	v.isSite = c.url == inlineURL // it needs no answer
	v.lost, v.blocked = slices.ContainsFunc(v.failures, isUnconnected), slices.ContainsFunc(v.failures, isRefusal)
	return s.finish(cmp.Or(c.url.Host, "data: URL"), resultOf(v))
}
