package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// How an exchange fails. An attempt to connect that takes too long matches both of the first two.
var (
	ErrNoConnection       = errors.New("cannot connect")
	ErrTimeout      error = timeoutError{}
	ErrBroken             = errors.New("the connection broke")
)

// ErrLimit ends a body that is longer on the wire than its limit.
var ErrLimit = errors.New("the body is over its limit")

// timeoutError is not context.DeadlineExceeded, which tells callers that their own context ended.
type timeoutError struct{}

func (timeoutError) Error() string { return "timed out (Policy.Timeout)" }
func (timeoutError) Timeout() bool { return true }

// A StatusError is an answer that holds nothing to use.
type StatusError int

func (e StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("status %d %s", int(e), http.StatusText(int(e))))
}

// StatusOf returns 0 unless err is about a status.
func StatusOf(err error) StatusError {
	status, _ := errors.AsType[StatusError](err)
	return status
}

// Temporary reports whether the status says nothing of the file: it is about the moment, or the way there.
func (e StatusError) Temporary() bool {
	switch e {
	case http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	}
	return e >= http.StatusInternalServerError
}

// Refusal reports whether the server will not serve this robot.
func (e StatusError) Refusal() bool {
	return e == http.StatusUnauthorized || e == http.StatusForbidden || e == http.StatusUnavailableForLegalReasons
}

// IsTemporary reports whether a server that was reached may do better another time.
func IsTemporary(err error) bool {
	return StatusOf(err).Temporary() || errors.Is(err, ErrTimeout) || errors.Is(err, ErrBroken)
}
