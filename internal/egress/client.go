package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"time"
)

const defaultTimeout = 10 * time.Second

// errNotPublic is the same for a missing name and a private one, so that internal names cannot be probed.
var errNotPublic = errors.New("the host must resolve in DNS, and only to public addresses")

// Options configure a [Client]. The zero value is safe.
type Options struct {
	Policy Policy
	// Resolver defaults to the system's.
	Resolver Resolver
	// Dial opens sockets. It is given a checked IP address and port, or the proxy's host and port.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy is an http:// or https:// URL with an optional login. Proxy environment variables are ignored.
	Proxy string
	// RootCAs defaults to the system's.
	RootCAs *x509.CertPool
	// Timeout covers a request from DNS to the end of the reply. The default is 10 seconds.
	Timeout time.Duration
	// NoReuse gives every request its own DNS answer and connection.
	NoReuse bool
}

// Client posts requests to the destinations that its policy allows. It is safe for concurrent use.
//
// It speaks only HTTP/1.1, writes a request once at most, and knows nothing of redirects, cookies or compression.
type Client struct {
	policy   Policy
	timeout  time.Duration
	reuse    bool
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	proxy    *proxy
	rootCAs  *x509.CertPool
	sessions tls.ClientSessionCache
	names    *names
	pool     *pool
}

// NewClient fails only on a bad proxy URL.
func NewClient(o Options) (*Client, error) {
	c := &Client{
		policy:   o.Policy,
		timeout:  o.Timeout,
		reuse:    !o.NoReuse,
		dial:     o.Dial,
		rootCAs:  o.RootCAs,
		sessions: tls.NewLRUClientSessionCache(tlsSessions),
		pool:     newPool(maxIdleConns, maxIdleAge),
	}
	if o.Proxy != "" {
		var err error
		if c.proxy, err = parseProxy(o.Proxy); err != nil {
			return nil, err
		}
	}
	if c.timeout <= 0 {
		c.timeout = defaultTimeout
	}
	if c.dial == nil {
		c.dial = new(net.Dialer).DialContext
	}
	c.names = newNames(o.Resolver, c.timeout)
	return c, nil
}

// Close ends idle connections and shared look-ups. A connection in use is closed when its request ends.
func (c *Client) Close() {
	c.names.stop()
	c.pool.close()
}

// Resolve looks up t's host afresh, and does not judge the answer. An IP literal resolves to itself.
func (c *Client) Resolve(ctx context.Context, t Target) ([]netip.Addr, error) {
	if t.literal.IsValid() {
		return []netip.Addr{t.literal}, nil
	}
	return c.names.fresh(ctx, c.queryFor(t))
}

// CheckOnSave judges a URL that is being saved, with an error that is safe to show to its owner.
// A URL that the private list may cover passes without a look-up; [Client.Post] still judges it.
func (c *Client) CheckOnSave(ctx context.Context, t Target) error {
	if err := c.policy.checkURL(t); err != nil || c.policy.Private.mayCover(t) {
		return err
	}
	answer, err := c.Resolve(ctx, t)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || c.policy.Check(t, answer) != nil {
		return errNotPublic
	}
	return nil
}

// Post checks the destination and sends req, within the client's timeout.
// It does not touch req's body or headers after it returns.
func (c *Client) Post(ctx context.Context, req Request) Response {
	if err := ctx.Err(); err != nil {
		return failure(ctx, ErrorInterrupted, err)
	}
	if !req.wellFormed() || c.policy.checkURL(req.Target) != nil {
		return Response{Error: ErrorBlocked}
	}
	deadline := time.Now().Add(c.timeout)
	answer, err := c.answerFor(ctx, &req, deadline)
	if err != nil {
		return failure(ctx, ErrorDNS, err)
	}
	if c.policy.Check(req.Target, answer) != nil {
		return Response{Error: ErrorBlocked}
	}
	return c.send(ctx, &req, answer, deadline)
}

func (c *Client) answerFor(ctx context.Context, req *Request, deadline time.Time) ([]netip.Addr, error) {
	if req.Fresh || !c.reuse || req.Target.literal.IsValid() {
		return c.Resolve(ctx, req.Target)
	}
	return c.names.shared(ctx, c.queryFor(req.Target), deadline)
}

func (c *Client) queryFor(t Target) query {
	return query{host: t.host, public: !c.policy.Private.mayCover(t)}
}

// send moves on to another connection only while no byte of the request has left.
func (c *Client) send(ctx context.Context, req *Request, answer []netip.Addr, deadline time.Time) Response {
	for {
		conn := c.pool.take(req.Target, answer)
		if conn == nil {
			var failed Response
			if conn, failed = c.connect(ctx, req.Target, answer, deadline); conn == nil {
				return failed
			}
		}
		r := conn.exchange(ctx, req, deadline, c.reuse)
		switch {
		case r.stale && (ctx.Err() != nil || time.Until(deadline) <= 0):
			return failure(ctx, ErrorTimeout, nil)
		case r.stale:
			continue
		case r.err != nil:
			return failure(ctx, ErrorConnection, r.err)
		}
		return r.Response
	}
}
