package bulk

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/hook"
)

const (
	fewSites  = 5 // fewer than this may all be dead by chance
	maxProbes = 3
)

// A canary is a site that answered before. One that speaks only plain http must give the same icon again.
type canary struct {
	site      string
	iconURL   string // empty if it gave proof
	iconBytes int
}

func (c canary) isPlain() bool { return c.iconURL != "" }

// askCanaries returns nil if one of them still answers. A good network costs one lookup.
func (r *run) askCanaries(ctx context.Context, canaries []canary) error {
	if r.Client != nil {
		r.Client.CloseIdleConnections() // a tunnel outlives the password that opened it
	}
	first := mathrand.N(len(canaries))
	err := r.askCanary(ctx, canaries[first])
	if err == nil {
		return nil
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	others := slices.Delete(slices.Clone(canaries), first, first+1)
	answers := make(chan error, len(others))
	for _, c := range others {
		asking.Go(func() { answers <- r.askCanary(ctx, c) })
	}
	for range others {
		if <-answers == nil {
			return nil
		}
	}
	return fmt.Errorf("our network or proxy is at fault, as sites that answered before no longer do (%w)", err)
}

func (r *run) askCanary(ctx context.Context, c canary) error {
	v := &visit{Result: Result{Site: c.site}}
	if err := r.lookUp(ctx, v); err != nil {
		return err
	}
	if v.proof || c.isPlain() && (v.report.RateLimited || v.Icon != nil && v.Icon.URL == c.iconURL && len(v.Icon.Data) == c.iconBytes) {
		return nil
	}
	return v.symptom()
}

// symptom says what is wrong with a lookup that gave no proof.
func (v *visit) symptom() error {
	if v.Err != nil && (v.report.FirstAnswer == nil || errors.Is(v.Err, favicon.ErrUnreachable)) {
		firstCause, _, _ := strings.Cut(strings.TrimPrefix(v.Err.Error(), "favicon: "), "; ")
		return errors.New(firstCause)
	}
	return fmt.Errorf("%s answers only over plain http, as when a portal or filter is in the way", v.Site)
}

// isPlainWebReal tells sites that lack https from a portal, which gives one icon for every site and a page for every path.
// It also tells them from a filter that stops only https, where most sites lead to an address that does not connect.
func (r *run) isPlainWebReal(ctx context.Context, held []visit, probed map[string]bool) bool {
	var found []visit
	cutOff := 0
	for _, v := range held {
		if v.Icon != nil {
			found = append(found, v)
		} else if v.report.FirstAnswer != nil && errors.Is(v.Err, fetch.ErrNoConnection) {
			cutOff++
		}
	}
	return len(found) > cutOff && slices.ContainsFunc(found, func(v visit) bool {
		if !bytes.Equal(v.Icon.Data, found[0].Icon.Data) {
			return true
		}
		if len(found) < fewSites || len(probed) == maxProbes || probed[v.Site] {
			return false
		}
		probed[v.Site] = true
		_, err := favicon.Fetch(ctx, "http://"+v.report.FirstAnswer.Host+"/"+rand.Text()+".ico", r.options(new(hook.Hooks))...)
		return fetch.StatusOf(err) == http.StatusNotFound
	})
}

// blameWithNoCanary returns our fault, if the lookups of a run that has had no proof show one. Until final, more may come.
func blameWithNoCanary(held []visit, viaProxy, final bool) error {
	all := func(is func(error) bool) bool {
		return !slices.ContainsFunc(held, func(v visit) bool { return !is(v.Err) })
	}
	switch many := len(held) >= fewSites; {
	case (final || many) && viaProxy && all(isProxyFault):
		return fmt.Errorf("the proxy is down or refuses us (%w)", held[0].symptom())
	case final && (many || all(isOffline)):
		return fmt.Errorf("our network or proxy seems at fault, as no site answers over https (%w); "+
			"if the network is good, put a site that works at the top of the list", held[0].symptom())
	}
	return nil
}

func isProxyFault(err error) bool {
	op, _ := errors.AsType[*net.OpError](err)
	return fetch.StatusOf(err) == http.StatusProxyAuthRequired ||
		op != nil && (op.Op == "proxyconnect" || op.Op == "socks connect" && strings.Contains(op.Err.Error(), "authentication"))
}

func isOffline(err error) bool {
	dns, _ := errors.AsType[*net.DNSError](err)
	return dns != nil && !dns.IsNotFound || errors.Is(err, syscall.ENETUNREACH)
}
