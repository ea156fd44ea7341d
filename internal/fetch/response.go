package fetch

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Reading the rest of an HTTP/1 body keeps its connection. Past these bounds, a new one is cheaper.
const (
	maxDrain     = 64 << 10
	maxDrainTime = 100 * time.Millisecond
)

// A Response is an answer whose body has yet to be read. Reading it gives the bytes as they are on the wire.
type Response struct {
	*http.Response

	origin      origin
	checkPeer   bool
	ctx         context.Context
	cancel      context.CancelCauseFunc
	timer       *time.Timer
	dialing     atomic.Bool
	newConn     atomic.Bool
	read, limit int64 // bytes on the wire
	ended       bool
	inflater    *inflater
}

func (r *Response) Read(p []byte) (int, error) {
	if r.read >= r.limit {
		return 0, ErrLimit
	}
	n, err := r.Body.Read(p[:min(int64(len(p)), r.limit-r.read)])
	r.read += int64(n)
	r.ended = err != nil
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.explain(err)
	}
	return n, err
}

// Close ends the exchange.
func (r *Response) Close() error {
	r.timer.Stop()
	defer r.cancel(nil)
	if r.inflater != nil {
		r.inflater.buffer.Reset(nil)
		inflaters.Put(r.inflater)
		r.inflater = nil
	}
	if r.Response == nil {
		return nil
	}
	return r.Body.Close()
}

// Drain reads what is left of a short body, so that the next request can use its connection.
func (r *Response) Drain() {
	if r.Response == nil || r.ProtoMajor != 1 || r.ended || r.Response.Close || r.Body == http.NoBody || r.ContentLength-r.read > maxDrain {
		return
	}
	r.timer.Reset(maxDrainTime)
	_, _ = io.CopyN(io.Discard, r.Body, maxDrain+1)
}

type inflater struct {
	buffer bufio.Reader
	gzip   gzip.Reader
	flate  io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return &inflater{flate: flate.NewReader(nil)} }}

// EncodingSlack is what gzip may add to a file that does not compress.
const EncodingSlack = 1 << 10

// Content returns the body without its content encoding. It fails with ErrLimit once the bytes on the wire are more
// than a file of limit bytes needs.
func (r *Response) Content(limit int64) (io.Reader, error) {
	r.limit = limit + EncodingSlack
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		r.inflater = inflaters.Get().(*inflater)
		r.inflater.buffer.Reset(r)
		switch err := r.inflater.gzip.Reset(&r.inflater.buffer); {
		case errors.Is(err, io.EOF):
			return http.NoBody, nil
		case err != nil:
			return nil, err
		}
		r.inflater.gzip.Multistream(false) // browsers ignore what follows
		return &r.inflater.gzip, nil
	case "deflate":
		return zlib.NewReader(r)
	case "br", "zstd":
		return nil, fmt.Errorf("the body is compressed with %s, which was not asked for", encoding)
	}
	return r, nil // browsers ignore other labels, such as "utf-8"
}

// headStart fills all but 8 KiB of flate's window, which it hands over only when full.
var headStart = make([]byte, 24<<10)

// Stream is Content for a reader that is likely to stop early. It inflates 8 KiB ahead at first, not 32,
// and does not verify gzip's checksum.
func (r *Response) Stream(limit int64) (io.Reader, error) {
	content, err := r.Content(limit)
	if _, gzipped := content.(*gzip.Reader); !gzipped {
		return content, err
	}
	z := r.inflater // its buffer stands just after the gzip header
	return z.flate, z.flate.(flate.Resetter).Reset(&z.buffer, headStart)
}

// Append adds to data from content until content ends or data is limit bytes long.
func (r *Response) Append(data []byte, content io.Reader, limit int) ([]byte, error) {
	buffer := bytes.NewBuffer(data)
	buffer.Grow(max(int(min(r.ContentLength, int64(limit), 1<<20))-len(data), 0) + bytes.MinRead)
	_, err := buffer.ReadFrom(io.LimitReader(content, int64(limit-len(data))))
	return buffer.Bytes(), err
}

// ReadUpTo returns the first limit bytes of the content.
func (r *Response) ReadUpTo(limit int) ([]byte, error) {
	content, err := r.Content(int64(limit))
	if err != nil {
		return nil, err
	}
	return r.Append(nil, content, limit)
}

// RetryAfter returns the wait that a 429 or 503 asks for, or 0.
func (r *Response) RetryAfter() time.Duration {
	if r.StatusCode != http.StatusTooManyRequests && r.StatusCode != http.StatusServiceUnavailable {
		return 0
	}
	value := r.Header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	seconds, _ := strconv.ParseUint(value, 10, 32) // the most, if it is more
	return time.Duration(seconds) * time.Second
}
