package favicon

import (
	"cmp"
	"context"
	"errors"

	"github.com/favicon/favicon/internal/fetch"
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
		c.data, err = page.DecodeData(iconURL)
	} else {
		c.url, err = s.policy.parseURL(iconURL)
	}
	if err != nil {
		return nil, invalid(iconURL, err)
	}
	r := result{failures: s.try(c, &home{url: c.url}, true)}
	for _, f := range r.failures {
		r.answered = c.url == inlineURL || s.fetcher.Known(c.url).Answered && !errors.Is(f, fetch.ErrNoConnection)
		r.blocked = fetch.StatusOf(f).Refusal()
	}
	return s.finish(cmp.Or(c.url.Host, "data: URL"), r)
}
