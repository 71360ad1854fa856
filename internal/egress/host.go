// Package egress is the only way from a sandbox to a network: a proxy in the worker, which reaches
// the hosts on its list and no others.
package egress

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Host is a name, *.domain or address, with a port unless it means both 80 and 443. A Harbor task may
// also list a block of addresses, such as 10.1.0.0/16.
type Host string

// Anywhere is every host and port but those of the worker's own machine and link. No contract can
// name it: it is what a benchmark may grant to a task that wants open network.
const Anywhere Host = "*"

var hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_-]+)*$`)

// ParseHost reads a host as a user writes it.
func ParseHost(text string) (Host, error) {
	name, port := Host(strings.ToLower(strings.TrimSpace(text))).split()
	number, err := strconv.ParseUint(port, 10, 16)
	_, notAddress := netip.ParseAddr(name)
	if port != "" && (err != nil || number == 0) || notAddress != nil && !hostName.MatchString(name) {
		return "", fmt.Errorf("must be a host with no scheme or path, such as pypi.org, '*.example.com' or mirror.example.com:8443, not %q", text)
	}
	if port == "" {
		return Host(name), nil
	}
	return Host(net.JoinHostPort(name, strconv.FormatUint(number, 10))), nil
}

// At is the Host that would allow a connection.
func At(name, port string) Host {
	if name = strings.TrimSuffix(strings.ToLower(name), "."); port == "" || port == "80" || port == "443" {
		return Host(name)
	}
	return Host(net.JoinHostPort(name, port))
}

// literal reports whether a host that a sandbox has named is one host, which a contract could list.
func (h Host) literal() bool {
	_, malformed := ParseHost(string(h))
	return malformed == nil && len(h) < 256 && !strings.Contains(string(h), "*")
}

func (h Host) split() (name, port string) {
	name, port, err := net.SplitHostPort(string(h))
	if err != nil {
		name = strings.Trim(string(h), "[]")
	}
	return strings.TrimSuffix(name, "."), port
}

func (h Host) allows(name, port string) bool {
	if block, err := netip.ParsePrefix(string(h)); err == nil || h == Anywhere {
		address, _ := netip.ParseAddr(name)
		return (h == Anywhere || block.Contains(address)) && !Host(name).Local()
	}
	listed, listedPort := h.split()
	domain, wild := strings.CutPrefix(listed, "*")
	// An address is listed for all of its ports, as one on loopback is seldom of use on the web's.
	anyPort := listedPort == "" && (port == "80" || port == "443" || h.Local())
	return (name == listed || wild && strings.HasSuffix(name, domain)) && (port == listedPort || anyPort)
}

// Local reports whether the host is, literally, this machine or its link.
func (h Host) Local() bool {
	name, _ := h.split()
	address, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && local(address)
}

// cloudMetadata are the services that hand out a machine's credentials from outside the link-local range.
var cloudMetadata = []netip.Addr{netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("100.100.100.200"), netip.MustParseAddr("168.63.129.16")}

var thisNetwork = netip.MustParsePrefix("0.0.0.0/8")

func local(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return !address.IsGlobalUnicast() || thisNetwork.Contains(address) || slices.Contains(cloudMetadata, address)
}

// mayDial is the rule on what a name has resolved to. Whoever owns a listed name could point it at
// the worker's own machine, so such an address passes only where it is itself listed.
func mayDial(list []Host, to netip.AddrPort) bool {
	address, port := to.Addr().Unmap(), strconv.Itoa(int(to.Port()))
	return !local(address) || slices.ContainsFunc(list, func(h Host) bool {
		return h.allows(address.String(), port) || address.IsLoopback() && h.allows("localhost", port)
	})
}

// Line is the line of a contract, under key, that lists these hosts.
func Line(key string, hosts ...[]Host) string {
	var words []string
	for _, host := range slices.Concat(hosts...) {
		word := string(host)
		if strings.ContainsAny(word, "*:") {
			word = strconv.Quote(word)
		}
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return fmt.Sprintf("%s: [%s]", key, strings.Join(words, ", "))
}
