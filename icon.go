package favicon

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
)

// inlineURL stands for a data: URL, which is too long to repeat.
var inlineURL = &url.URL{Scheme: "data"}

// A found is an icon that has passed its check.
type found struct {
	*Icon
	undrawable bool // it is an SVG outside what we draw
}

var errOtherParty = errors.New("it may be another party's")

// try keeps the icon that c names on v's page if it is the best so far, or returns why there is none.
func (s *search) try(v *visit, c candidate) []error {
	icon, answer, err := c.inline, fetch.Answer{URL: c.url}, c.err
	if c.url == inlineURL {
		err = cmp.Or(err, s.askedIcons.add(c.href, s.askedIcons))
	} else if answer, err = s.askIcon(v, c); err == nil {
		icon, err = s.readIcon(answer)
	}
	if err != nil {
		return s.fail(StepIcon, answer.URL.String(), answer.StatusCode, err)
	}
	icon.Source = c.source
	switch trace, kind := s.fetcher.Trace, string(StepIcon); {
	case answer.Unchanged:
		trace.Note(kind, answer.URL, answer.StatusCode, "unchanged")
	case icon.Format == FormatSVG:
		trace.Note(kind, answer.URL, answer.StatusCode, "%s, %d bytes", icon.Format, len(icon.Data))
	default:
		trace.Note(kind, answer.URL, answer.StatusCode, "%s, %dx%d, %d bytes", icon.Format, icon.Width, icon.Height, len(icon.Data))
	}
	s.keep(icon, c.class)
	return nil
}

func (s *search) askIcon(v *visit, c candidate) (fetch.Answer, error) {
	seen := s.askedIcons
	return s.fetcher.Get(fetch.Request{
		URL: c.url, Kind: string(StepIcon), Accept: s.policy.acceptHeader(), Robots: s.policy.Robots == RobotsAll,
		Held: s.held(), Last: c.last && s.each == nil,
		Admit: func(hop *url.URL) error {
			if v.avoid != "" && domainOf(hop) == v.avoid {
				return errOtherParty
			}
			return cmp.Or(s.askedIcons.add(hop.String(), seen), s.policy.checkDomain(hop, v.page))
		},
	})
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
		if icon, err = s.check(answer.ReadAll(s.policy.MaxBytes, s.policy.checkFormat)); err != nil {
			return nil, err
		}
	}
	icon.URL = answer.URL.String()
	icon.ETag = cmp.Or(validator(answer.Header.Get("Etag")), icon.ETag)
	icon.LastModified = cmp.Or(validator(answer.Header.Get("Last-Modified")), icon.LastModified)
	return icon, nil
}

// check returns data as an inline icon, if it was read with no error and is a whole, visible image that the policy accepts.
func (s *search) check(data []byte, err error) (*found, error) {
	if err == nil {
		err = s.policy.checkFormat(data)
	}
	if errors.Is(err, fetch.ErrLimit) || err == nil && int64(len(data)) > s.policy.MaxBytes {
		err = hook.BytesError{Limit: s.policy.MaxBytes}
	}
	if err != nil {
		return nil, err
	}
	info, err := s.budget.Check(s.ctx, data) // the time is ours, so Policy.Timeout does not blame the site for it
	if err != nil {
		return nil, err
	}
	icon := &Icon{URL: "data:" + info.Format, Format: Format(info.Format), Width: info.Width, Height: info.Height, Data: data}
	return &found{icon, info.Undrawable != nil}, nil
}
