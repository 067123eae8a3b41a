package faults

import (
	"bytes"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/hookline/hookline/internal/testenv"
)

// proxy passes the nodes' connections on to PostgreSQL, and cuts one when told to.
type proxy struct {
	url string
	// beforeCommit drops a transaction's writes, and afterCommit the news that they committed.
	beforeCommit, afterCommit trigger
}

// trigger, once armed, cuts the next connection on which its bytes go by.
type trigger struct {
	bytes []byte
	armed atomic.Bool
}

func newProxy(t *testing.T, database string) *proxy {
	u, err := url.Parse(database)
	testenv.Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	server := u.Host
	u.Host = listener.Addr().String()
	p := &proxy{url: u.String()}
	p.beforeCommit.bytes = []byte(`{"n":`)                  // an event's data
	p.afterCommit.bytes = []byte("C\x00\x00\x00\x0bCOMMIT") // the protocol's CommandComplete
	go func() {
		for {
			node, err := listener.Accept()
			if err != nil {
				return
			}
			postgres, err := net.Dial("tcp", server)
			if err != nil {
				_ = node.Close()
				continue
			}
			go p.beforeCommit.pass(postgres, node)
			go p.afterCommit.pass(node, postgres)
		}
	}()
	return p
}

func (t *trigger) pass(to, from net.Conn) {
	defer to.Close()
	defer from.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || t.armed.Load() && bytes.Contains(buffer[:n], t.bytes) && t.armed.Swap(false) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
