package egress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"
)

func TestConnectionsAreReused(t *testing.T) {
	t.Parallel()
	const senders = 10
	n := serve(t, answering(okReply))
	c := n.client(t, Options{})
	var all sync.WaitGroup
	for range senders {
		all.Go(func() {
			for range 200 {
				expect(t, c.Post(t.Context(), request(hookURL)), 200, "")
			}
		})
	}
	all.Wait()
	if got := len(n.dialled()); got > senders {
		t.Errorf("%d connections for %d senders", got, senders)
	}
}

func TestReuseNeedsTheSameNameAndACurrentAddress(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(okReply))
	c := n.client(t, Options{})
	post := func(url, answer string) Response {
		n.resolveTo(answer)
		req := request(url)
		req.Fresh = true
		return c.Post(t.Context(), req)
	}
	expect(t, post(hookURL, "127.0.0.1"), 200, "")
	expect(t, post(hookURL, "127.0.0.9,127.0.0.1"), 200, "")
	expect(t, post(hookURL, "127.0.0.1,10.0.0.1"), 0, ErrorBlocked)
	expect(t, post(hookURL, "127.0.0.2"), 200, "")
	expect(t, post("http://other.test:8080", "127.0.0.1"), 200, "")
	equal(t, "dials", fmt.Sprint(n.dialled()), "[127.0.0.1:8080 127.0.0.2:8080 127.0.0.1:8080]")
}

func TestNoReuse(t *testing.T) {
	t.Parallel()
	n := serveHTTP(t, func(_ http.ResponseWriter, r *http.Request) { equal(t, "Connection: close", r.Close, true) })
	c := n.client(t, Options{NoReuse: true})
	for range 3 {
		expect(t, c.Post(t.Context(), request(hookURL)), 200, "")
	}
	equal(t, "look-ups", n.lookupCount(), 3)
	equal(t, "dials", len(n.dialled()), 3)
}

func TestSpoiltIdleConnectionCostsNoAttempt(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(peer){
		"closed":      func(p peer) { _ = p.CloseWrite() },
		"stray bytes": func(p peer) { p.send("HTTP/1.1 408 Request Timeout\r\n\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			idle := make(chan struct{})
			script, ended := reportingEnd(func(p peer) {
				p.receive()
				p.send(okReply)
				<-idle
				spoil(p)
				p.awaitHangUp()
			})
			c := serve(t, script).client(t, Options{})
			for range 2 {
				expect(t, c.Post(t.Context(), request(hookURL)), 200, "")
				idle <- struct{}{}
				await(t, "the socket to close", ended)
			}
		})
	}
}

func TestConnectionThatTakesNoByteIsReplaced(t *testing.T) {
	t.Parallel()
	n := serve(t, answering(okReply))
	c := n.client(t, Options{})
	expect(t, c.Post(t.Context(), request(hookURL)), 200, "")

	c.pool.mu.Lock()
	idle := c.pool.oldest()
	idle.stream = brokenWriter{idle.stream}
	c.pool.mu.Unlock()

	expect(t, c.Post(t.Context(), request(hookURL)), 200, "")
	equal(t, "dials", len(n.dialled()), 2)
}

type brokenWriter struct{ net.Conn }

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestFullPoolClosesItsOldest(t *testing.T) {
	t.Parallel()
	script, ended := reportingEnd(answering(okReply))
	n := serve(t, script)
	c := n.client(t, Options{})
	c.pool.capacity = 2
	for _, host := range []string{"1", "2", "1", "3", "1", "2"} {
		expect(t, c.Post(t.Context(), request("http://127.0.0."+host+":8080")), 200, "")
	}
	equal(t, "dials", fmt.Sprint(n.dialled()), "[127.0.0.1:8080 127.0.0.2:8080 127.0.0.3:8080 127.0.0.2:8080]")
	await(t, "the first eviction", ended)
	await(t, "the second eviction", ended)
}

func TestIdleConnectionsExpire(t *testing.T) {
	t.Parallel()
	script, ended := reportingEnd(answering(okReply))
	c := serve(t, script).client(t, Options{})
	c.pool.maxAge = 20 * time.Millisecond
	for range 2 {
		expect(t, c.Post(t.Context(), request("http://127.0.0.1:8080")), 200, "")
		expect(t, c.Post(t.Context(), request("http://127.0.0.2:8080")), 200, "")
		await(t, "one socket to close", ended)
		await(t, "the other to close", ended)
	}
}

func TestCloseLetsARunningRequestFinish(t *testing.T) {
	t.Parallel()
	received, closed := make(chan bool), make(chan struct{})
	script, ended := reportingEnd(func(p peer) {
		received <- p.receive()
		<-closed
		p.send(okReply)
		p.awaitHangUp()
	})
	c := serve(t, script).client(t, Options{})
	done := postAsync(t.Context(), c, request(hookURL))
	await(t, "the request", received)
	c.Close()
	close(closed)
	expect(t, await(t, "the reply", done), 200, "")
	await(t, "the socket to close", ended)
}
