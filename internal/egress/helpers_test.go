package egress

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const (
	// patience is how long a test waits for something that must happen.
	patience = 30 * time.Second
	// publicIP appears only in fake DNS answers. No test dials it.
	publicIP = "93.184.215.14"
	hookURL  = "http://hooks.test:8080/hook"
	okReply  = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// must is for set-up that cannot fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func await[T any](t testing.TB, what string, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}

func expect(t testing.TB, got Response, status int, code string) {
	t.Helper()
	if got.Status != status || got.Error != code {
		t.Errorf("got status %d and error %q, want %d and %q", got.Status, got.Error, status, code)
	}
}

// cases returns the rows of a table in testdata, with "-" as the empty string.
func cases(name string) (rows [][]string) {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/"+name)))), "\n")
	for _, line := range lines[1:] {
		row := strings.Split(line, "\t")
		for i := range row {
			if row[i] == "-" {
				row[i] = ""
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// addresses parses a comma-separated list, skipping what is not an address.
func addresses(list string) (addrs []netip.Addr) {
	for text := range strings.SplitSeq(list, ",") {
		if addr, err := netip.ParseAddr(text); err == nil {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

func policyWith(list string) Policy { return Policy{Private: must(ParsePrivateTargets(list))} }

// request skips the policy, so that Post has to apply it.
func request(url string) Request {
	return Request{Target: must(parseTarget(url)), Body: []byte(`{"n":1}`)}
}

type resolverFunc func(ctx context.Context, host string) ([]netip.Addr, error)

func (f resolverFunc) LookupNetIP(ctx context.Context, _, host string) ([]netip.Addr, error) {
	return f(ctx, host)
}

// network is a fake resolver and a recording dialer. Whatever is dialled, the socket goes to the
// test's own loopback server, or nowhere, so even a broken guard contacts nothing else.
type network struct {
	server string

	mu      sync.Mutex
	answer  string
	lookups int
	dials   []string
}

func networkTo(server string) *network { return &network{server: server, answer: "127.0.0.1"} }

func (n *network) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lookups++
	if n.answer == "" {
		return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	}
	return addresses(n.answer), nil
}

func (n *network) dial(ctx context.Context, kind, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dials = append(n.dials, address)
	n.mu.Unlock()
	if n.server == "" {
		return nil, errors.New("connection refused")
	}
	return new(net.Dialer).DialContext(ctx, kind, n.server)
}

func (n *network) resolveTo(answer string) *network {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.answer = answer
	return n
}

func (n *network) lookupCount() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.lookups
}

func (n *network) dialled() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dials)
}

// client fills in what o leaves unset. By default it may reach loopback addresses on port 8080.
func (n *network) client(t testing.TB, o Options) *Client {
	if o.Policy.Private.Len() == 0 {
		o.Policy = policyWith("127.0.0.0/8:8080")
	}
	if o.Resolver == nil {
		o.Resolver = n
	}
	if o.Dial == nil {
		o.Dial = n.dial
	}
	if o.Timeout == 0 {
		o.Timeout = 2 * patience
	}
	c := must(NewClient(o))
	t.Cleanup(c.Close)
	return c
}

// peer is the receiver's end of a connection, for replies that net/http would not write.
type peer struct {
	*net.TCPConn
	in *bufio.Reader
}

// receive reads a whole request and reports whether there was one.
func (p peer) receive() bool {
	req, err := http.ReadRequest(p.in)
	if err == nil {
		_, err = io.Copy(io.Discard, req.Body)
	}
	return err == nil
}

func (p peer) send(text string) bool {
	_, err := io.WriteString(p, text)
	return err == nil
}

func (p peer) awaitHangUp() { _, _ = io.Copy(io.Discard, p.in) }

// serve runs script on each connection to a new loopback listener.
func serve(t testing.TB, script func(peer)) *network {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			socket, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go func() {
				defer func() { _ = socket.Close() }()
				script(peer{socket, bufio.NewReader(socket)})
			}()
		}
	}()
	return networkTo(listener.Addr().String())
}

// answering gives the same reply to every request.
func answering(reply string) func(peer) {
	return func(p peer) {
		for p.receive() {
			p.send(reply)
		}
	}
}

// reportingEnd signals each time script returns.
func reportingEnd(script func(peer)) (func(peer), <-chan struct{}) {
	ended := make(chan struct{}, 16)
	return func(p peer) {
		script(p)
		ended <- struct{}{}
	}, ended
}

// postAsync is Post on a goroutine of its own.
func postAsync(ctx context.Context, c *Client, req Request) <-chan Response {
	done := make(chan Response, 1)
	go func() { done <- c.Post(ctx, req) }()
	return done
}
