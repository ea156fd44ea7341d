package netguard

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"testing"
)

// No address here is dialled: these functions only classify.
func TestAddresses(t *testing.T) {
	for address, public := range map[string]bool{
		"93.184.215.14:443": true, "93.184.215.14:80": true, "93.184.215.14:1024": true, "[2606:2800:21f::1]:443": true,
		"[::ffff:93.184.215.14]:443": true, "[64:ff9b::93.184.215.14]:443": true,

		"93.184.215.14:25": false, "93.184.215.14:1023": false, "93.184.215.14:0": false,
		"127.0.0.1:80": false, "0.0.0.0:80": false, "10.1.2.3:80": false, "172.16.0.1:80": false, "192.168.1.1:80": false,
		"169.254.169.254:80": false, "100.64.0.1:80": false, "198.18.0.1:80": false, "224.0.0.1:80": false, "255.255.255.255:80": false,
		"[::1]:80": false, "[::]:80": false, "[fc00::1]:80": false, "[fe80::1%eth0]:80": false, "[ff02::1]:80": false,
		"[::ffff:127.0.0.1]:80": false, "[::127.0.0.1]:80": false, "[64:ff9b::10.0.0.1]:80": false, "[2002:7f00:1::]:80": false,
	} {
		for name, err := range map[string]error{
			"Control":   Control("tcp", address, nil),
			"CheckPeer": CheckPeer(net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address))),
			"CheckURL":  CheckURL(&url.URL{Host: address}),
		} {
			if public && err != nil || !public && !errors.Is(err, ErrPrivate) {
				t.Errorf("%s(%s) = %v", name, address, err)
			}
		}
	}
}

func TestNames(t *testing.T) {
	for host, public := range map[string]bool{
		"example.com": true, "example.com.": true, "local.example.com": true, "internal.example.com:8443": true, "a.x1": true,

		"localhost": false, "LOCALHOST.": false, "intranet": false, "a.localhost": false, "printer.local": false,
		"metadata.google.internal.": false, "nas.home.arpa": false, "example.com:22": false, "example.com:99999": false, "": false,
	} {
		if err := CheckURL(&url.URL{Host: host}); (err == nil) != public {
			t.Errorf("CheckURL(%q) = %v", host, err)
		}
	}
}

func TestPeerWithoutAddressIsRefused(t *testing.T) {
	for _, peer := range []net.Addr{nil, &net.TCPAddr{Port: 443}, &net.UnixAddr{Name: "proxy.sock"}} {
		if err := CheckPeer(peer); !errors.Is(err, ErrPrivate) {
			t.Errorf("CheckPeer(%v) = %v", peer, err)
		}
	}
}
