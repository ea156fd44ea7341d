package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync/atomic"
	"time"
)

// A network gives each lookup a cold transport, and counts its connections.
type network func(s site, connections *atomic.Int64) http.RoundTripper

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func inMemory(s site, _ *atomic.Int64) http.RoundTripper {
	return roundTripFunc(func(req *http.Request) (*http.Response, error) {
		status, header, body := s.answer(req, false)
		return &http.Response{
			StatusCode: status, ProtoMajor: 2, Header: header, Request: req,
			ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
		}, nil
	})
}

// overTLS dials the server whatever the name, and adds delay to each round trip.
func overTLS(server string, http2 bool, delay time.Duration) network {
	return func(_ site, connections *atomic.Int64) http.RoundTripper {
		return &http.Transport{
			ForceAttemptHTTP2: http2,
			TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, // one certificate serves every name
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				connections.Add(1)
				time.Sleep(delay)
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", server)
				if err != nil || delay == 0 {
					return conn, err
				}
				return delayReads(conn, delay), nil
			},
		}
	}
}

// delayReads passes on what arrives on conn after delay, without limiting its rate.
func delayReads(conn net.Conn, delay time.Duration) net.Conn {
	type packet struct {
		data []byte
		due  time.Time
	}
	near, far := net.Pipe()
	inFlight := make(chan packet, 1000)
	go func() {
		defer close(inFlight)
		for buf := make([]byte, 64<<10); ; {
			n, err := conn.Read(buf)
			if err != nil {
				return
			}
			inFlight <- packet{bytes.Clone(buf[:n]), time.Now().Add(delay)}
		}
	}()
	go func() {
		defer far.Close()
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = far.Write(p.data)
		}
	}()
	go func() {
		defer conn.Close()
		_, _ = io.Copy(conn, far)
	}()
	return near
}

// startServer serves the sites from a second process, whose CPU time is not counted. It ends when this one does.
func startServer() (address string, keepOpen io.Closer, err error) {
	cmd := exec.Command(os.Args[0], "-serve")
	keepOpen, _ = cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err = cmd.Start(); err == nil {
		_, err = fmt.Fscanln(stdout, &address)
	}
	return address, keepOpen, err
}

func serve(sites []site) {
	mux := http.NewServeMux()
	for _, s := range sites {
		mux.HandleFunc(s.host()+"/", func(w http.ResponseWriter, req *http.Request) {
			status, header, body := s.answer(req, true)
			maps.Copy(w.Header(), header)
			w.WriteHeader(status)
			_, _ = w.Write(body)
		})
	}
	server := httptest.NewUnstartedServer(mux)
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	fmt.Println(server.Listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
}
