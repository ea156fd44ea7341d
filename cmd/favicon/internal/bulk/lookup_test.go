package bulk

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestLackOfSocketsIsNoResult(t *testing.T) {
	lack := &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("socket", syscall.EMFILE)}
	for _, failure := range []error{lack, &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Name: "a.com", Err: lack.Error()}}} {
		var stdout strings.Builder
		err := Job{
			List: io.NopCloser(strings.NewReader("a.com")), Workers: 1, Out: t.TempDir(), Stdout: &stdout, Stderr: io.Discard,
			Client: &http.Client{Transport: &http.Transport{
				DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, failure },
			}},
			Encode: func(r Result) (string, []byte) { return "unreachable", []byte(r.Err.Error()) },
		}.Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "lower --workers") || stdout.Len() > 0 {
			t.Errorf("%v: printed %q, and ended with %v", failure, &stdout, err)
		}
	}
}
