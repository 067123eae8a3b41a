package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// serveTLS offers HTTP/2 and has httptest's certificate, which covers example.com and its subdomains.
func serveTLS(t testing.TB, config *tls.Config, handler http.HandlerFunc) (*network, *x509.CertPool) {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = config
	server.TLS.NextProtos = []string{"h2", "http/1.1"}
	server.EnableHTTP2 = true
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return networkTo(server.Listener.Addr().String()).resolveTo(publicIP), roots
}

func describeTLS(w http.ResponseWriter, r *http.Request) {
	size, _ := io.Copy(io.Discard, r.Body)
	_, _ = fmt.Fprint(w, r.Proto, " ", r.Host, " ", r.TLS.ServerName, " ", size, r.TLS.DidResume)
}

func TestHTTPSPinsTheAddressAndKeepsTheName(t *testing.T) {
	t.Parallel()
	req := request("https://example.com")
	req.Body, req.KeepReply = largeBody[:100_000], true
	for noReuse, wantDials := range map[bool]int{false: 1, true: 2} {
		n, roots := serveTLS(t, new(tls.Config), describeTLS)
		c := n.client(t, Options{RootCAs: roots, NoReuse: noReuse})
		for _, resumed := range []bool{false, noReuse} {
			equal(t, "receiver saw", string(c.Post(t.Context(), req).Body), fmt.Sprint("HTTP/1.1 example.com example.com 100000 ", resumed))
		}
		equal(t, "dials", strings.Join(n.dialled(), ""), strings.Repeat(publicIP+":443", wantDials))
	}
}

func TestTLSFailures(t *testing.T) {
	t.Parallel()
	unreachable := func(http.ResponseWriter, *http.Request) { t.Error("the request was delivered") }
	n, roots := serveTLS(t, new(tls.Config), unreachable)
	expect(t, n.client(t, Options{RootCAs: x509.NewCertPool()}).Post(t.Context(), request("https://example.com")), 0, ErrorTLS)
	expect(t, n.client(t, Options{RootCAs: roots}).Post(t.Context(), request("https://example.org")), 0, ErrorTLS)

	n, roots = serveTLS(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, unreachable)
	expect(t, n.client(t, Options{RootCAs: roots}).Post(t.Context(), request("https://example.com")), 0, ErrorTLS)
}

func TestSilentAddressesShareTheConnectBudget(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var dials []string
		start := time.Now()
		c := networkTo("").resolveTo("::1,127.0.0.1,127.0.0.2").client(t, Options{
			Policy: policyWith("hooks.test:8080"),
			Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
				dials = append(dials, address)
				<-ctx.Done()
				return nil, ctx.Err()
			},
		})
		expect(t, c.Post(t.Context(), request(hookURL)), 0, ErrorTimeout)
		equal(t, "dials", fmt.Sprint(dials), "[127.0.0.1:8080 [::1]:8080 127.0.0.2:8080]")
		equal(t, "time taken", time.Since(start), 5*time.Second)
	})
}

func TestFallsBackToTheNextAddress(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(okReply)).resolveTo("127.0.0.2,127.0.0.1")
	c := n.client(t, Options{Dial: func(ctx context.Context, kind, address string) (net.Conn, error) {
		if address == "127.0.0.2:8080" {
			return nil, io.ErrClosedPipe
		}
		return n.dial(ctx, kind, address)
	}})
	expect(t, c.Post(t.Context(), request(hookURL)), 200, "")
	expect(t, c.Post(t.Context(), request(hookURL)), 200, "")
	equal(t, "dials", fmt.Sprint(n.dialled()), "[127.0.0.1:8080]")
}

// tunnelling is a proxy whose tunnels all lead to destination, which records the address asked for.
func tunnelling(destination *network) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic dTpwQHNz" { // u:p@ss
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far := must(destination.dial(r.Context(), "tcp", r.RequestURI))
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
		go func() {
			_, _ = io.Copy(far, near)
			_ = far.Close()
		}()
		_, _ = io.Copy(near, far)
		_ = near.Close()
	}
}

func TestGuardJudgesTheDestinationBehindAProxy(t *testing.T) {
	t.Parallel()
	destination := serve(t, answering(okReply))
	n := serveHTTP(t, tunnelling(destination))
	c := n.client(t, Options{Policy: policyWith("hooks.test:8080"), Proxy: "http://u:p%40ss@127.0.0.1:3128"})
	expect(t, c.Post(t.Context(), request(hookURL)), 200, "")
	expect(t, c.Post(t.Context(), request(hookURL)), 200, "")
	expect(t, c.Post(t.Context(), request("http://hooks.test:8081")), 0, ErrorBlocked)
	expect(t, c.Post(t.Context(), request("https://example.com")), 0, ErrorBlocked)
	equal(t, "dials", fmt.Sprint(n.dialled()), "[127.0.0.1:3128]")
	equal(t, "tunnels", fmt.Sprint(destination.dialled()), "[127.0.0.1:8080]")

	expect(t, n.client(t, Options{Proxy: "http://127.0.0.1:3128"}).Post(t.Context(), request(hookURL)), 0, ErrorConnection)
}

func TestHTTPSThroughAnHTTPSProxy(t *testing.T) {
	t.Parallel()
	destination, _ := serveTLS(t, new(tls.Config), describeTLS)
	n, roots := serveTLS(t, new(tls.Config), tunnelling(destination))
	c := n.client(t, Options{RootCAs: roots, Proxy: "https://u:p%40ss@proxy.example.com"})
	expect(t, c.Post(t.Context(), request("https://example.com")), 200, "")
	equal(t, "dials", fmt.Sprint(n.dialled()), "[proxy.example.com:443]")
	equal(t, "tunnels", fmt.Sprint(destination.dialled()), "["+publicIP+":443]")
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://127.0.0.1:3128")
	n := networkTo("")
	n.client(t, Options{}).Post(t.Context(), request(hookURL))
	equal(t, "dials", fmt.Sprint(n.dialled()), "[127.0.0.1:8080]")
}

func TestBadProxy(t *testing.T) {
	t.Parallel()
	for _, proxy := range []string{
		"u:SECRET@proxy:3128", "socks5://u:SECRET@proxy", "http://u:SECRET@", "http://u:SECRET%@proxy",
		"http://u:SECRET@proxy:70000", "http://u:1/SECRET@proxy",
	} {
		if _, err := NewClient(Options{Proxy: proxy}); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want a refusal without the login", proxy, err)
		}
	}
}
