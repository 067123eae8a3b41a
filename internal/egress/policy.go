// Package egress decides where a webhook may go and sends it there.
//
// [Policy] is the pure guard. [Client] resolves a name, has the policy judge the whole answer, and
// connects only to an address from that answer, while TLS and the Host header keep the name.
package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
)

// Policy says which destinations are allowed. The zero value allows public HTTPS on port 443.
//
// Its errors name the cause and never repeat a URL's login, path or query.
type Policy struct {
	// Ports are the ports allowed for public destinations. Empty means 443.
	Ports []uint16
	// Private opens chosen private destinations.
	Private PrivateTargets
}

// Parse normalises a URL and applies every rule that needs no DNS answer.
func (p Policy) Parse(raw string) (Target, error) {
	t, err := parseTarget(raw)
	if err != nil {
		return Target{}, err
	}
	if err := p.checkURL(t); err != nil {
		return Target{}, err
	}
	return t, nil
}

// Check judges a target together with its DNS answer; one bad address refuses the whole answer.
// An IP literal is its own answer. Check does not rely on t having been parsed under this policy.
//
// The error may name internal addresses, so it is for operators; see [Client.CheckOnSave].
func (p Policy) Check(t Target, answer []netip.Addr) error {
	if t.literal.IsValid() {
		answer = []netip.Addr{t.literal}
	}
	if len(answer) == 0 {
		return fmt.Errorf("the host %q does not resolve", t.host)
	}
	if p.Private.covers(t, answer) {
		return nil
	}
	if p.Private.listsName(t) {
		return fmt.Errorf("%s is a listed private target, so it must resolve only to private or loopback addresses that are not cloud metadata; it resolves to %s", t.authority, joinAddresses(answer))
	}
	err := p.checkPublic(t, answer)
	if err != nil && p.Private.mayCover(t) {
		return fmt.Errorf("no one private target covers %s, and %w", joinAddresses(answer), err)
	}
	return err
}

// checkURL refuses a target that no DNS answer could make acceptable.
func (p Policy) checkURL(t Target) error {
	if p.Private.mayCover(t) {
		return nil
	}
	return p.checkPublicURL(t)
}

func (p Policy) checkPublic(t Target, answer []netip.Addr) error {
	if err := p.checkPublicURL(t); err != nil {
		return err
	}
	for _, addr := range answer {
		if !isPublic(addr) {
			return fmt.Errorf("%s resolves to %s, which is %s", t.host, addr, describe(addr))
		}
	}
	return nil
}

func (p Policy) checkPublicURL(t Target) error {
	ports := p.Ports
	if len(ports) == 0 {
		ports = []uint16{httpsPort}
	}
	switch {
	case t.literal.IsValid():
		return errors.New("the URL must name its host by public DNS, not by an IP address, unless it is a listed private target")
	case !t.secure:
		return errors.New("the URL must use https, unless it is a listed private target")
	case !isPublicName(t.host):
		return fmt.Errorf("the host %q is not a public DNS name or a listed private target", t.host)
	case !slices.Contains(ports, t.port):
		return fmt.Errorf("port %d is not allowed; use one of %v", t.port, slices.Clone(ports))
	}
	return nil
}
