package fetch

import (
	"bufio"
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

// ErrLimit ends a body that is longer on the wire than its limit.
var ErrLimit = errors.New("the body is over its limit")

// A Response is an answer whose body has yet to be read. Reading it gives the bytes as they are on the wire.
type Response struct {
	*http.Response

	origin    origin
	checkPeer bool
	ctx       context.Context
	cancel    context.CancelCauseFunc
	timer     *time.Timer
	dialing   atomic.Bool
	newConn   atomic.Bool
	read      int64
	ended     bool
	inflater  *inflater
}

func (r *Response) Read(p []byte) (int, error) {
	n, err := r.Body.Read(p)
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
	_, _ = io.CopyN(io.Discard, r, maxDrain+1)
}

type inflater struct {
	buffer bufio.Reader
	gzip   gzip.Reader
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

// EncodingSlack is what gzip may add to a file that does not compress.
const EncodingSlack = 1 << 10

// Content returns the body without its content encoding. It fails with ErrLimit once the bytes on the wire are more
// than a file of limit bytes needs.
func (r *Response) Content(limit int64) (io.Reader, error) {
	limit += EncodingSlack
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		r.inflater = inflaters.Get().(*inflater)
		r.inflater.buffer.Reset(&limited{r, limit})
		switch err := r.inflater.gzip.Reset(&r.inflater.buffer); {
		case errors.Is(err, io.EOF):
			return http.NoBody, nil
		case err != nil:
			return nil, err
		}
		r.inflater.gzip.Multistream(false) // browsers ignore what follows
		return &r.inflater.gzip, nil
	case "deflate":
		return zlib.NewReader(&limited{r, limit})
	case "br", "zstd":
		return nil, fmt.Errorf("the body is compressed with %s, which was not asked for", encoding)
	}
	return &limited{r, limit}, nil // browsers ignore other labels, such as "utf-8"
}

// limited is io.LimitedReader with an error that tells the limit from the end.
type limited struct {
	body io.Reader
	left int64
}

func (l *limited) Read(p []byte) (int, error) {
	if l.left <= 0 {
		return 0, ErrLimit
	}
	n, err := l.body.Read(p[:min(int64(len(p)), l.left)])
	l.left -= int64(n)
	return n, err
}

// Append adds to data from content until content ends or data is limit bytes long. It sizes data from Content-Length.
func (r *Response) Append(data []byte, content io.Reader, limit int) ([]byte, error) {
	for len(data) < limit {
		if len(data) == cap(data) {
			size := int(min(r.ContentLength, 1<<20)) + 1
			if size <= len(data) {
				size = max(4*len(data), 2<<10)
			}
			data = append(make([]byte, 0, min(size, limit)), data...)
		}
		n, err := content.Read(data[len(data):min(cap(data), limit)])
		if data = data[:len(data)+n]; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return data, err
		}
	}
	return data, nil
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
