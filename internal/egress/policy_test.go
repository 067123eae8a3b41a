package egress

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func judge(p Policy, raw, answer string) error {
	target, err := p.Parse(raw)
	if err != nil {
		return err
	}
	return p.Check(target, addresses(answer))
}

func TestAddressCases(t *testing.T) {
	t.Parallel()
	for _, row := range cases("addresses.tsv") {
		raw, policy, answer, allowed, why := row[0], policyWith(row[1]), row[2], row[3] == "allow", row[4]
		if err := judge(policy, raw, answer); (err == nil) != allowed {
			t.Errorf("%.80s resolving to %s: got %v, want %s (%s)", raw, answer, err, row[3], why)
		}

		// The client dials for exactly the same rows, but for mapped answers, which it unmaps first.
		target, err := parseTarget(raw)
		if err != nil || slices.ContainsFunc(addresses(answer), netip.Addr.Is4In6) {
			continue
		}
		n := networkTo("").resolveTo(answer)
		got := must(NewClient(Options{Policy: policy, Resolver: n, Dial: n.dial})).Post(t.Context(), Request{Target: target})
		if (got.Error != ErrorBlocked) != allowed || (len(n.dialled()) > 0) != allowed {
			t.Errorf("%.80s resolving to %s: Post gave %q and dialled %v (%s)", raw, answer, got.Error, n.dialled(), why)
		}
	}
}

func TestAllowlistCases(t *testing.T) {
	t.Parallel()
	for _, row := range cases("allowlist.tsv") {
		_, err := ParsePrivateTargets(row[0])
		if (err == nil) != (row[1] == "valid") {
			t.Errorf("%q: got %v, want %s (%s)", row[0], err, row[1], row[2])
		}
		if last := row[0][strings.LastIndex(row[0], ",")+1:]; err != nil && !strings.Contains(err.Error(), last) {
			t.Errorf("%q does not name the entry %s", err, last)
		}
	}
	equal(t, "entries", policyWith(" a:1, b:2,").Private.Len(), 2)
}

func TestNormalisation(t *testing.T) {
	t.Parallel()
	policy := policyWith("[fd12::/64]:80-443")
	policy.Ports = []uint16{443, 8443}
	for raw, want := range map[string]string{
		"HTTPS://Hooks.Example.COM.:443":        "https://hooks.example.com/",
		"https://example.com?a=%2b&b=%zz":       "https://example.com/?a=%2b&b=%zz",
		"https://example.com:8443//A/../%2f|b?": "https://example.com:8443//A/../%2f|b?",
		"https://my_app.Bücher.example/é?é":     "https://my_app.xn--bcher-kva.example/%C3%A9?%C3%A9",
		"http://[FD12:0::5]:80":                 "http://[fd12::5]/",
		"http://[fd12::5]:443":                  "http://[fd12::5]:443/",
	} {
		equal(t, raw, must(policy.Parse(" "+raw+"\n")).String(), want)
	}
	equal(t, "host", must(policy.Parse("http://[fd12::5]:81")).Host(), "fd12::5")
}

func TestRefusalsNameTheCauseAndNoSecret(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ url, answer, cause string }{
		{"example.com/SECRET://", publicIP, "https://"},
		{"http://example.com/SECRET", publicIP, "must use https"},
		{"https://u:SECRET@example.com/", publicIP, "login"},
		{"https://u:SECRET/x@example.com/", publicIP, "port"},
		{`https://example.com\SECRET`, publicIP, "host"},
		{"https:///SECRET", publicIP, "missing"},
		{"https://example.com/SECRET%", publicIP, "hex"},
		{"https://example.com/SECRET\r\nX:y", publicIP, "control"},
		{"https://example.com/SECRET\xff", publicIP, "UTF-8"},
		{"https://example.com/SECRET" + strings.Repeat("é", 400), publicIP, "2048"},
		{"https://example.com:8443/SECRET", publicIP, "port 8443"},
		{"https://printer.local/SECRET", publicIP, "public DNS name"},
		{"https://example.com/?SECRET", "", "does not resolve"},
		{"https://example.com/?SECRET", "10.0.0.1", "private address"},
		{"https://example.com/?SECRET", "168.63.129.16", "metadata"},
		{"http://n8n:5678/SECRET", publicIP, "listed private target"},
		{"http://n8n:5678/SECRET", "fd12::1%eth0", "listed private target"},
		{"http://svc:8080/SECRET", "192.168.0.1", "no one private target"},
	} {
		err := judge(policyWith("n8n:5678,10.0.0.0/8:8080"), c.url, c.answer)
		if text := fmt.Sprint(err); !strings.Contains(text, c.cause) || strings.Contains(strings.ToUpper(text), "SECRET") {
			t.Errorf("%.60q: got %v, want the cause %q and no secret", c.url, err, c.cause)
		}
	}
}

func TestCheckStandsAlone(t *testing.T) {
	t.Parallel()
	listed := must(policyWith("127.0.0.1:80").Parse("http://127.0.0.1/"))
	for _, target := range []Target{{}, listed} {
		if (Policy{}).Check(target, addresses(publicIP)) == nil {
			t.Errorf("the zero policy allows %q", target)
		}
	}
	if (Policy{}).Check(request("https://example.com").Target, []netip.Addr{{}}) == nil {
		t.Error("the zero address is allowed")
	}
}

func TestCheckOnSave(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		url, answer string
		want        error
		lookups     int
	}{
		{"https://example.com", publicIP, nil, 1},
		{"https://example.com", "::ffff:" + publicIP, nil, 1},
		{"https://example.com", "", errNotPublic, 1},
		{"https://example.com", publicIP + ",10.0.0.1", errNotPublic, 1},
		{hookURL, "", nil, 0},
	} {
		n := networkTo("").resolveTo(c.answer)
		equal(t, c.url+" resolving to "+c.answer, n.client(t, Options{}).CheckOnSave(t.Context(), request(c.url).Target), c.want)
		equal(t, "look-ups", n.lookupCount(), c.lookups)
		equal(t, "dials", len(n.dialled()), 0)
	}
}

func TestCheckHeader(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Authorization", "X-Api-Key", "api_key", "Idempotency-Key", "Team", "Cookie"} {
		equal(t, name, CheckHeader(Header{name, "Bearer é\tx"}), nil)
	}
	refused := []Header{{"X", "SECRET\r\nY: z"}, {"X", "SECRET\x00"}, {"X", strings.Repeat("SECRET", 2000)}}
	for _, name := range []string{
		"", "A B", "A:", "HOST", "Connection", "TE", "Transfer-Encoding", "Upgrade", "Proxy-Authorization",
		"Content-Length", "content-type", "User-Agent", "Expect", "Webhook-Id", "webhook_signature", "X-Webhook-Id",
	} {
		refused = append(refused, Header{name, "SECRET"})
	}
	for _, h := range refused {
		if err := CheckHeader(h); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.40q: got %v, want a refusal without the value", h, err)
		}
	}
}

// isInternal and isMetadata restate the rules without the package's tables.
func isInternal(addr netip.Addr) bool { return addr.IsPrivate() || addr.IsLoopback() }

func isMetadata(addr netip.Addr) bool {
	return slices.Contains(addresses("168.63.129.16,100.100.100.200,169.254.169.254,fd00:ec2::254,fd20:ce::254,fd00:c1::a9fe:a9fe"), addr)
}

func FuzzPrivateTargets(f *testing.F) {
	for _, row := range cases("allowlist.tsv") {
		f.Add(row[0])
	}
	outside := addresses(publicIP + ",169.254.169.254,100.64.0.1,0.0.0.0,::,fe80::1,fd00:ec2::254,fd20:ce::254,fd00:c1::a9fe:a9fe,::ffff:10.0.0.1")
	f.Fuzz(func(t *testing.T, list string) {
		private, err := ParsePrivateTargets(list)
		if private.Len() > 32 || (err != nil && private.Len() > 0) {
			t.Fatalf("%d entries, with error %v", private.Len(), err)
		}
		policy := Policy{Private: private}
		for _, e := range private.entries {
			host, inside := e.name, addresses("10.0.0.1")
			if host == "" {
				host, inside = "service", []netip.Addr{e.network.Addr()}
			}
			target, err := policy.Parse(fmt.Sprintf("http://%s:%d", host, e.lastPort))
			if err != nil || policy.Check(target, inside) != nil || !isInternal(inside[0]) {
				t.Fatalf("%+v does not open its own private destination: %v", e, err)
			}
			for _, addr := range outside {
				if e.network.Contains(addr) || policy.Check(target, []netip.Addr{inside[0], addr}) == nil {
					t.Fatalf("%+v opens %s", e, addr)
				}
			}
		}
	})
}

func FuzzPolicy(f *testing.F) {
	for _, row := range cases("addresses.tsv") {
		f.Add(row[0], row[1], row[2])
	}
	f.Fuzz(func(t *testing.T, raw, list, answerText string) {
		private, _ := ParsePrivateTargets(list)
		policy := Policy{Private: private}
		target, err := policy.Parse(raw)
		if err != nil {
			return
		}
		text := target.String()
		if again, err := policy.Parse(text); again != target {
			t.Fatalf("%q parses again as %q, %v", text, again, err)
		}
		if len(text) > 2048 || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' }) {
			t.Fatalf("%q is not fit for a request line", text)
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() != target.Host() || u.User != nil {
			t.Fatalf("net/url reads %q as %+v, %v", text, u, err)
		}

		answer := addresses(answerText)
		if policy.Check(target, answer) != nil {
			return
		}
		literal := addresses(u.Hostname())
		if literal != nil {
			answer = literal
		}
		if len(answer) == 0 {
			t.Fatal("an empty answer is allowed")
		}
		publicURL := u.Scheme == "https" && u.Port() == "" && literal == nil
		for _, addr := range answer {
			fits := publicURL && addr.IsGlobalUnicast()
			if isInternal(addr) {
				fits = private.Len() > 0
			}
			if !fits || isMetadata(addr) || addr.Zone() != "" || addr.Is4In6() || isInternal(addr) != isInternal(answer[0]) {
				t.Fatalf("%q may reach %s in %v under %q", text, addr, answer, list)
			}
		}
	})
}
