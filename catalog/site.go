package catalog

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/favicon/favicon"
)

// maxSiteBytes keeps a page's URL within what PostgreSQL can index.
const maxSiteBytes = 2000

// siteOf returns the key for ref. It may be a substring of ref.
func (c *Catalog) siteOf(ref string) (string, error) { return c.key(c.alias(ref)) }

// wholeSite is siteOf for a change that must not reach further than its ref says, before or after Alias.
func (c *Catalog) wholeSite(ref string) (string, error) {
	alias := c.alias(ref)
	site, err := c.key(alias)
	if err != nil {
		return "", err
	}
	cut := alias != ref && slices.Contains(parents(keyIn(favicon.ScopePage, ref)), bareKeyIn(favicon.ScopeHost, site)) &&
		isHome(site, site) && !isHome(ref, site)
	if cut || c.cfg.Policy.Scope != favicon.ScopePage && !isHome(alias, site) {
		return "", fmt.Errorf("%w: that is only a part of %s, which this catalog keeps as one site; to change all of it, pass %[2]s",
			favicon.ErrInvalidSite, site)
	}
	return site, nil
}

// isHome reports whether ref is the home page of the site's host, or of its www.
func isHome(ref, site string) bool {
	page, err := url.Parse(keyIn(favicon.ScopePage, ref))
	host, whole := bareKeyIn(favicon.ScopeHost, ref), bareKeyIn(favicon.ScopeHost, site)
	return err == nil && page.Host != "" && page.RequestURI() == "/" && (host == whole || host == "www."+whole)
}

func (c *Catalog) alias(ref string) string { return cmp.Or(c.cfg.Alias(ref), ref) }

func (c *Catalog) key(ref string) (string, error) {
	site, err := c.cfg.Policy.Site(ref)
	if len(site) > maxSiteBytes {
		return "", fmt.Errorf("%w: %.60q... is longer than %d bytes", favicon.ErrInvalidSite, site, maxSiteBytes)
	}
	return site, err
}

// keyIn returns the key that ref has under scope, or "". Catalogs of several
// scopes may share a store, so any of them can meet the others' keys.
func keyIn(scope favicon.Scope, ref string) string {
	site, err := favicon.Policy{Scope: scope, AllowPrivate: true}.Site(ref)
	if err != nil || len(site) > maxSiteBytes {
		return ""
	}
	return site
}

// scopeOf returns the widest scope under which site is a key.
func scopeOf(site string) favicon.Scope {
	for _, scope := range []favicon.Scope{favicon.ScopeDomain, favicon.ScopeHost} {
		if keyIn(scope, site) == site {
			return scope
		}
	}
	return favicon.ScopePage
}

// bareKeyIn is keyIn without a scheme, which makes no difference to whose site it is.
func bareKeyIn(scope favicon.Scope, ref string) string {
	key := keyIn(scope, ref)
	if _, name, ok := strings.Cut(key, "://"); ok {
		return name
	}
	return key
}

// maxFolders is how deep a folder may lie for its opt-out to cover what is below it.
const maxFolders = 10

// folders returns the keys under which opt-outs of a page's folders are kept, whatever its scheme
// and spelling. If whole, the last is the folder of the page's own name: /a/b/ for /a/b.
func folders(site string) (keys []string, whole bool) {
	if !strings.Contains(site, "/") {
		return nil, false
	}
	page, err := url.Parse(site)
	if err != nil {
		return nil, false
	}
	folder := url.URL{Scheme: "https", Host: page.Host, Path: "/"}
	for name := range strings.FieldsFuncSeq(path.Clean("/"+page.Path), func(r rune) bool { return r == '/' }) {
		folder.Path += name + "/"
		key := folder.String()
		if len(keys) == maxFolders || len(key) > maxSiteBytes {
			return keys, false
		}
		keys = append(keys, key)
	}
	return keys, len(keys) > 0
}

// parents returns the keys above site: its folders, its host, that host
// without its port, and each name from there up to the registered domain.
func parents(site string) []string {
	domain := bareKeyIn(favicon.ScopeDomain, site)
	if domain == site || domain == "" {
		return nil
	}
	keys, _ := folders(site)
	keys = slices.DeleteFunc(keys, func(folder string) bool { return folder == site })
	name := bareKeyIn(favicon.ScopeHost, site)
	for name != domain && name != "" {
		if name != site {
			keys = append(keys, name)
		}
		if bare, _, err := net.SplitHostPort(name); err == nil {
			name = bare
		} else {
			_, name, _ = strings.Cut(name, ".")
		}
	}
	return append(keys, domain)
}

func newRecord(site string) Record {
	rec := Record{Site: strings.Clone(site)}
	if domain := bareKeyIn(favicon.ScopeDomain, rec.Site); domain != site {
		rec.Domain = domain
	}
	return rec
}

// AppAlias maps the android-app:// referrers of well-known apps to their
// sites, and returns any other ref as it is.
func AppAlias(ref string) string {
	if rest, ok := strings.CutPrefix(strings.TrimSpace(ref), "android-app://"); ok {
		app, _, _ := strings.Cut(rest, "/")
		return cmp.Or(appSites[app], ref)
	}
	return ref
}

var appSites = map[string]string{
	"com.discord":                             "discord.com",
	"com.duckduckgo.mobile.android":           "duckduckgo.com",
	"com.facebook.katana":                     "facebook.com",
	"com.facebook.lite":                       "facebook.com",
	"com.facebook.orca":                       "messenger.com",
	"com.github.android":                      "github.com",
	"com.google.android.apps.magazines":       "news.google.com",
	"com.google.android.gm":                   "mail.google.com",
	"com.google.android.googlequicksearchbox": "google.com",
	"com.google.android.youtube":              "youtube.com",
	"com.instagram.android":                   "instagram.com",
	"com.linkedin.android":                    "linkedin.com",
	"com.medium.reader":                       "medium.com",
	"com.microsoft.bing":                      "bing.com",
	"com.microsoft.office.outlook":            "outlook.com",
	"com.pinterest":                           "pinterest.com",
	"com.reddit.frontpage":                    "reddit.com",
	"com.Slack":                               "slack.com",
	"com.slack":                               "slack.com",
	"com.tumblr":                              "tumblr.com",
	"com.twitter.android":                     "x.com",
	"com.whatsapp":                            "whatsapp.com",
	"com.zhiliaoapp.musically":                "tiktok.com",
	"flipboard.app":                           "flipboard.com",
	"m.facebook.com":                          "facebook.com",
	"org.telegram.messenger":                  "telegram.org",
	"org.telegram.messenger.web":              "telegram.org",
	"xyz.blueskyweb.app":                      "bsky.app",
}
