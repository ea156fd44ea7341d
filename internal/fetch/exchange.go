package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/favicon/favicon/internal/netguard"
)

// exchange sends req, and follows no redirect. The timeout covers the body too.
func (f *Fetcher) exchange(req *http.Request) (*Response, error) {
	r := &Response{fetcher: f, from: f.Known(req.URL), limit: math.MaxInt64}
	r.ctx, r.cancel = context.WithCancelCause(f.ctx)
	r.timer = time.AfterFunc(f.requestTimeout(), func() { r.cancel(ErrTimeout) })
	trace := &httptrace.ClientTrace{GetConn: func(string) { r.dialing.Store(true) }, GotConn: r.gotConn}
	resp, err := f.client.transport.RoundTrip(req.WithContext(httptrace.WithClientTrace(r.ctx, trace)))
	if err != nil {
		resp = new(http.Response)
	}
	if r.Response = resp; resp.Body == nil {
		resp.Body = http.NoBody
	}
	if err = cmp.Or(err, context.Cause(r.ctx)); err != nil {
		err = r.explain(err)
		_ = r.Close()
	}
	r.from.note(r.newConn.Load(), req.Close, err)
	return r, err
}

// gotConn stops a request that is about to be written to a private peer.
func (r *Response) gotConn(info httptrace.GotConnInfo) {
	r.dialing.Store(false)
	if !info.Reused {
		r.newConn.Store(true)
	}
	if !r.fetcher.client.checkPeer {
		return
	}
	if err := netguard.CheckPeer(info.Conn.RemoteAddr()); err != nil {
		r.cancel(err)
		closeHTTP1(info.Conn)
	}
}

// closeHTTP1 is needed since HTTP/1 writes a request whether or not it is cancelled.
// HTTP/2 looks at the context first, and the caller's own requests may share its connection.
func closeHTTP1(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); !ok {
		_ = conn.Close()
	} else if secure.ConnectionState().NegotiatedProtocol != "h2" {
		_ = secure.NetConn().Close()
	}
}

// explain sorts a transport's error into this package's kinds.
func (r *Response) explain(err error) error {
	op, isOp := errors.AsType[*net.OpError](err)
	_, isDNS := errors.AsType[*net.DNSError](err)
	unconnected := r.dialing.Load() || isDNS || isOp && op.Op == "dial"
	cause := context.Cause(r.ctx)
	if timeout, ok := errors.AsType[net.Error](err); cause == nil && ok && timeout.Timeout() {
		cause = ErrTimeout
	}
	r.fetcher.stalled = r.fetcher.stalled || errors.Is(cause, ErrTimeout)
	switch {
	case errors.Is(cause, ErrTimeout) && unconnected:
		return fmt.Errorf("%w: %w", ErrNoConnection, cause)
	case cause != nil:
		return cause
	case isOp && errors.Is(err, netguard.ErrPrivate):
		return op.Err
	case errors.Is(err, netguard.ErrPrivate):
		return err
	case unconnected:
		return fmt.Errorf("%w: %w", ErrNoConnection, err)
	}
	return fmt.Errorf("%w: %w", ErrBroken, err)
}
