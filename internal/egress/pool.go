package egress

import (
	"container/list"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	maxIdleConns = 2048
	// maxIdleAge is below the minute after which common load balancers drop a quiet connection.
	maxIdleAge = 50 * time.Second
)

// route is all that two requests must have in common to share a connection.
type route struct {
	address netip.AddrPort
	host    string
	secure  bool
}

func routeTo(t Target, addr netip.Addr) route {
	return route{netip.AddrPortFrom(addr, t.port), t.host, t.secure}
}

// pool keeps idle connections. It hands out the newest, so that a surplus ages and is closed.
type pool struct {
	capacity int
	maxAge   time.Duration

	mu      sync.Mutex
	byRoute map[route][]*conn // oldest first
	byAge   list.List         // of *conn, oldest first
	sweeper *time.Timer       // nil while no sweep is due
	closed  bool
}

func newPool(capacity int, maxAge time.Duration) *pool {
	return &pool{capacity: capacity, maxAge: maxAge, byRoute: map[route][]*conn{}}
}

// take returns an idle connection to an address in answer, or nil.
func (p *pool) take(t Target, answer []netip.Addr) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, addr := range answer {
		if idle := p.byRoute[routeTo(t, addr)]; len(idle) > 0 {
			c := idle[len(idle)-1]
			p.remove(c)
			return c
		}
	}
	return nil
}

// put keeps c, at the cost of the oldest connection if the pool is full.
func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || c.state.Load() == connDead {
		c.close()
		return
	}
	c.idleSince = time.Now()
	c.place = p.byAge.PushBack(c)
	p.byRoute[c.route] = append(p.byRoute[c.route], c)
	if p.byAge.Len() > p.capacity {
		p.closeOldest()
	}
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(p.maxAge, p.sweep)
	}
}

// discard closes a dead connection if it is in the pool. Otherwise a sender holds it, may still be
// writing, and will close it.
func (p *pool) discard(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.place != nil {
		p.remove(c)
		c.close()
	}
}

// sweep closes the connections that are too old and comes back when the next one will be.
func (p *pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.byAge.Len() > 0 {
		if left := p.maxAge - time.Since(p.oldest().idleSince); left > 0 {
			p.sweeper.Reset(left)
			return
		}
		p.closeOldest()
	}
	p.sweeper = nil
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.sweeper != nil {
		p.sweeper.Stop()
	}
	for p.byAge.Len() > 0 {
		p.closeOldest()
	}
}

func (p *pool) oldest() *conn { return p.byAge.Front().Value.(*conn) } //nolint:forcetypeassert // the list holds nothing else

func (p *pool) closeOldest() {
	c := p.oldest()
	p.remove(c)
	c.close()
}

func (p *pool) remove(c *conn) {
	p.byAge.Remove(c.place)
	c.place = nil

	idle := p.byRoute[c.route]
	if len(idle) == 1 {
		delete(p.byRoute, c.route)
		return
	}
	i := len(idle) - 1
	if idle[i] != c {
		i = slices.Index(idle, c)
	}
	p.byRoute[c.route] = slices.Delete(idle, i, i+1)
}
