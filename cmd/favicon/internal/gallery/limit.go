package gallery

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"
)

// rememberedKeys bounds a limiter's memory. Pushing a key out takes this many others, each with an allowance anyway.
const rememberedKeys = 1 << 15

// A limiter allows each key a number of events a minute.
type limiter[K comparable] struct {
	perMinute int
	buckets   *lru.Cache[K, *rate.Limiter]
}

func newLimiter[K comparable](perMinute int) *limiter[K] {
	buckets, _ := lru.New[K, *rate.Limiter](rememberedKeys) // it fails only for a size below 1
	return &limiter[K]{perMinute, buckets}
}

func (l *limiter[K]) allow(key K) bool {
	bucket, ok := l.buckets.Get(key)
	if !ok {
		bucket = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
		if earlier, raced, _ := l.buckets.PeekOrAdd(key, bucket); raced {
			bucket = earlier
		}
	}
	return bucket.Allow()
}

// visitor returns the network that a request came from. Each proxy adds its peer to the end of X-Forwarded-For,
// so that header is read backwards, and only as far as trusted proxies wrote it.
func visitor(r *http.Request, proxies []netip.Prefix) netip.Prefix {
	addr := parseAddr(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		peer := parseAddr(strings.TrimSpace(hop))
		if !peer.IsValid() || !slices.ContainsFunc(proxies, func(proxy netip.Prefix) bool { return proxy.Contains(addr) }) {
			break
		}
		addr = peer
	}
	network, _ := addr.Prefix(min(addr.BitLen(), 56)) // one IPv6 customer has a /56 to pick addresses from
	return network
}

// parseAddr reads an address with or without a port.
func parseAddr(text string) netip.Addr {
	addr, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}
