package egress

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
)

// proxy is the operator's egress proxy. The policy judges destinations, never the proxy itself.
type proxy struct {
	host          string
	address       string
	secure        bool
	authorization string
}

// parseProxy keeps the URL out of its errors, since it may hold a login.
func parseProxy(raw string) (*proxy, error) {
	u, err := url.Parse(raw)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" ||
		(u.Path != "" && u.Path != "/") || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the proxy must be written http://host:port or https://host:port, with an optional percent-encoded user:password@ before the host")
	}
	p := &proxy{host: u.Hostname(), secure: u.Scheme == "https"}
	port := defaultPort(p.secure)
	if u.Port() != "" {
		if port, err = parsePort(u.Port()); err != nil {
			return nil, fmt.Errorf("proxy: %w", err)
		}
	}
	p.address = net.JoinHostPort(p.host, strconv.Itoa(int(port)))
	if u.User != nil {
		password, _ := u.User.Password()
		p.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
	}
	return p, nil
}

// tunnel reaches a checked address through the proxy, which is given no name to resolve again.
func (c *Client) tunnel(ctx context.Context, to netip.AddrPort) (link, error) {
	l, err := c.dialTCP(ctx, c.proxy.address)
	if err == nil && c.proxy.secure {
		l, err = c.startTLS(ctx, l, c.proxy.host)
	}
	if err != nil {
		return link{}, err
	}
	return l, l.interruptibly(ctx, func() error { return c.proxy.requestTunnel(l.stream, to.String()) })
}

func (p *proxy) requestTunnel(stream net.Conn, to string) error {
	request := appendHeader([]byte("CONNECT "+to+" HTTP/1.1\r\n"), "Host", to)
	if p.authorization != "" {
		request = appendHeader(request, "Proxy-Authorization", p.authorization)
	}
	if _, err := stream.Write(append(request, "\r\n"...)); err != nil {
		return err
	}
	in := newReplyReader(stream)
	head, err := in.readHead() //nolint:bodyclose // what follows the head is the tunnel
	if err != nil {
		return err
	}
	if !isSuccess(head.StatusCode) || in.Buffered() > 0 {
		return errors.New("the proxy did not open a tunnel")
	}
	return nil
}
