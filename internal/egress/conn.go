package egress

import (
	"container/list"
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// drainTime bounds the wait for a body that nobody wants. Past it, a new connection is cheaper.
const drainTime = 500 * time.Millisecond

// A sender and the reader race to leave connIdle, so a request is never written to a connection known to be dead.
const (
	connIdle int32 = iota
	connBusy
	connDead
)

// conn is an HTTP/1.1 connection that carries one request at a time.
//
// Its goroutine is always reading. That one read notices an idle connection that the peer closed or
// wrote to, and hears an answer that comes while the request is still being written.
type conn struct {
	link
	route   route
	in      *replyReader
	pool    *pool
	state   atomic.Int32
	replies chan reply
	reused  bool

	// Set by the sender before the state turns busy; read by the reader after.
	deadline  time.Time
	keepReply bool

	// Guarded by the pool.
	place     *list.Element
	idleSince time.Time
}

// reply is what became of one exchange.
type reply struct {
	Response
	err      error // why there is no status
	reusable bool
	stale    bool // an old connection died before it took a byte, so another may carry the request
}

func newConn(r route, l link, p *pool) *conn {
	return &conn{link: l, route: r, in: newReplyReader(l.stream), pool: p, replies: make(chan reply, 1)}
}

// exchange writes req once and waits for the reply. It then returns the connection to the pool or closes it.
func (c *conn) exchange(ctx context.Context, req *Request, deadline time.Time, keepAlive bool) reply {
	reused := c.reused
	if !c.begin(deadline, req.KeepReply) {
		c.close()
		return reply{stale: true}
	}
	stopWatching := context.AfterFunc(ctx, c.close)
	written, writeErr := req.write(c.stream, keepAlive)
	stale := reused && written == 0
	if stale {
		c.close()
	}
	// Even after a failed write there may be an answer to read.
	r := <-c.replies
	if written == 0 && isSuccess(r.Status) {
		r = reply{err: writeErr} // it cannot have accepted what was never sent
	}
	r.stale = stale

	if stopWatching() && keepAlive && r.reusable && writeErr == nil {
		c.pool.put(c)
	} else {
		c.close()
	}
	return r
}

// begin claims the connection. It fails only if the reader has found it dead.
func (c *conn) begin(deadline time.Time, keepReply bool) bool {
	c.deadline, c.keepReply = deadline, keepReply
	_ = c.socket.SetDeadline(deadline) // fails only on a closed socket, as the write then will
	if !c.state.CompareAndSwap(connIdle, connBusy) {
		return false
	}
	if !c.reused {
		c.reused = true
		go c.readReplies()
	}
	return true
}

// readReplies sends exactly one reply for each successful begin.
func (c *conn) readReplies() {
	for {
		c.in.allow(maxReplyHead)
		_, err := c.in.Peek(1)
		if c.state.CompareAndSwap(connIdle, connDead) {
			c.pool.discard(c)
			return
		}

		r := reply{err: err}
		if err == nil {
			r = c.readReply()
		}
		// A receiver that says 2xx early may still be reading, and is owed the whole body. No other is.
		if !isSuccess(r.Status) {
			_ = c.socket.SetWriteDeadline(time.Unix(1, 0))
		}
		if !r.reusable {
			c.replies <- r
			return
		}
		_ = c.socket.SetReadDeadline(time.Time{})
		c.state.Store(connIdle)
		c.replies <- r
	}
}

func (c *conn) readReply() reply {
	head, err := c.in.readHead() //nolint:bodyclose // closing would read the body to its end
	if err != nil {
		return reply{err: err}
	}
	r := reply{Response: Response{Status: head.StatusCode, RetryAfter: parseRetryAfter(head.Header.Get("Retry-After"))}}
	if c.keepReply {
		r.Header = head.Header
	} else if head.ContentLength < 0 || head.ContentLength > int64(c.in.Buffered()) {
		_ = c.socket.SetReadDeadline(earliest(c.deadline, time.Now().Add(drainTime)))
	}
	var clean bool
	r.Body, clean = c.in.readBody(head, c.keepReply)
	r.reusable = clean && !head.Close && head.StatusCode != http.StatusSwitchingProtocols
	return r
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
