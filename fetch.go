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
	c := candidate{url: inlineURL}
	if page.IsData(iconURL) {
		c.inline, c.err = s.check(page.DecodeData(iconURL))
	} else {
		c.url, err = s.policy.parseURL(iconURL)
	}
	if err != nil || errors.Is(c.err, page.ErrBadData) {
		return nil, invalid(iconURL, cmp.Or(err, c.err))
	}
	r := result{failures: s.try(&visit{page: c.url}, c)}
	r.answered = c.url == inlineURL || s.fetcher.Known(c.url).Answered && !slices.ContainsFunc(r.failures, isUnconnected)
	r.blocked = slices.ContainsFunc(r.failures, isRefusal)
	return s.finish(cmp.Or(c.url.Host, "data: URL"), r)
}
