package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/hooklinetest"
)

func listenOnLoopback(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func dial(t *testing.T, listener net.Listener, text string) net.Conn {
	conn, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	fmt.Fprint(conn, text)
	return conn
}

// unfinished is a request whose one byte of body is still to come.
const unfinished = "POST / HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: 1\r\n\r\n"

func finish(t *testing.T, conn net.Conn, rest string) {
	t.Helper()
	fmt.Fprint(conn, rest)
	answer, _ := io.ReadAll(conn)
	contains(t, string(answer), "200 OK")
}

// reading signals the start of each request, and then reads its body.
func reading(started chan<- struct{}) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		started <- struct{}{}
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func TestHeldConnectionsLockNobodyOut(t *testing.T) {
	t.Parallel()
	const limit = 6
	for name, held := range map[string]string{"silent": "", "slow headers": "GET / HTTP/1.1\r\nHo", "slow body": unfinished} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			started := make(chan struct{}, 3*limit)
			server := httptest.NewUnstartedServer(reading(started))
			server.Config.ConnState = newConnections(limit).track
			server.Start()
			t.Cleanup(server.Close)

			// The oldest connection of all survives, since it is not of the crowd's kind.
			sent, rest := unfinished, "x"
			if held == unfinished {
				sent, rest = "", unfinished+"x"
			}
			bystander := dial(t, server.Listener, sent)
			if sent == unfinished {
				<-started
			}
			var crowd []net.Conn
			for range 2 * limit {
				if crowd = append(crowd, dial(t, server.Listener, held)); held == unfinished {
					<-started
				}
			}
			finish(t, dial(t, server.Listener, unfinished), "x")
			finish(t, bystander, rest)
			for i, conn := range crowd[:limit] {
				if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
					t.Fatalf("connection %d is still open", i)
				}
			}
		})
	}
}

func TestTrackingARequestAllocatesNothing(t *testing.T) {
	conns, conn := newConnections(1), new(net.TCPConn)
	conns.track(conn, http.StateNew)
	if n := testing.AllocsPerRun(100, func() { conns.track(conn, http.StateActive); conns.track(conn, http.StateIdle) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestShutdownFinishesRequests(t *testing.T) {
	t.Parallel()
	listener, started, stopped := listenOnLoopback(t), make(chan struct{}, 1), make(chan error, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		stopped <- serveHTTP(ctx, listener, reading(started), time.Minute, slog.New(slog.DiscardHandler))
	}()
	url := "http://" + listener.Addr().String()
	if status, _, _ := browse(t, http.MethodGet, url, "", http.Header{"Long": {strings.Repeat("x", 40<<10)}}); status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("long headers got %d", status)
	}
	running := dial(t, listener, unfinished)
	<-started
	cancel()
	hooklinetest.Eventually(t, "the listener closes", func() bool {
		conn, err := net.Dial("tcp", listener.Addr().String())
		return err != nil || conn.Close() != nil
	})
	finish(t, running, "x")
	must(t, <-stopped)
}
