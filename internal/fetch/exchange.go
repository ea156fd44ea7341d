package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/favicon/favicon/internal/netguard"
)

// exchange sends req, and follows no redirect. The timeout covers the body too. Even after an error, r must be closed.
func (r *Response) exchange(c *Client, req *http.Request, timeout time.Duration) error {
	r.checkPeer = c.Base != nil && !c.AllowPrivate && !c.ViaProxy // our own transport checks before it dials
	r.ctx, r.cancel = context.WithCancelCause(req.Context())
	r.timer = time.AfterFunc(timeout, func() { r.cancel(ErrTimeout) })
	trace := &httptrace.ClientTrace{GetConn: func(string) { r.dialing.Store(true) }, GotConn: r.gotConn}
	resp, err := c.transport.RoundTrip(req.WithContext(httptrace.WithClientTrace(r.ctx, trace)))
	if err != nil {
		return r.explain(err)
	}
	if r.Response = resp; resp.Body == nil {
		resp.Body = http.NoBody
	}
	return context.Cause(r.ctx)
}

func (r *Response) gotConn(info httptrace.GotConnInfo) {
	r.dialing.Store(false)
	if r.checkPeer {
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
		r.cancel(cause)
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
