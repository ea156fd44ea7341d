// Package netguard decides which addresses a lookup may reach. It never resolves a name.
package netguard

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"code.dny.dev/ssrf"
)

// ErrPrivate is matched by every refusal.
var ErrPrivate = errors.New("not a public address")

var ranges = ssrf.New()

func refuse(what string) error {
	return fmt.Errorf("%s is %w (Policy.AllowPrivate permits it)", what, ErrPrivate)
}

// IsLocalName reports whether host, in lower case, is a name that only a private network resolves.
func IsLocalName(host string) bool {
	host = strings.TrimRight(host, ".")
	if !strings.Contains(host, ".") || host == "home.arpa" {
		return true
	}
	for _, suffix := range [...]string{".localhost", ".local", ".internal", ".home.arpa", ".lan", ".home", ".corp", ".intranet", ".private"} {
		if strings.HasSuffix(host, suffix) {
			return true
		}
	}
	return false
}

// Literal returns the address that host spells, if it spells one. IPv6 comes without brackets.
func Literal(host string) (netip.Addr, bool) {
	// ParseAddr allocates its error, and most hosts are names.
	if host == "" || (host[len(host)-1] > '9' && !strings.Contains(host, ":")) {
		return netip.Addr{}, false
	}
	addr, err := netip.ParseAddr(host)
	return addr, err == nil
}

// CheckHost refuses a local name, a non-public literal and a privileged port. An empty port is the scheme's own.
func CheckHost(host, port string) error {
	if port != "" {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || !isWebPort(uint16(n)) {
			return refuse("port " + port + " of " + host)
		}
	}
	if addr, ok := Literal(host); ok {
		if !isPublic(addr) {
			return refuse(host)
		}
	} else if IsLocalName(host) {
		return refuse(host)
	}
	return nil
}

// CheckURL is CheckHost for a URL's host.
func CheckURL(u *url.URL) error {
	return CheckHost(strings.ToLower(u.Hostname()), u.Port())
}

// Control is a [net.Dialer] Control function: it refuses an address before a packet is sent.
func Control(_, address string, _ syscall.RawConn) error {
	if peer, err := netip.ParseAddrPort(address); err != nil || !isPublic(peer.Addr()) || !isWebPort(peer.Port()) {
		return refuse(address)
	}
	return nil
}

// CheckPeer refuses the far end of a connection that someone else made. A peer with no IP address is refused too.
func CheckPeer(addr net.Addr) error {
	if addr == nil || Control("", addr.String(), nil) != nil {
		return fmt.Errorf("the peer %v is %w (Policy.AllowPrivate permits it, as does Policy.ViaProxy for a proxy)", addr, ErrPrivate)
	}
	return nil
}

func isWebPort(port uint16) bool { return port == 80 || port == 443 || port >= 1024 }

func isPublic(addr netip.Addr) bool {
	// An IPv6-only network reaches every IPv4 site through NAT64, so the embedded address decides.
	if ssrf.IPv6NAT64Prefix.Contains(addr) {
		bytes := addr.As16()
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return addr.IsValid() && ranges.SafeAddr(addr.Unmap()) == nil
}
