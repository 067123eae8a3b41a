package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	answerLifetime = time.Second
	// Together these bound the memory of shared answers to a few megabytes.
	maxSharedNames     = 4096
	maxSharedAddresses = 32
)

var errNoAddress = errors.New("the host has no address")

// Resolver looks up a host's addresses. [*net.Resolver] is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// query is one question for DNS.
type query struct {
	host string
	// public is set if the answer can only be accepted as a public one.
	public bool
}

// names resolves hosts, and shares each answer briefly.
type names struct {
	resolver Resolver // nil for the system's
	system   net.Resolver
	timeout  time.Duration
	lifetime context.Context // shared look-ups serve many callers, so they end with the client
	stop     context.CancelFunc

	mu      sync.Mutex
	lookups map[query]*lookup
}

// lookup is a shared look-up. Its other fields may be read once done is closed.
type lookup struct {
	done    chan struct{}
	answer  []netip.Addr
	err     error
	expires time.Time
}

func newNames(resolver Resolver, timeout time.Duration) *names {
	n := &names{resolver: resolver, timeout: timeout, lookups: map[query]*lookup{}}
	n.system.StrictErrors = true // half an answer could hide the address that refuses it
	n.lifetime, n.stop = context.WithCancel(context.Background())
	return n
}

// fresh asks the resolver. An answer is never empty.
func (n *names) fresh(ctx context.Context, q query) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(ctx, n.timeout)
	defer cancel()

	resolver, host := n.resolver, q.host
	if resolver == nil {
		resolver = &n.system
		if q.public {
			host += "." // a rooted name skips the local search domains
		}
	}
	found, err := resolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errNoAddress
	}
	answer := make([]netip.Addr, len(found))
	for i, addr := range found {
		answer[i] = addr.Unmap()
	}
	return answer, nil
}

// shared returns an answer at most a second old, which the caller must not change.
func (n *names) shared(ctx context.Context, q query, deadline time.Time) ([]netip.Addr, error) {
	l := n.join(q)
	if l.finished() {
		return l.answer, l.err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	select {
	case <-l.done:
		return l.answer, l.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// join returns the running or recent look-up for q, starting one if there is none.
func (n *names) join(q query) *lookup {
	n.mu.Lock()
	defer n.mu.Unlock()
	if l := n.lookups[q]; l != nil && (!l.finished() || time.Until(l.expires) > 0) {
		return l
	}
	if len(n.lookups) >= maxSharedNames {
		clear(n.lookups)
	}
	l := &lookup{done: make(chan struct{})}
	n.lookups[q] = l
	go n.run(q, l)
	return l
}

func (n *names) run(q query, l *lookup) {
	defer close(l.done)
	l.answer, l.err = n.fresh(n.lifetime, q)
	l.expires = time.Now().Add(answerLifetime)
	if l.err != nil || len(l.answer) > maxSharedAddresses {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.lookups, q)
	}
}

func (l *lookup) finished() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}
