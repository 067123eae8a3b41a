package egress

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"time"
)

const (
	connectTimeout = 5 * time.Second
	// connectShares keeps an address's share of the time useful when there are many addresses.
	connectShares = 3
	tlsSessions   = 1024
)

// link is a byte stream and the socket under it.
type link struct {
	socket net.Conn // closed directly, because closing TLS can block
	stream net.Conn // the socket, or TLS over it
}

func (l link) close() { _ = l.socket.Close() }

// connect opens a connection to an address in the checked answer. If it cannot, the Response says why.
func (c *Client) connect(ctx context.Context, t Target, answer []netip.Addr, deadline time.Time) (*conn, Response) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	l, r, err := c.dialAny(ctx, t, answer, earliest(deadline, time.Now().Add(connectTimeout)))
	if err != nil {
		return nil, failure(ctx, ErrorConnection, err)
	}
	if t.secure {
		if l, err = c.startTLS(ctx, l, t.host); err != nil {
			return nil, failure(ctx, ErrorTLS, err)
		}
	}
	return newConn(r, l, c.pool), Response{}
}

// dialAny tries the addresses in turn, so that a request never holds more than one socket.
// Each gets a share of the time left, so that a silent one cannot use it all.
func (c *Client) dialAny(ctx context.Context, t Target, answer []netip.Addr, deadline time.Time) (l link, r route, err error) {
	for i, addr := range alternateFamilies(answer) {
		share := time.Until(deadline) / time.Duration(min(len(answer)-i, connectShares))
		r = routeTo(t, addr)
		l, err = c.dialRoute(ctx, r, share)
		if err == nil || ctx.Err() != nil || time.Until(deadline) <= 0 {
			break
		}
	}
	return l, r, err
}

func (c *Client) dialRoute(ctx context.Context, r route, timeout time.Duration) (link, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if c.proxy != nil {
		return c.tunnel(ctx, r.address)
	}
	return c.dialTCP(ctx, r.address.String())
}

func (c *Client) dialTCP(ctx context.Context, address string) (link, error) {
	socket, err := c.dial(ctx, "tcp", address)
	return link{socket, socket}, err
}

// startTLS closes l if the handshake fails. Only HTTP/1.1 is offered.
func (c *Client) startTLS(ctx context.Context, l link, serverName string) (link, error) {
	stream := tls.Client(l.stream, &tls.Config{
		ServerName:         serverName,
		RootCAs:            c.rootCAs,
		MinVersion:         tls.VersionTLS12,
		NextProtos:         []string{"http/1.1"},
		ClientSessionCache: c.sessions,
		// Small first records help a browser to render; a receiver needs the whole body anyway.
		DynamicRecordSizingDisabled: true,
	})
	err := l.interruptibly(ctx, func() error { return stream.HandshakeContext(context.WithoutCancel(ctx)) })
	return link{l.socket, stream}, err
}

// interruptibly runs a blocking step on l, and closes l if the step fails or ctx ends first.
func (l link) interruptibly(ctx context.Context, step func() error) error {
	stopWatching := context.AfterFunc(ctx, l.close)
	err := step()
	if !stopWatching() {
		return ctx.Err()
	}
	if err != nil {
		l.close()
	}
	return err
}

// alternateFamilies puts IPv4 first, because a broken IPv6 route is the usual black hole,
// and IPv6 second, in case it is the other way round.
func alternateFamilies(answer []netip.Addr) []netip.Addr {
	var v4, v6, ordered []netip.Addr
	for _, addr := range answer {
		if addr.Is4() {
			v4 = append(v4, addr)
		} else {
			v6 = append(v6, addr)
		}
	}
	for i := range max(len(v4), len(v6)) {
		if i < len(v4) {
			ordered = append(ordered, v4[i])
		}
		if i < len(v6) {
			ordered = append(ordered, v6[i])
		}
	}
	return ordered
}
