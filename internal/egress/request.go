package egress

import (
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
)

// maxCopiedBody is the largest body that is copied behind the head, to leave in one write and one TLS record.
const maxCopiedBody = 15 << 10

var writeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Request is one POST. The client adds Host and Content-Length; every other header, Content-Type and
// User-Agent included, comes from Headers.
type Request struct {
	Target  Target
	Headers []Header
	Body    []byte
	// KeepReply asks for the reply's headers and the start of its body.
	KeepReply bool
	// Fresh resolves the host again, whatever answer is being shared.
	Fresh bool
}

// wellFormed is false if a header could smuggle in a line of its own.
func (r *Request) wellFormed() bool {
	return !slices.ContainsFunc(r.Headers, func(h Header) bool { return h.checkSyntax() != nil })
}

// write sends the request and reports how many bytes left.
func (r *Request) write(w io.Writer, keepAlive bool) (int64, error) {
	buf := writeBuffers.Get().(*[]byte) //nolint:forcetypeassert // the pool holds nothing else
	defer writeBuffers.Put(buf)

	*buf = r.appendHead((*buf)[:0], keepAlive)
	if len(r.Body) > maxCopiedBody {
		return (&net.Buffers{*buf, r.Body}).WriteTo(w)
	}
	*buf = append(*buf, r.Body...)
	n, err := w.Write(*buf)
	return int64(n), err
}

func (r *Request) appendHead(b []byte, keepAlive bool) []byte {
	b = append(b, "POST "...)
	b = append(b, r.Target.resource...)
	b = append(b, " HTTP/1.1\r\n"...)
	b = appendHeader(b, "Host", r.Target.authority)
	for _, h := range r.Headers {
		b = appendHeader(b, h.Name, h.Value)
	}
	if !keepAlive {
		b = appendHeader(b, "Connection", "close")
	}
	b = append(b, "Content-Length: "...)
	b = strconv.AppendInt(b, int64(len(r.Body)), 10)
	return append(b, "\r\n\r\n"...)
}

func appendHeader(b []byte, name, value string) []byte {
	b = append(b, name...)
	b = append(b, ": "...)
	b = append(b, value...)
	return append(b, "\r\n"...)
}
