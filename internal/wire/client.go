// Package wire makes one HTTP exchange with an untrusted site: guarded, bounded in time and bytes,
// and with no connection left behind.
package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/favicon/favicon/internal/netguard"
	"github.com/favicon/favicon/internal/veto"
)

// How an exchange fails. An attempt to connect that takes too long matches both of the first two.
var (
	ErrNoConnection       = errors.New("cannot connect")
	ErrTimeout      error = timeoutError{}
	ErrBroken             = errors.New("the connection broke")
)

// timeoutError is not context.DeadlineExceeded, which tells callers that their own context ended.
type timeoutError struct{}

func (timeoutError) Error() string { return "timed out (Policy.Timeout)" }
func (timeoutError) Timeout() bool { return true }

// A Client sends requests, and follows no redirect.
type Client struct {
	Transport  http.RoundTripper
	CheckURL   bool // refuse private literals and local names
	CheckPeer  bool // refuse private peers: the transport does not do so itself
	SharedPool bool // the transport outlives the request, and its idle connections need a bound
}

// Do sends req. The timeout covers the body too. The caller must close the response.
func (c *Client) Do(req *http.Request, timeout time.Duration) (*Response, error) {
	if c.CheckURL {
		if err := netguard.CheckURL(req.URL); err != nil {
			return nil, err
		}
	}
	if err := veto.Check(req); err != nil {
		return nil, err
	}
	if req.Context().Err() != nil {
		return nil, context.Cause(req.Context())
	}
	r := &Response{client: c}
	r.ctx, r.cancel = context.WithCancelCause(req.Context())
	r.timer = time.AfterFunc(timeout, func() { r.cancel(ErrTimeout) })
	trace := &httptrace.ClientTrace{GetConn: func(string) { r.dialing.Store(true) }, GotConn: r.gotConn}
	resp, err := c.Transport.RoundTrip(req.WithContext(httptrace.WithClientTrace(r.ctx, trace)))
	if err == nil {
		if resp.Body == nil {
			resp.Body = http.NoBody
		}
		r.Response = resp
		if r.ctx.Err() == nil {
			return r, nil
		}
	}
	err = r.explain(err)
	_ = r.Close()
	if r.NewConn() {
		c.CountOpen(1)
	}
	return nil, err
}

func (r *Response) gotConn(info httptrace.GotConnInfo) {
	r.dialing.Store(false)
	if r.client.CheckPeer {
		if err := netguard.CheckPeer(info.Conn.RemoteAddr()); err != nil {
			r.refuse(info, err)
			return
		}
	}
	if !info.Reused {
		r.newConn.Store(true)
	}
}

// refuse stops a request that is about to be written to a connection.
func (r *Response) refuse(info httptrace.GotConnInfo, why error) {
	r.cancel(why)
	conn := info.Conn
	if secure, ok := conn.(*tls.Conn); ok {
		// HTTP/2 looks at the context before it writes, and the caller's own requests may share the connection.
		if secure.ConnectionState().NegotiatedProtocol == "h2" {
			r.newConn.Store(!info.Reused)
			return
		}
		conn = secure.NetConn()
	}
	_ = conn.Close() // HTTP/1 writes the request whether or not it is cancelled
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

// sweepEvery is how many connections may be left in shared pools between two sweeps.
const sweepEvery = 64

var leftOpen atomic.Int64

// CountOpen notes that n more connections stay open in the transport's pool, and now
// and then closes the idle ones. No setting of net/http bounds idle HTTP/2 connections, and each site is visited once.
func (c *Client) CountOpen(n int) {
	if c.SharedPool && n > 0 && c.CanSweep() && leftOpen.Add(int64(n)) >= sweepEvery {
		leftOpen.Store(0)
		c.Transport.(pool).CloseIdleConnections()
	}
}

type pool interface{ CloseIdleConnections() }

// CanSweep reports whether the transport can close its idle connections, which middleware often hides.
func (c *Client) CanSweep() bool {
	_, ok := c.Transport.(pool)
	return ok
}
