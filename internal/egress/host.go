package egress

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxNameLength = 253

var (
	// Underscores are not legal in host names, but are in use.
	namePattern = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)
	// C resolvers read 127.1, 0x7f000001 and 2130706433 as addresses.
	numericEnding = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)

	localSuffixes = []string{".localhost", ".local", ".localdomain", ".internal", ".home.arpa", ".onion"}
)

// cutPort splits "host:port" or "[host]:port". The host keeps its brackets.
func cutPort(authority string) (host, port string, found bool) {
	colon := strings.LastIndexByte(authority, ':')
	if colon <= strings.LastIndexByte(authority, ']') {
		return authority, "", false
	}
	return authority[:colon], authority[colon+1:], true
}

// cutBrackets returns what is between the brackets of "[host]", or else host itself.
func cutBrackets(host string) (inner string, found bool) {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		return host[1 : len(host)-1], true
	}
	return host, false
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || text[0] == '0' {
		return 0, errors.New("the port must be a number from 1 to 65535, without leading zeros")
	}
	return uint16(port), nil
}

// parseLiteral accepts a dotted-decimal IPv4 address, or an IPv6 address that was in brackets.
func parseLiteral(text string, bracketed bool) (netip.Addr, error) {
	addr, err := netip.ParseAddr(text)
	switch {
	case err != nil:
		return netip.Addr{}, errors.New("the host is not a valid IP address")
	case addr.Is6() != bracketed:
		return netip.Addr{}, errors.New("an IPv6 address goes in brackets, and an IPv4 address does not")
	case addr.Zone() != "":
		return netip.Addr{}, errors.New("an IPv6 address may not have a zone")
	case addr.Is4In6():
		return netip.Addr{}, errors.New("an IPv4 address may not be written as IPv6")
	}
	return addr, nil
}

// isLiteral reports whether host, without brackets, is meant as an address and not as a name.
func isLiteral(host string, bracketed bool) bool {
	_, err := netip.ParseAddr(host)
	return bracketed || err == nil
}

// parseName returns an ASCII host name in lower case.
func parseName(text string) (string, error) {
	name := strings.ToLower(text)
	switch {
	case name == "":
		return "", errors.New("the host is missing")
	case !isASCII(text) || len(name) > maxNameLength || !namePattern.MatchString(name):
		return "", errors.New("the host must be labels of 1 to 63 ASCII letters, digits, hyphens or underscores with single dots between them, 253 characters at most")
	case numericEnding.MatchString(name):
		return "", errors.New("the host ends in a number, so it is neither a DNS name nor an IP address in standard form")
	}
	return name, nil
}

func isPublicName(name string) bool {
	return strings.Contains(name, ".") && !slices.ContainsFunc(localSuffixes, func(suffix string) bool {
		return strings.HasSuffix(name, suffix)
	})
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '\x7f' })
}
