package bulk

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/favicon/favicon"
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

func TestJobNameHasEachFieldOfThePolicy(t *testing.T) {
	plain := new(run).jobName("", "a.com")
	for field := range reflect.TypeFor[favicon.Policy]().Fields() {
		var r run
		switch value := reflect.ValueOf(&r.Options.Policy).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.Bool:
			value.SetBool(true)
		case reflect.String:
			value.SetString("x")
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		default:
			value.SetInt(1)
		}
		if r.jobName("", "a.com") == plain {
			t.Errorf("a run would be resumed under another %s", field.Name)
		}
	}
}
