package cli

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// serveHTTP serves until ctx ends, and then gives running requests patience to finish.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, patience time.Duration, log *slog.Logger) error {
	// Half of the open files are left for deliveries and the database.
	conns := newConnections(int(min(maxConnections, openFileLimit()/2)))
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * (time.Minute + patience),
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ConnState:         conns.track,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	server.RegisterOnShutdown(conns.closeWaiting)
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		log.Warn("cut off requests that outlasted the shutdown")
	}
	return nil
}

const maxConnections = 4096

// connections caps a server's connections. At the cap it closes an old one rather than
// refuse a new one, so that clients who hold connections cannot lock others out.
type connections struct {
	limit int

	mu    sync.Mutex
	clock uint64 // counts changes of state
	open  map[net.Conn]connection
}

type connection struct {
	busy  bool // with a request; otherwise it waits for one, or for the rest of its headers
	since uint64
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: map[net.Conn]connection{}}
}

// track is the server's ConnState hook. It runs twice for every request, and allocates nothing then.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if victim := c.record(conn, state); victim != nil {
		victim.Close()
	}
}

func (c *connections) record(conn net.Conn, state http.ConnState) (victim net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch state {
	case http.StateClosed, http.StateHijacked:
		delete(c.open, conn)
		return nil
	case http.StateNew:
		if len(c.open) >= c.limit {
			victim = c.stalest()
			delete(c.open, victim)
		}
	default:
		if _, kept := c.open[conn]; !kept {
			return nil
		}
	}
	c.clock++
	c.open[conn] = connection{busy: state == http.StateActive, since: c.clock}
	return victim
}

// stalest picks the oldest of the busy or of the waiting, whichever are more. So idle clients
// cut off no request, and slow requests cut off no client that has yet to send its own.
func (c *connections) stalest() net.Conn {
	type group struct {
		size   int
		oldest net.Conn
		since  uint64
	}
	var busy, waiting group
	for conn, state := range c.open {
		g := &waiting
		if state.busy {
			g = &busy
		}
		if g.size++; g.oldest == nil || state.since < g.since {
			g.oldest, g.since = conn, state.since
		}
	}
	if busy.size > waiting.size {
		return busy.oldest
	}
	return waiting.oldest
}

// closeWaiting spares a shutdown the seconds that net/http grants to connections that have sent nothing.
func (c *connections) closeWaiting() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conn, state := range c.open {
		if !state.busy {
			conn.Close()
		}
	}
}
