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

	fetcher     *Fetcher
	from        *Contact
	ctx         context.Context
	cancel      context.CancelCauseFunc
	timer       *time.Timer
	dialing     atomic.Bool
	newConn     atomic.Bool
	read, limit int64 // bytes on the wire
	inflater    *inflater
}

func (r *Response) Read(p []byte) (int, error) {
	if r.read >= r.limit {
		return 0, ErrLimit
	}
	n, err := r.Body.Read(p[:min(int64(len(p)), r.limit-r.read)])
	r.read += int64(n)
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
	return r.Body.Close()
}

// Drain reads what is left of a short body, so that the next request can use its connection.
func (r *Response) Drain() {
	if r.ProtoMajor == 1 && !r.Response.Close && r.ContentLength-r.read <= maxDrain {
		r.timer.Reset(maxDrainTime)
		_, _ = io.CopyN(io.Discard, r.Body, maxDrain+1)
	}
}

type inflater struct {
	buffer bufio.Reader
	gzip   gzip.Reader
	flate  io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return &inflater{flate: flate.NewReader(nil)} }}

// Content returns the body without its content encoding. It fails with ErrLimit once the bytes on the wire are more
// than a file of limit bytes needs.
func (r *Response) Content(limit int64) (io.Reader, error) {
	r.limit = limit + 1<<10 // what gzip may add to a file that does not compress
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		z := inflaters.Get().(*inflater)
		r.inflater = z
		z.buffer.Reset(r)
		if err := z.gzip.Reset(&z.buffer); errors.Is(err, io.EOF) {
			return http.NoBody, nil
		} else if err != nil {
			return nil, err
		}
		z.gzip.Multistream(false) // browsers ignore what follows
		return &z.gzip, nil
	case "deflate":
		return zlib.NewReader(r)
	case "br", "zstd":
		return nil, fmt.Errorf("the body is compressed with %s, which was not asked for", encoding)
	}
	return r, nil // browsers ignore other labels, such as "utf-8"
}

// flate hands over its window only when that is full. With this in it, a reader that stops early costs 8 KiB, not 32.
var headStart = make([]byte, 24<<10)

// Stream is Content for a reader that is likely to stop early, and so does not verify gzip's checksum.
func (r *Response) Stream(limit int64) (io.Reader, error) {
	content, err := r.Content(limit)
	if _, gzipped := content.(*gzip.Reader); !gzipped {
		return content, err
	}
	z := r.inflater // its buffer stands just after the gzip header
	return z.flate, z.flate.(flate.Resetter).Reset(&z.buffer, headStart)
}

// ReadAll returns the content, or limit+1 bytes of a longer one. If sniff is set, it sees the first 512 bytes,
// and no more is read of a file that it refuses, or whose declared length is over the limit.
func (r *Response) ReadAll(limit int64, sniff func(start []byte) error) ([]byte, error) {
	content, err := r.Content(limit)
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, max(min(r.ContentLength, limit+1, 1<<20), 0)+bytes.MinRead))
	if sniff != nil {
		if _, err = data.ReadFrom(io.LimitReader(content, 512)); err == nil {
			err = sniff(data.Bytes())
		}
		if err == nil && r.ContentLength > r.limit {
			err = ErrLimit
		}
	}
	if err == nil {
		_, err = data.ReadFrom(io.LimitReader(content, limit+1-int64(data.Len())))
	}
	return data.Bytes(), err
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
