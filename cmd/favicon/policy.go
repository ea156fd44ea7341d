package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/bot"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/imaging"
)

var flagNames = strings.NewReplacer(
	"Policy.AllowPrivate", "--allow-private", "Policy.Agent", "--agent", "Policy.UserAgent", "--user-agent",
	"Policy.Robots", "--robots", "Policy.Sources", "--sources", "Policy.SameDomain", "--same-domain",
	"Policy.Formats", "--formats", "Policy.MaxBytes", "--max-bytes", "Policy.Size", "--size",
	"Policy.Timeout", "--timeout", "Policy.ViaProxy", "--proxy", "BroadPolicy", "--broad",
)

var (
	robotsModes = map[string]favicon.RobotsMode{"pages": favicon.RobotsPages, "all": favicon.RobotsAll, "ignore": favicon.RobotsIgnore}
	scopes      = map[string]favicon.Scope{"domain": favicon.ScopeDomain, "host": favicon.ScopeHost, "page": favicon.ScopePage}
	formats     = map[string]favicon.Format{
		"png": favicon.FormatPNG, "ico": favicon.FormatICO, "gif": favicon.FormatGIF, "jpeg": favicon.FormatJPEG,
		"webp": favicon.FormatWebP, "bmp": favicon.FormatBMP, "svg": favicon.FormatSVG,
	}
)

// policyFlags are the flags of every command that visits sites.
type policyFlags struct {
	cmd              *cobra.Command
	given            favicon.Policy
	strict, broad    bool
	robots, scope    string
	sources, formats []string
	proxy            string
}

// addPolicyFlags gives cmd the flags that are named, or all of them. The others keep their defaults.
func addPolicyFlags(cmd *cobra.Command, only ...string) *policyFlags {
	f, flags := &policyFlags{cmd: cmd}, new(pflag.FlagSet)
	flags.BoolVar(&f.strict, "strict", false, "as a public index: --robots all --sources root,link --same-domain")
	flags.BoolVar(&f.broad, "broad", false, "find more: every source and format, files up to 1 MiB, and --widen")
	flags.BoolVar(&f.given.Fallback, "widen", false, "a page with no icon gives way to its host, and a host to its domain")
	flags.StringVar(&f.given.Agent, "agent", bot.Agent, "the robot's `token` in robots.txt")
	flags.StringVar(&f.given.UserAgent, "user-agent", "", "the User-Agent `header` (default: names the agent and its page)")
	flags.StringVar(&f.robots, "robots", "pages", "the `mode` of robots.txt: pages, all (icons too) or ignore")
	flags.StringVar(&f.scope, "scope", "domain", "the `part` of a URL that names its site: domain, host or page")
	flags.StringSliceVar(&f.sources, "sources", []string{"link", "root"}, "where to look, in order: a `list` of link, root, manifest, touch")
	flags.StringSliceVar(&f.formats, "formats", []string{"png", "ico", "gif", "jpeg", "webp"}, "accepted formats: a `list` that may also hold bmp and svg")
	flags.BoolVar(&f.given.SameDomain, "same-domain", false, "take icons only from the page's registered domain")
	flags.Int64Var(&f.given.MaxBytes, "max-bytes", bot.MaxBytes, "the largest icon file")
	flags.IntVar(&f.given.Size, "size", bot.Size, "the wanted edge in `pixels`")
	flags.DurationVar(&f.given.Timeout, "timeout", bot.Timeout, "for one whole lookup")
	flags.BoolVar(&f.given.AllowPrivate, "allow-private", false, "also reach loopback and private addresses")
	flags.StringVar(&f.proxy, "proxy", "", "the `URL` of an egress proxy, which must itself refuse private addresses")
	flags.VisitAll(func(flag *pflag.Flag) {
		if len(only) == 0 || slices.Contains(only, flag.Name) {
			cmd.Flags().AddFlag(flag)
		}
	})
	return f
}

// resolve returns the policy, and a client that is nil unless there is a proxy. Its errors are bad input.
func (f *policyFlags) resolve() (favicon.Policy, *http.Client, error) {
	p, err := f.policy()
	if err != nil {
		return p, nil, badInput(err)
	}
	if f.proxy == "" {
		return p, nil, nil
	}
	if !strings.Contains(f.proxy, "://") {
		f.proxy = "http://" + f.proxy
	}
	proxy, err := url.Parse(f.proxy)
	if err != nil || proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return p, nil, badInput(errors.New("--proxy needs a URL such as http://proxy.example.com:3128 or socks5://localhost:1080"))
	}
	transport := fetch.NewTransport(context.Background(), true) // it dials only the proxy
	transport.Proxy, p.ViaProxy = http.ProxyURL(proxy), true
	return p, &http.Client{Transport: transport}, nil
}

func (f *policyFlags) policy() (favicon.Policy, error) {
	p := f.given
	var errRobots, errScope error
	p.Robots, errRobots = choose("robots", f.robots, robotsModes)
	p.Scope, errScope = choose("scope", f.scope, scopes)
	for _, name := range f.sources {
		p.Sources = append(p.Sources, favicon.Source(strings.ToLower(strings.TrimSpace(name))))
	}
	for _, name := range f.formats {
		if format := favicon.Format(name); slices.Contains(slices.Collect(maps.Values(formats)), format) {
			p.Formats = append(p.Formats, format)
			continue
		}
		format, err := choose("formats", strings.Replace(strings.ToLower(name), "jpg", "jpeg", 1), formats)
		if err != nil {
			return p, err
		}
		p.Formats = append(p.Formats, format)
	}
	// A flag that was given overrides a preset. Together, --strict says how to ask and --broad what to accept.
	broad, strict := favicon.BroadPolicy(), favicon.StrictPolicy()
	if f.broad {
		preset(f, "sources", &p.Sources, broad.Sources)
		preset(f, "formats", &p.Formats, broad.Formats)
		preset(f, "max-bytes", &p.MaxBytes, broad.MaxBytes)
		preset(f, "widen", &p.Fallback, broad.Fallback)
		strict.Sources = append(strict.Sources, favicon.SourceManifest, favicon.SourceTouch)
	}
	if f.strict {
		preset(f, "sources", &p.Sources, strict.Sources)
		preset(f, "robots", &p.Robots, strict.Robots)
		preset(f, "same-domain", &p.SameDomain, strict.SameDomain)
	}
	if p.Size < 1 || p.Size > imaging.MaxEdge {
		return p, fmt.Errorf("--size must be from 1 to %d", imaging.MaxEdge)
	}
	return p, cmp.Or(errRobots, errScope, p.Validate())
}

func preset[T any](f *policyFlags, flag string, field *T, value T) {
	if !f.cmd.Flags().Changed(flag) {
		*field = value
	}
}

func choose[T any](flag, name string, choices map[string]T) (T, error) {
	choice, ok := choices[strings.ToLower(strings.TrimSpace(name))]
	if !ok {
		return choice, fmt.Errorf("--%s %q is not one of %s", flag, name, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return choice, nil
}
