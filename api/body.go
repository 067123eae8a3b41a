package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/bits"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookline/hookline"
)

// limit is the most bytes in a body: what the engine takes, and room for the fields around that.
type limit struct {
	bytes   int
	refusal *problem
}

var (
	bodyLimit = limit{hookline.MaxDataBytes + 64<<10,
		newProblem(http.StatusRequestEntityTooLarge, "body", "is too large: data may have 1 MiB, and a template 64 KiB")}
	batchLimit = limit{hookline.MaxBatchBytes + 2<<20,
		newProblem(http.StatusRequestEntityTooLarge, "events", "is too large: a batch may hold 16 MiB of data")}
)

// Buffers come in classes: a power of two of pages, and one page more for the fields around data of a round size.
const (
	page = 4 << 10
	// freeBytes is about what a connection costs anyway, and is not counted. So
	// small events still get through while large bodies have taken all the memory.
	freeBytes = 2 * page
	// memoryWait is how long a body waits for others to finish.
	memoryWait = 2 * time.Second
)

var pools [10]sync.Pool // by class, up to 2 MiB

func classOf(size int) int { return bits.Len(uint(max(size-page-1, 0) / page)) }

func newBuffer(size int) *[]byte {
	if class := classOf(size); class < len(pools) {
		if buffer, ok := pools[class].Get().(*[]byte); ok {
			return buffer
		}
	}
	return new(make([]byte, size))
}

// bufferSize rounds a size up to its class, if buffers that large are pooled.
func bufferSize(size int) int {
	if class := classOf(size); class < len(pools) {
		return page<<class + page
	}
	return size
}

// body is a request's body in borrowed memory, of which nothing may be used after release.
type body struct {
	buffer *[]byte
	length int
	memory *semaphore.Weighted
}

// text returns the body without a byte-order mark or trailing white space.
func (b *body) text() []byte {
	text := bytes.TrimPrefix((*b.buffer)[:b.length], []byte("\ufeff"))
	return bytes.TrimRight(text, " \t\r\n")
}

// reuse returns the memory, emptied, for the answer.
func (b *body) reuse() []byte { return (*b.buffer)[:0] }

func (b *body) release() {
	size := len(*b.buffer)
	if size > freeBytes {
		b.memory.Release(int64(size))
	}
	if class := classOf(size); class < len(pools) {
		pools[class].Put(b.buffer)
	}
}

// grow moves the body to a buffer of at least size bytes, if the server can spare them soon.
func (b *body) grow(ctx context.Context, size int) error {
	size = bufferSize(size)
	if !b.memory.TryAcquire(int64(size)) {
		ctx, cancel := context.WithTimeout(ctx, memoryWait)
		defer cancel()
		if b.memory.Acquire(ctx, int64(size)) != nil {
			return newProblem(http.StatusServiceUnavailable, "", "too many large bodies are arriving at once; try again")
		}
	}
	larger := newBuffer(size)
	copy(*larger, (*b.buffer)[:b.length])
	b.release()
	b.buffer = larger
	return nil
}

// readBody takes memory as bytes arrive, never on the word of Content-Length.
func (s *server) readBody(r *http.Request, limit limit) (body, error) {
	if r.ContentLength > int64(limit.bytes) {
		return body{}, limit.refusal
	}
	if coding := r.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		return body{}, newProblem(http.StatusUnsupportedMediaType, "Content-Encoding", "is not supported; send the JSON uncompressed")
	}
	b := body{buffer: newBuffer(freeBytes), memory: s.memory}
	if err := b.fill(r, limit); err != nil {
		b.release()
		return body{}, err
	}
	return b, nil
}

func (b *body) fill(r *http.Request, limit limit) error {
	for r.Body != nil {
		if b.length == len(*b.buffer) {
			most := limit.bytes
			if r.ContentLength >= int64(b.length) {
				most = int(r.ContentLength)
			}
			if err := b.grow(r.Context(), min(4*b.length, most+1)); err != nil {
				return err
			}
		}
		n, err := r.Body.Read((*b.buffer)[b.length:])
		switch b.length += n; {
		case b.length > limit.bytes:
			return limit.refusal
		case err == io.EOF:
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return newProblem(http.StatusRequestTimeout, "body", "did not arrive in time")
		case err != nil:
			return newProblem(http.StatusBadRequest, "body", "was cut short")
		}
	}
	return nil
}
