package fetch

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/favicon/favicon/internal/browsertls"
	"github.com/favicon/favicon/internal/netguard"
)

// NewTransport returns a transport that uses no proxy and holds little of what a site sends unasked.
// Its connections, made and in the making, are closed when ctx ends.
func NewTransport(ctx context.Context, allowPrivate bool) *http.Transport {
	dialer := &net.Dialer{Timeout: 30 * time.Second, KeepAlive: -1}
	if !allowPrivate {
		dialer.Control = netguard.Control
	}
	transport := &http.Transport{
		DialContext: func(dialCtx context.Context, network, address string) (net.Conn, error) {
			dialCtx, cancel := context.WithCancel(dialCtx)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			conn, err := dialer.DialContext(dialCtx, network, address)
			if err == nil && ctx.Done() != nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{MaxReceiveBufferPerStream: 128 << 10, MaxReadFrameSize: 16 << 10},
		MaxResponseHeaderBytes: 128 << 10,
		TLSHandshakeTimeout:    30 * time.Second,
		IdleConnTimeout:        30 * time.Second,
		MaxIdleConns:           64,
	}
	browsertls.Configure(transport, allowPrivate)
	return transport
}
