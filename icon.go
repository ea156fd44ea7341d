package favicon

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/page"
)

// inlineURL stands for a data: URL, which is too long to repeat.
var inlineURL = &url.URL{Scheme: "data"}

// A found is an icon that has passed its check.
type found struct {
	*Icon
	undrawable bool // it is an SVG outside what we draw
}

// Resolving and decoding can be slow, so a page or manifest gets only so much of each.
const (
	maxResolved = 256
	maxDecoded  = 8
)

var (
	errSelfLink     = errors.New("it names the page itself")
	errOtherParty   = errors.New("it may be another party's")
	errTooManyLinks = errors.New("too many links have been looked at")
)

// locate turns c's href into a URL or an inline icon, and returns why it could never give an icon. It makes no request.
func (s *search) locate(c *candidate, l *shortlist, home *url.URL) error {
	if c.url != nil {
		return nil
	}
	if page.IsData(c.href) {
		if l.decoded++; l.decoded > maxDecoded {
			return errTooManyLinks
		}
		data, err := page.DecodeData(c.href)
		if c.url = inlineURL; err == nil {
			c.inline, err = s.check(data)
		}
		return err
	}
	if l.resolved++; l.resolved > maxResolved {
		return errTooManyLinks
	}
	u, err := l.base.Resolve(c.href)
	switch {
	case err != nil:
		return err
	case u.Path == home.Path && u.String() == home.String():
		return errSelfLink
	case !s.policy.AllowPrivate:
		err = netguard.CheckURL(u)
	}
	c.url = u
	return cmp.Or(err, s.policy.checkDomain(u, home))
}

// try keeps the icon that c names on the page h if it is the best so far, or returns why there is none.
// If it is likely the last, its connection is closed.
func (s *search) try(c candidate, h *home, likelyLast bool) []failure {
	icon, answer, err := c.inline, fetch.Answer{URL: c.url}, error(nil)
	switch {
	case c.url != inlineURL:
		if answer, err = s.askIcon(c.url, h, likelyLast && s.each == nil); err == nil {
			icon, err = s.readIcon(answer)
		}
	case icon == nil:
		icon, err = s.check(c.data)
	case s.askedIcons[c.href]:
		return nil
	default:
		s.askedIcons[c.href] = true
	}
	if err != nil {
		return s.fail(StepIcon, answer.URL.String(), answer.Status(), err)
	}
	icon.Source = c.source
	s.fetcher.Trace.Note(string(StepIcon), answer.URL, answer.Status(), func() string {
		switch {
		case answer.Unchanged:
			return "unchanged"
		case icon.Format == FormatSVG:
			return fmt.Sprintf("%s, %d bytes", icon.Format, len(icon.Data))
		}
		return fmt.Sprintf("%s, %dx%d, %d bytes", icon.Format, icon.Width, icon.Height, len(icon.Data))
	})
	s.keep(icon, c.class)
	return nil
}

func (s *search) askIcon(u *url.URL, h *home, likelyLast bool) (fetch.Answer, error) {
	var hops []string
	answer, err := s.fetcher.Get(fetch.Request{
		URL: u, Kind: string(StepIcon), Accept: s.policy.acceptHeader(), Robots: s.policy.Robots == RobotsAll, Held: s.held(), Last: likelyLast,
		Admit: func(hop *url.URL) error {
			address := hop.String()
			if s.askedIcons[address] {
				return errAskedBefore
			}
			if h.avoid != "" && domainOf(hop) == h.avoid {
				return errOtherParty
			}
			hops = append(hops, address)
			return s.policy.checkDomain(hop, h.url)
		},
	})
	for _, hop := range hops { // only now, since a URL may redirect to itself to set a cookie
		s.askedIcons[hop] = true
	}
	return answer, err
}

// held returns the previous icon's version, if that would be accepted today.
func (s *search) held() fetch.Version {
	p := s.previous
	if p == nil || len(p.Data) == 0 || int64(len(p.Data)) > s.policy.MaxBytes || !s.policy.accepts(p.Format) {
		return fetch.Version{}
	}
	return fetch.Version{URL: p.URL, ETag: validator(p.ETag), LastModified: validator(p.LastModified)}
}

// validator returns an ETag or date that is fit to store and to send back, or "".
func validator(value string) string {
	if len(value) > 256 || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return ""
	}
	return value
}

func (s *search) readIcon(answer fetch.Answer) (icon *found, err error) {
	switch {
	case answer.Unchanged:
		icon = &found{Icon: new(*s.previous)}
		icon.ETag, icon.LastModified = validator(icon.ETag), validator(icon.LastModified)
		if icon.Format == FormatSVG { // or it would beat icons that it gave way to when it was new
			info, err := s.budget.Check(s.ctx, icon.Data)
			icon.undrawable = cmp.Or(err, info.Undrawable) != nil
		}
	case answer.StatusCode != http.StatusOK:
		return nil, fetch.StatusError(answer.StatusCode)
	default:
		data, err := s.download(answer.Response)
		if errors.Is(err, fetch.ErrLimit) {
			err = hook.BytesError{Limit: s.policy.MaxBytes}
		}
		if err == nil {
			icon, err = s.check(data)
		}
		if err != nil {
			return nil, err
		}
	}
	icon.URL = answer.URL.String()
	icon.ETag = cmp.Or(validator(answer.Header.Get("Etag")), icon.ETag)
	icon.LastModified = cmp.Or(validator(answer.Header.Get("Last-Modified")), icon.LastModified)
	return icon, nil
}

// download reads an icon, but only the start of a file that its first bytes or its length rule out.
func (s *search) download(resp *fetch.Response) ([]byte, error) {
	limit := s.policy.MaxBytes
	content, err := resp.Content(limit)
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
	if resp.ContentLength > limit+fetch.EncodingSlack {
		return nil, fetch.ErrLimit
	}
	return resp.Append(data, content, int(limit)+1)
}

// check returns data as an inline icon, if it is a whole, visible image that the policy accepts.
func (s *search) check(data []byte) (*found, error) {
	if err := s.policy.checkFormat(data); err != nil {
		return nil, err
	}
	if int64(len(data)) > s.policy.MaxBytes {
		return nil, hook.BytesError{Limit: s.policy.MaxBytes}
	}
	info, err := s.budget.Check(s.ctx, data) // the time is ours, so Policy.Timeout does not blame the site for it
	if err != nil {
		return nil, err
	}
	icon := &Icon{URL: "data:" + info.Format, Format: Format(info.Format), Width: info.Width, Height: info.Height, Data: data}
	return &found{icon, info.Undrawable != nil}, nil
}
