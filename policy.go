package favicon

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/favicon/favicon/internal/bot"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
	"github.com/favicon/favicon/internal/imaging"
	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/robotstxt"
)

// A Policy says what a lookup may do. The zero value is the safe default.
type Policy struct {
	// Agent is the robot's token in robots.txt. The default is "FaviconBot".
	Agent string
	// UserAgent is the header. The default is "Mozilla/5.0 (compatible; <Agent>/1.0; +<URL of the bot's page>)".
	UserAgent string
	// Robots says what robots.txt governs. The default is RobotsPages.
	Robots RobotsMode
	// Scope says how much of the input names the site. The default is ScopeDomain.
	Scope Scope
	// Sources are tried in order. The default is SourceLink, SourceRoot.
	Sources []Source
	// Fallback lets a page with no icon give way to its host, and a host to its registered domain.
	Fallback bool
	// SameDomain keeps an icon, and its redirects, on the page's registered domain.
	SameDomain bool
	// Formats are those accepted. The default is PNG, ICO, GIF, JPEG and WebP.
	Formats []Format
	// MaxBytes limits an icon's file. The default is 102400.
	MaxBytes int64
	// Size is the wanted edge in pixels, which guides the choice among icons. The default is 32.
	Size int
	// Timeout limits a whole lookup, and a third of it limits each request. The default is 30 seconds.
	Timeout time.Duration
	// AllowPrivate lets requests reach loopback and private addresses, local names and privileged ports.
	AllowPrivate bool
	// ViaProxy says that the peer of the caller's client is an egress proxy.
	// Only literal and local targets can then be refused: the proxy must refuse the rest.
	ViaProxy bool
}

// StrictPolicy suits a public index: robots.txt governs icons too, /favicon.ico is tried before the page,
// and icons stay on the site's domain.
func StrictPolicy() Policy {
	return Policy{Robots: RobotsAll, Sources: []Source{SourceRoot, SourceLink}, SameDomain: true}
}

// BroadPolicy finds an icon for as many sites as it can: it has every source and format, files of up to 1 MiB,
// and Fallback. A healthy site still costs three requests. Show the result through [Icon.PNG], as it may be an SVG.
func BroadPolicy() Policy {
	return Policy{Sources: slices.Clone(allSources), Formats: slices.Clone(allFormats), MaxBytes: broadMaxBytes, Fallback: true}
}

const broadMaxBytes = 1 << 20

// A RobotsMode says which requests robots.txt governs.
type RobotsMode int

// The modes.
const (
	RobotsPages  RobotsMode = iota // pages and manifests; where the page is disallowed, only /favicon.ico is asked
	RobotsAll                      // icons too
	RobotsIgnore                   // nothing, and it is not asked: for a lookup that a person makes
)

// A Scope says how much of a URL names its site.
type Scope int

// The scopes, with what they keep of https://docs.example.com/guide.
const (
	ScopeDomain Scope = iota // example.com
	ScopeHost                // docs.example.com
	ScopePage                // https://docs.example.com/guide
)

// maxMaxBytes keeps sums of sizes far from overflow.
const maxMaxBytes = 256 << 20

var (
	allSources     = []Source{SourceLink, SourceRoot, SourceManifest, SourceTouch}
	allFormats     = []Format{FormatPNG, FormatICO, FormatGIF, FormatJPEG, FormatWebP, FormatBMP, FormatSVG}
	defaultSources = allSources[:2]
	defaultFormats = allFormats[:5]
)

// Validate names a field of p that makes no sense, so that a service can refuse it at start-up.
// Every lookup makes the same check.
func (p Policy) Validate() error {
	_, err := p.withDefaults()
	return err
}

// withDefaults fills in what p leaves out, and names a field that makes no sense.
func (p Policy) withDefaults() (Policy, error) {
	p.Agent = cmp.Or(p.Agent, bot.Agent)
	if len(p.Sources) == 0 {
		p.Sources = defaultSources
	}
	if len(p.Formats) == 0 {
		p.Formats = defaultFormats
	}
	p.MaxBytes = min(cmp.Or(p.MaxBytes, bot.MaxBytes), maxMaxBytes)
	p.Size = min(cmp.Or(p.Size, bot.Size), imaging.MaxEdge)
	p.Timeout = cmp.Or(p.Timeout, bot.Timeout)

	switch {
	case !robotstxt.IsToken(p.Agent):
		return p, fmt.Errorf("Policy.Agent %q is not a bare token such as MyBot; versions and URLs go in Policy.UserAgent", p.Agent)
	case strings.ContainsFunc(p.UserAgent, unicode.IsControl):
		return p, fmt.Errorf("Policy.UserAgent %q holds a control character", p.UserAgent)
	case p.Robots < RobotsPages || p.Robots > RobotsIgnore:
		return p, fmt.Errorf("Policy.Robots %d is not a RobotsMode", p.Robots)
	case p.Scope < ScopeDomain || p.Scope > ScopePage:
		return p, fmt.Errorf("Policy.Scope %d is not a Scope", p.Scope)
	case p.MaxBytes < 0 || p.Size < 0 || p.Timeout < 0:
		return p, fmt.Errorf("Policy.MaxBytes (%d), Policy.Size (%d) and Policy.Timeout (%v) cannot be negative", p.MaxBytes, p.Size, p.Timeout)
	}
	return p, cmp.Or(checkMembers("Policy.Sources", p.Sources, allSources), checkMembers("Policy.Formats", p.Formats, allFormats))
}

func checkMembers[T ~string](field string, given, known []T) error {
	for _, member := range given {
		if !slices.Contains(known, member) {
			return fmt.Errorf("%s holds %q, which is not one of %q", field, member, known)
		}
	}
	return nil
}

func (p *Policy) accepts(format Format) bool { return slices.Contains(p.Formats, format) }
func (p *Policy) uses(source Source) bool    { return slices.Contains(p.Sources, source) }

func (p *Policy) checkFormat(data []byte) error {
	format := imaging.Sniff(data)
	switch {
	case len(data) == 0:
		return hook.NoImageError{}
	case format == "":
		looks, _, _ := strings.Cut(http.DetectContentType(data), ";")
		return hook.NoImageError{LooksLike: looks}
	case !p.accepts(Format(format)):
		return hook.FormatError{Format: format}
	}
	return nil
}

func (p *Policy) checkAddress(u *url.URL) error {
	if p.AllowPrivate {
		return nil
	}
	return netguard.CheckURL(u)
}

func (p *Policy) checkDomain(u, home *url.URL) error {
	if p.SameDomain && domainOf(u) != domainOf(home) {
		return hook.DomainError{Domain: domainOf(home)}
	}
	return nil
}

// acceptHeader names only accepted formats, since image servers convert to any that is named.
func (p *Policy) acceptHeader() string {
	accept := make([]byte, 0, 128)
	for _, format := range p.Formats {
		accept = append(append(accept, format...), ',')
	}
	return string(append(accept, "*/*;q=0.5"...))
}

func (p *Policy) settings(base *http.Client) fetch.Settings {
	return fetch.Settings{
		Base: base, Agent: p.Agent, UserAgent: p.UserAgent, Timeout: p.Timeout,
		IgnoreRobots: p.Robots == RobotsIgnore, AllowPrivate: p.AllowPrivate, ViaProxy: p.ViaProxy,
	}
}

// Client returns a client for the caller's own requests that behaves as a lookup does: it sends p's User-Agent
// and no Referer, cookies or credentials from a URL, guards addresses, and obeys robots.txt on each hop unless
// p.Robots is [RobotsIgnore]. A refusal matches [ErrDisallowed] or [ErrPrivateAddress].
// A third of p.Timeout limits each hop; limiting the size of a body is left to the caller.
//
// The client remembers each robots.txt for up to an hour, so keep it. base may be nil, and is not modified.
func (p Policy) Client(base *http.Client) *http.Client {
	transport := fetch.NewClient(context.Background(), p.settings(base))
	transport.Invalid = p.Validate()
	client := &http.Client{Transport: transport}
	if base != nil {
		client.CheckRedirect, client.Timeout = base.CheckRedirect, base.Timeout
	}
	return client
}
