package favicon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/page"
	"github.com/favicon/favicon/internal/wire"
)

// Fetch downloads and checks the icon at iconURL, under the same limits and address guard as [Discover].
// It asks for robots.txt only under [RobotsAll].
func Fetch(ctx context.Context, iconURL string, opts ...Option) (*Icon, error) {
	s, err := newSession(ctx, opts)
	if err != nil {
		return nil, invalid(iconURL, err)
	}
	defer s.close()
	u, data, err := s.policy.parseIconURL(iconURL)
	if err != nil {
		return nil, invalid(iconURL, err)
	}
	var icon *Icon
	if u != inlineURL {
		icon, err = s.obtain(candidate{url: u}, u, true)
	} else if icon, err = s.checkInline(data); err != nil {
		s.fail(StepIcon, u, 0, err)
	}
	switch {
	case err == nil:
		return icon, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("favicon: %s: %w", shorten(u.String()), ctx.Err())
	case statusOf(err).refusal():
		return nil, s.conclude(u.Host, true, ErrBlocked)
	}
	answered := u == inlineURL || s.state(originOf(u)).answered && !errors.Is(err, wire.ErrNoConnection)
	return nil, s.conclude(cmp.Or(u.Host, "data: URL"), answered)
}

// parseIconURL returns inlineURL, and the bytes, for a data: URL.
func (p *Policy) parseIconURL(iconURL string) (u *url.URL, data []byte, err error) {
	if page.IsData(iconURL) {
		data, err = page.DecodeData(iconURL)
		return inlineURL, data, err
	}
	scheme, rest, err := splitScheme(iconURL)
	if err != nil {
		return nil, nil, err
	}
	if u, err = page.Resolve(nil, cmp.Or(scheme, "https")+"://"+rest); err != nil || p.AllowPrivate {
		return u, nil, err
	}
	return u, nil, netguard.CheckURL(u)
}

// inlineURL stands for a data: URL, which is too long to repeat.
var inlineURL = &url.URL{Scheme: "data"}

// obtain returns the icon that c names on the page at home, or records why there is none.
func (s *session) obtain(c candidate, home *url.URL, last bool) (icon *Icon, err error) {
	at, status := c.url, 0
	if icon = c.inline; icon == nil {
		var resp *wire.Response
		if resp, at, err = s.askIcon(c.url, home, last); err == nil {
			status = resp.StatusCode
			icon, err = s.readIcon(resp, at)
		}
	}
	if err != nil {
		s.fail(StepIcon, at, status, err)
		return nil, err
	}
	icon.Source = c.source
	s.note(StepIcon, at, status, func() string {
		switch {
		case status == http.StatusNotModified:
			return "unchanged"
		case icon.Format == FormatSVG:
			return fmt.Sprintf("%s, %d bytes", icon.Format, len(icon.Data))
		}
		return fmt.Sprintf("%s, %dx%d, %d bytes", icon.Format, icon.Width, icon.Height, len(icon.Data))
	})
	return icon, nil
}

func (s *session) askIcon(u, home *url.URL, last bool) (*wire.Response, *url.URL, error) {
	var hops []string
	defer func() {
		for _, hop := range hops { // only now, since a URL may redirect to itself to set a cookie
			s.askedIcons[hop] = true
		}
	}()
	return s.follow(request{kind: StepIcon, url: u, last: last, admit: func(hop *url.URL) error {
		address := hop.String()
		if s.askedIcons[address] {
			return errAskedBefore
		}
		if err := s.policy.checkDomain(hop, home); err != nil {
			return err
		}
		hops = append(hops, address)
		return s.permit(StepIcon, hop)
	}})
}

func (p *Policy) checkDomain(u, home *url.URL) error {
	if !p.SameDomain {
		return nil
	}
	domainOf := func(u *url.URL) string { return registeredDomain(strings.TrimSuffix(u.Hostname(), ".")) }
	if domain := domainOf(home); domainOf(u) != domain {
		return fmt.Errorf("not on %s (Policy.SameDomain)", domain)
	}
	return nil
}

// holds reports whether the previous icon came from u, and would be accepted today.
func (s *session) holds(u *url.URL) bool {
	p := s.previous
	return p != nil && p.URL == u.String() && validator(p.ETag)+validator(p.LastModified) != "" &&
		len(p.Data) > 0 && int64(len(p.Data)) <= s.policy.MaxBytes && s.policy.accepts(p.Format)
}

// validator returns an ETag or date that is fit to store and to send back, or "".
func validator(value string) string {
	if len(value) > 256 || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return ""
	}
	return value
}

func (s *session) readIcon(resp *wire.Response, at *url.URL) (*Icon, error) {
	etag, modified := validator(resp.Header.Get("Etag")), validator(resp.Header.Get("Last-Modified"))
	if resp.StatusCode == http.StatusNotModified && s.holds(at) {
		icon := *s.previous
		icon.ETag, icon.LastModified = cmp.Or(etag, icon.ETag), cmp.Or(modified, icon.LastModified)
		return &icon, nil
	}
	if resp.StatusCode != http.StatusOK {
		return nil, statusError(resp.StatusCode)
	}
	data, err := s.download(resp)
	if errors.Is(err, wire.ErrLimit) {
		err = s.policy.errOverMaxBytes()
	}
	if err != nil {
		return nil, err
	}
	icon, err := s.check(data)
	if err != nil {
		return nil, err
	}
	icon.URL, icon.ETag, icon.LastModified = at.String(), etag, modified
	return icon, nil
}

// encodingSlack is what gzip may add to a file that does not compress.
const encodingSlack = 1 << 10

// download reads an icon, but only the start of a file that its first bytes or its length rule out.
func (s *session) download(resp *wire.Response) ([]byte, error) {
	limit := s.policy.MaxBytes
	content, err := resp.Content(limit + encodingSlack)
	if err != nil {
		return nil, err
	}
	data, err := resp.Append(nil, content, imaging.SniffLen)
	if err != nil || len(data) < imaging.SniffLen {
		return data, err
	}
	if err := s.policy.checkFormat(data); err != nil {
		return nil, err
	}
	if resp.ContentLength > limit+encodingSlack {
		return nil, wire.ErrLimit
	}
	return resp.Append(data, content, int(limit)+1)
}

// readUpTo returns a body's first limit bytes.
func readUpTo(resp *wire.Response, limit int) ([]byte, error) {
	content, err := resp.Content(int64(limit) + encodingSlack)
	if err != nil {
		return nil, err
	}
	return resp.Append(nil, content, limit)
}
