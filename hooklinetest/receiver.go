package hooklinetest

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// patience is how long a test waits for something that should happen.
const patience = 30 * time.Second

// Request is a request as it arrived.
type Request struct {
	URL    string // the path and query
	Header http.Header
	Body   []byte
	At     time.Time
}

// DeliveryID returns the id that stays the same on every attempt, in any format.
func (r Request) DeliveryID() string {
	return cmp.Or(r.Header.Get("Webhook-Id"), r.Header.Get("X-Webhook-Id"))
}

// Receiver is a server on 127.0.0.1 that records requests, and answers 200 unless told otherwise.
type Receiver struct {
	URL string

	mu       sync.Mutex
	handler  http.HandlerFunc
	requests []Request
	taken    int
}

// NewReceiver starts a receiver that stops when the test ends.
func NewReceiver(t testing.TB) *Receiver {
	r := &Receiver{}
	server := httptest.NewServer(r)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL + "/"
	return r
}

// ServeHTTP records a request and answers it. A zero Receiver can so be put behind a server of the test's own.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return
	}
	r.mu.Lock()
	r.requests = append(r.requests, Request{URL: req.RequestURI, Header: req.Header.Clone(), Body: body, At: time.Now()})
	handler := r.handler
	r.mu.Unlock()
	if handler != nil {
		req.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, req)
	}
}

// Handle sets how requests are answered from now on; nil means with 200.
// One that hangs should end with its request's context.
func (r *Receiver) Handle(handler http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handler = handler
}

// Answer sets the status with which requests are answered from now on.
func (r *Receiver) Answer(status int) {
	r.Handle(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Requests returns all that have arrived, in order.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Next waits for the first request that Next and Take have not returned yet.
func (r *Receiver) Next(t testing.TB) Request {
	t.Helper()
	return r.Take(t, 1)[0]
}

// Take waits for the first n requests that Next and Take have not returned yet.
func (r *Receiver) Take(t testing.TB, n int) (requests []Request) {
	t.Helper()
	Eventually(t, "the receiver's next requests", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.requests) < r.taken+n {
			return false
		}
		requests, r.taken = slices.Clone(r.requests[r.taken:r.taken+n]), r.taken+n
		return true
	})
	return requests
}

// Eventually waits until happened reports true, and fails the test if it has not after 30 seconds.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	began := time.Now()
	for !happened() {
		waited := time.Since(began)
		if waited > patience {
			t.Fatalf("waited %v for %s", patience, what)
		}
		time.Sleep(min(time.Millisecond+waited/8, 100*time.Millisecond))
	}
}
