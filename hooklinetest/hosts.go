package hooklinetest

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Hosts is a [hookline.Resolver] that knows only the names in it, so that a test asks no DNS server.
type Hosts map[string][]netip.Addr

// LookupNetIP implements [hookline.Resolver].
func (h Hosts) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if answer, ok := h[strings.TrimSuffix(host, ".")]; ok {
		return slices.Clone(answer), nil
	}
	return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
}
