package egress

import (
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

var (
	// specialPurpose knows the IANA special-purpose registries.
	specialPurpose = ssrf.New()

	// privateSpace is all that a private target may open.
	privateSpace = []netip.Prefix{
		netip.MustParsePrefix("10.0.0.0/8"),
		netip.MustParsePrefix("172.16.0.0/12"),
		netip.MustParsePrefix("192.168.0.0/16"),
		netip.MustParsePrefix("127.0.0.0/8"),
		netip.MustParsePrefix("fc00::/7"),
		netip.MustParsePrefix("::1/128"),
	}

	// cloudMetadata is never reachable, though some of it lies in public or unique-local space.
	cloudMetadata = []netip.Prefix{
		netip.MustParsePrefix("169.254.169.254/32"),     // most clouds
		netip.MustParsePrefix("100.100.100.200/32"),     // Alibaba
		netip.MustParsePrefix("168.63.129.16/32"),       // Azure
		netip.MustParsePrefix("fd00:ec2::/32"),          // AWS
		netip.MustParsePrefix("fd20:ce::254/128"),       // Google
		netip.MustParsePrefix("fd00:c1::a9fe:a9fe/128"), // Oracle
	}
)

// isPublic is false for every zoned or IPv4-mapped address.
func isPublic(addr netip.Addr) bool {
	return addr.IsValid() && specialPurpose.SafeAddr(addr) == nil && !touchesMetadata(only(addr))
}

// isEligible reports whether a private target may open addr.
func isEligible(addr netip.Addr) bool {
	return addr.Zone() == "" && inPrivateSpace(only(addr)) && !touchesMetadata(only(addr))
}

func inPrivateSpace(network netip.Prefix) bool {
	return slices.ContainsFunc(privateSpace, func(space netip.Prefix) bool {
		return network.Bits() >= space.Bits() && space.Contains(network.Addr())
	})
}

func touchesMetadata(network netip.Prefix) bool {
	return slices.ContainsFunc(cloudMetadata, network.Overlaps)
}

// only returns the network that holds addr alone.
func only(addr netip.Addr) netip.Prefix {
	return netip.PrefixFrom(addr, addr.BitLen())
}

// describe names the kind of an address that is not public.
func describe(addr netip.Addr) string {
	switch {
	case touchesMetadata(only(addr)):
		return "a cloud metadata address"
	case addr.IsLoopback():
		return "a loopback address"
	case addr.IsPrivate():
		return "a private address"
	case addr.IsLinkLocalUnicast():
		return "a link-local address"
	case addr.IsMulticast():
		return "a multicast address"
	default:
		return "a special-purpose address"
	}
}

func joinAddresses(addrs []netip.Addr) string {
	texts := make([]string, len(addrs))
	for i, addr := range addrs {
		texts[i] = addr.String()
	}
	return strings.Join(texts, ", ")
}
