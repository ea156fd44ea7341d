// Package dnstest resolves names from memory, so that tests and benchmarks send no query.
package dnstest

import (
	"context"
	"encoding/binary"
	"io"
	"net"

	"golang.org/x/net/dns/dnsmessage"
)

// Resolver gives every name the one address.
func Resolver(address [4]byte) *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answer(server, address)
		return client, nil
	}}
}

func answer(conn net.Conn, address [4]byte) {
	defer conn.Close()
	var length uint16
	if binary.Read(conn, binary.BigEndian, &length) != nil {
		return
	}
	query, _ := io.ReadAll(io.LimitReader(conn, int64(length)))
	var m dnsmessage.Message
	if m.Unpack(query) != nil {
		return
	}
	m.Response, m.RecursionAvailable = true, true
	if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
		m.Answers = append(m.Answers, dnsmessage.Resource{
			Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: address},
		})
	}
	reply, _ := m.Pack()
	_ = binary.Write(conn, binary.BigEndian, uint16(len(reply)))
	_, _ = conn.Write(reply)
}
