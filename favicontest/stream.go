package favicontest

import (
	"context"
	"io"
	"net/http"
	"strconv"
)

// serve runs handler as a server would, and returns once it has sent its header.
func serve(handler http.Handler, req *http.Request) (*http.Response, error) {
	ctx, hangUp := context.WithCancel(req.Context())
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	w := &streamWriter{header: http.Header{}, body: writer, sent: make(chan struct{})}
	w.response = &http.Response{Proto: "HTTP/2.0", ProtoMajor: 2, Request: req, Body: body{reader, hangUp}}

	served := req.Clone(ctx)
	served.Host, served.RequestURI = req.URL.Host, req.URL.RequestURI()
	if served.Body == nil {
		served.Body = http.NoBody
	}
	broken := make(chan struct{})
	go func() {
		defer func() {
			_ = served.Body.Close()
			switch cause := recover(); cause {
			case nil:
				w.WriteHeader(http.StatusOK)
				writer.CloseWithError(ctx.Err())
			case http.ErrAbortHandler:
				writer.CloseWithError(io.ErrUnexpectedEOF)
				if w.response.StatusCode == 0 {
					close(broken)
				}
			default:
				panic(cause)
			}
		}()
		handler.ServeHTTP(w, served)
	}()

	err := io.ErrUnexpectedEOF
	select {
	case <-w.sent:
		if err = ctx.Err(); err == nil {
			return w.response, nil
		}
	case <-broken:
	case <-ctx.Done():
		err = ctx.Err()
	}
	hangUp()
	return nil, err
}

type body struct {
	io.Reader
	hangUp func()
}

func (b body) Close() error {
	b.hangUp()
	return nil
}

type streamWriter struct {
	header   http.Header
	body     *io.PipeWriter
	response *http.Response
	sent     chan struct{}
}

func (w *streamWriter) Header() http.Header { return w.header }
func (w *streamWriter) Flush()              { w.WriteHeader(http.StatusOK) }

func (w *streamWriter) WriteHeader(status int) {
	r := w.response
	if r.StatusCode != 0 {
		return
	}
	r.StatusCode, r.Status = status, strconv.Itoa(status)+" "+http.StatusText(status)
	r.Header, r.ContentLength = w.header.Clone(), -1
	if length, err := strconv.ParseInt(r.Header.Get("Content-Length"), 10, 64); err == nil {
		r.ContentLength = length
	}
	close(w.sent)
}

func (w *streamWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if len(p) == 0 {
		return 0, nil
	}
	return w.body.Write(p)
}
