package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

const maxPrivateTargets = 32

// PrivateTargets lists the private destinations that an operator has opened. The zero value opens none.
type PrivateTargets struct {
	entries []privateEntry
}

// privateEntry opens either a name or a network.
type privateEntry struct {
	name                string
	network             netip.Prefix
	firstPort, lastPort uint16
}

// ParsePrivateTargets reads up to 32 comma-separated entries of the forms host:port,
// IPv4[/CIDR]:port[-port] and [IPv6[/CIDR]]:port[-port].
func ParsePrivateTargets(list string) (PrivateTargets, error) {
	var entries []privateEntry
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if len(entries) == maxPrivateTargets {
			return PrivateTargets{}, fmt.Errorf("entry %q: the list may hold %d entries at most", text, maxPrivateTargets)
		}
		entry, err := parsePrivateEntry(text)
		if err != nil {
			return PrivateTargets{}, fmt.Errorf("entry %q: %w", text, err)
		}
		entries = append(entries, entry)
	}
	return PrivateTargets{entries}, nil
}

// Len returns the number of entries.
func (p PrivateTargets) Len() int { return len(p.entries) }

// mayCover reports whether there is a DNS answer for which an entry covers t.
func (p PrivateTargets) mayCover(t Target) bool {
	if t.literal.IsValid() {
		return p.covers(t, []netip.Addr{t.literal})
	}
	return slices.ContainsFunc(p.entries, func(e privateEntry) bool { return e.appliesTo(t) })
}

// covers reports whether one entry alone holds the whole answer; entries do not add up.
func (p PrivateTargets) covers(t Target, answer []netip.Addr) bool {
	return slices.ContainsFunc(p.entries, func(e privateEntry) bool { return e.appliesTo(t) && e.holds(answer) })
}

// listsName reports whether an entry names t's host and port, which binds them to private addresses.
func (p PrivateTargets) listsName(t Target) bool {
	return slices.ContainsFunc(p.entries, func(e privateEntry) bool { return e.name != "" && e.appliesTo(t) })
}

func (e privateEntry) appliesTo(t Target) bool {
	return e.firstPort <= t.port && t.port <= e.lastPort && (e.name == "" || e.name == t.host)
}

func (e privateEntry) holds(answer []netip.Addr) bool {
	for _, addr := range answer {
		if !isEligible(addr) || (e.name == "" && !e.network.Contains(addr)) {
			return false
		}
	}
	return true
}

func parsePrivateEntry(text string) (e privateEntry, err error) {
	if strings.Contains(text, "://") {
		return e, errors.New("write host:port, not a URL")
	}
	host, ports, found := cutPort(text)
	if !found {
		return e, errors.New("the port is missing; write host:port")
	}
	if e.firstPort, e.lastPort, err = parsePortRange(ports); err != nil {
		return e, err
	}

	host, bracketed := cutBrackets(host)
	if strings.Contains(host, "/") || isLiteral(host, bracketed) {
		e.network, err = parsePrivateNetwork(host, bracketed)
		return e, err
	}
	if strings.Contains(ports, "-") {
		return e, errors.New("a host name takes one port, not a range")
	}
	e.name, err = parseName(host)
	return e, err
}

func parsePortRange(text string) (first, last uint16, err error) {
	firstText, lastText, isRange := strings.Cut(text, "-")
	if first, err = parsePort(firstText); err != nil || !isRange {
		return first, first, err
	}
	if last, err = parsePort(lastText); err == nil && last < first {
		err = errors.New("the port range must go from low to high")
	}
	return first, last, err
}

func parsePrivateNetwork(text string, bracketed bool) (netip.Prefix, error) {
	base, _, hasLength := strings.Cut(text, "/")
	if strings.HasSuffix(base, "]") {
		return netip.Prefix{}, errors.New("the prefix length goes inside the brackets")
	}
	addr, err := parseLiteral(base, bracketed)
	if err != nil {
		return netip.Prefix{}, err
	}
	network := only(addr)
	if hasLength {
		if network, err = netip.ParsePrefix(text); err != nil {
			return netip.Prefix{}, fmt.Errorf("the prefix length must be a number from 0 to %d", addr.BitLen())
		}
	}
	switch {
	case network != network.Masked():
		return netip.Prefix{}, fmt.Errorf("the address is not the base of its network, %s", network.Masked())
	case touchesMetadata(network):
		return netip.Prefix{}, errors.New("it includes a cloud metadata address")
	case !inPrivateSpace(network):
		return netip.Prefix{}, errors.New("only RFC 1918, unique-local and loopback addresses can be opened")
	}
	return network, nil
}
