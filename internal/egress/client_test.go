package egress

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// largeBody is more than the socket buffers hold, so writing it blocks until the receiver reads.
var largeBody = make([]byte, 16<<20)

func serveHTTP(t testing.TB, handler http.HandlerFunc) *network {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return networkTo(server.Listener.Addr().String())
}

func TestRequestOnTheWire(t *testing.T) {
	t.Parallel()
	for _, size := range []int{0, 1, maxCopiedBody, maxCopiedBody + 1, 1 << 20} {
		req := request("http://Hooks.test:8080/a%2Fb?c=%2b")
		req.Headers = []Header{{"Webhook-Id", "1"}}
		req.Body = bytes.Repeat([]byte("x"), size)
		n := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
			equal(t, "request", r.Method+" "+r.Host+r.RequestURI, "POST hooks.test:8080/a%2Fb?c=%2b")
			equal(t, "headers", fmt.Sprint(r.Header), fmt.Sprintf("map[Content-Length:[%d] Webhook-Id:[1]]", size))
			equal(t, "body intact", bytes.Equal(must(io.ReadAll(r.Body)), req.Body), true)
			w.Header().Set("Set-Cookie", "a=b")
		})
		c := n.client(t, Options{})
		expect(t, c.Post(t.Context(), req), 200, "")
		expect(t, c.Post(t.Context(), req), 200, "")
		equal(t, "dials", fmt.Sprint(n.dialled()), "[127.0.0.1:8080]")
	}
}

func TestRefusedBeforeDNS(t *testing.T) {
	t.Parallel()
	injected := request(hookURL)
	injected.Headers = []Header{{"User-Agent", "x\r\n\r\nGET /"}}
	n := networkTo("")
	for _, req := range []Request{{}, request("http://example.com"), injected} {
		expect(t, n.client(t, Options{}).Post(t.Context(), req), 0, ErrorBlocked)
	}
	equal(t, "look-ups and dials", n.lookupCount()+len(n.dialled()), 0)
}

func TestReplies(t *testing.T) {
	t.Parallel()
	const (
		ok      = "HTTP/1.1 200 OK\r\n"
		interim = "HTTP/1.1 103 Early Hints\r\n\r\n"
	)
	headOf := func(size int) string {
		start := "HTTP/1.1 204 No Content\r\nX: "
		return start + strings.Repeat("x", size-len(start)-4) + "\r\n\r\n"
	}
	bodyOf := func(size int) string {
		return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", ok, size, strings.Repeat("x", size))
	}
	for name, c := range map[string]struct {
		reply  string
		status int // zero for a connection error
		reused bool
	}{
		"chunked with a trailer":  {ok + "Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nX: y\r\n\r\n", 200, true},
		"server error":            {"HTTP/1.1 500 Oops\r\nContent-Length: 0\r\n\r\n", 500, true},
		"bad redirect":            {"HTTP/1.1 302 Found\r\nLocation: ://%\r\nContent-Length: 0\r\n\r\n", 302, true},
		"interim replies":         {strings.Repeat(interim, 100) + okReply, 200, true},
		"endless interim replies": {strings.Repeat(interim, 1000) + okReply, 0, false},
		"upgrade":                 {"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n", 101, false},
		"largest head":            {headOf(maxReplyHead), 204, true},
		"head too large":          {headOf(maxReplyHead + 1), 0, false},
		"largest body":            {bodyOf(maxReplyBody), 200, true},
		"body too large":          {bodyOf(maxReplyBody + 1), 200, false},
		"body stalls":             {ok + "Content-Length: 9\r\n\r\nx", 200, false},
		"body has no length":      {ok + "\r\nx", 200, false},
		"broken chunk":            {ok + "Transfer-Encoding: chunked\r\n\r\nzz\r\n", 200, false},
		"asks to close":           {ok + "Connection: close\r\nContent-Length: 0\r\n\r\n", 200, false},
		"HTTP/1.0":                {"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", 200, false},
		"one reply too many":      {"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n" + okReply, 503, false},
		"status zero":             {"HTTP/1.1 000 OK\r\n\r\n", 0, false},
		"not HTTP":                {"SSH-2.0-OpenSSH\r\n", 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			code := ""
			if c.status == 0 {
				code = ErrorConnection
			}
			n := serve(t, answering(c.reply))
			client := n.client(t, Options{})
			for range 2 {
				got := await(t, "the reply", postAsync(t.Context(), client, request(hookURL)))
				expect(t, got, c.status, code)
				equal(t, "reply kept", got.Header != nil || got.Body != nil, false)
			}
			equal(t, "reused", len(n.dialled()) == 1, c.reused)
		})
	}
}

func TestKeepReply(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("not gzip", 1000)
	n := serve(t, answering("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 8000\r\n\r\n"+body))
	req := request(hookURL)
	req.KeepReply = true
	got := n.client(t, Options{}).Post(t.Context(), req)
	equal(t, "header", got.Header.Get("Content-Encoding"), "gzip")
	equal(t, "body", string(got.Body), body[:maxKeptBody])
}

func TestHugeReplyIsNotRead(t *testing.T) {
	t.Parallel()
	finished := make(chan bool, 1)
	n := serve(t, func(p peer) {
		open := p.receive() && p.send("HTTP/1.1 500 Oops\r\nContent-Length: 52428800\r\n\r\n")
		for range 50 {
			open = open && p.send(strings.Repeat("x", 1<<20))
		}
		finished <- open
	})
	expect(t, n.client(t, Options{}).Post(t.Context(), request(hookURL)), 500, "")
	equal(t, "whole body sent", await(t, "the receiver", finished), false)
}

func TestTricklingBodyIsStillASuccess(t *testing.T) {
	t.Parallel()
	n := serve(t, func(p peer) {
		tick := time.Tick(10 * time.Millisecond)
		for open := p.receive() && p.send("HTTP/1.1 200 OK\r\n\r\n"); open; open = p.send("x") {
			<-tick
		}
	})
	expect(t, await(t, "the reply", postAsync(t.Context(), n.client(t, Options{}), request(hookURL))), 200, "")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	t.Parallel()
	for _, status := range []int{301, 302, 307} {
		n := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
			equal(t, "path", r.URL.Path, "/hook")
			http.Redirect(w, r, "/login", status)
		})
		expect(t, n.client(t, Options{}).Post(t.Context(), request(hookURL)), status, "")
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	retryAfter := func(value string) time.Duration {
		n := serve(t, answering("HTTP/1.1 429 Slow\r\nContent-Length: 0\r\nRetry-After: "+value+"\r\n\r\n"))
		return n.client(t, Options{}).Post(t.Context(), request(hookURL)).RetryAfter
	}
	for value, want := range map[string]time.Duration{
		"8": 8 * time.Second, "": 0, "-1": 0, "soon": 0, "1.5": 0, "Sun, 06 Nov 1994 08:49:37 GMT": 0,
		"99999999999": maxRetryAfter, strings.Repeat("9", 30): maxRetryAfter, "Fri, 31 Dec 9999 23:59:59 GMT": maxRetryAfter,
	} {
		equal(t, value, retryAfter(value), want)
	}
	date := time.Now().Add(time.Hour).Truncate(time.Second)
	if wait := retryAfter(date.UTC().Format(http.TimeFormat)); wait > time.Hour || time.Now().Add(wait).Before(date) {
		t.Errorf("a date an hour ahead gives %v", wait)
	}
}

func TestWrittenRequestIsNeverResent(t *testing.T) {
	t.Parallel()
	var received atomic.Int32
	n := serve(t, func(p peer) {
		for p.receive() && received.Add(1) == 1 {
			p.send(okReply)
		}
	})
	c := n.client(t, Options{})
	req := request(hookURL)
	req.Headers = []Header{{"Idempotency-Key", "makes net/http replay"}}
	expect(t, c.Post(t.Context(), req), 200, "")
	expect(t, c.Post(t.Context(), req), 0, ErrorConnection)
	equal(t, "requests", received.Load(), 2)
}

func TestEarlyRefusalStopsTheUpload(t *testing.T) {
	t.Parallel()
	n := serve(t, func(p peer) {
		_, _ = p.in.Peek(1)
		p.send("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
		<-t.Context().Done()
	})
	c := n.client(t, Options{})
	req := request(hookURL)
	req.Body = largeBody
	for range 2 {
		expect(t, await(t, "the reply", postAsync(t.Context(), c, req)), 413, "")
	}
	equal(t, "connections", len(n.dialled()), 2)
}

func TestEarlySuccessStillGetsTheWholeBody(t *testing.T) {
	t.Parallel()
	whole := make(chan bool, 1)
	n := serve(t, func(p peer) {
		p.send(okReply)
		_ = p.CloseWrite()
		whole <- p.receive()
	})
	req := request(hookURL)
	req.Body = largeBody
	expect(t, n.client(t, Options{}).Post(t.Context(), req), 200, "")
	equal(t, "whole body received", await(t, "the receiver", whole), true)
}

// Every step that can hang must end, and let go of its socket, on a timeout and on cancellation.
func TestHungSteps(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]struct {
		url, proxy string
		body       []byte
	}{
		"tunnel":    {url: hookURL, proxy: "http://proxy.test"},
		"handshake": {url: "https://hooks.test:8080"},
		"upload":    {url: hookURL, body: largeBody},
		"reply":     {url: hookURL},
	} {
		for code, timeout := range map[string]time.Duration{ErrorTimeout: 500 * time.Millisecond, ErrorInterrupted: 0} {
			t.Run(name+"/"+code, func(t *testing.T) {
				t.Parallel()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				returned := make(chan struct{})
				script, ended := reportingEnd(func(p peer) {
					if _, _ = p.in.Peek(1); code == ErrorInterrupted {
						cancel()
					}
					<-returned
					p.awaitHangUp()
				})
				req := request(step.url)
				req.Body = step.body
				c := serve(t, script).client(t, Options{Proxy: step.proxy, Timeout: timeout})
				expect(t, await(t, "Post", postAsync(ctx, c, req)), 0, code)
				close(returned)
				await(t, "the socket to close", ended)
			})
		}
	}
}
