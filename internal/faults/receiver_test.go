//go:build unix

package faults

import (
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// receiver serves every subscription, each at its number, and records all requests.
type receiver struct {
	behaviour atomic.Pointer[func(exchange)]
	running   sync.RWMutex // shared by the requests that are yet to be recorded

	mu       sync.Mutex
	requests []Request
}

// exchange is a request that is yet to be answered. Each way of ending it sets To first,
// so that the sender cannot have moved on before that time.
type exchange struct {
	*Request
	w    http.ResponseWriter
	gone <-chan struct{}
}

func (rc *receiver) handle(behaviour func(exchange)) { rc.behaviour.Store(&behaviour) }

func (rc *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	rc.running.RLock()
	defer rc.running.RUnlock()
	r := Request{
		Span: Span{From: time.Now()}, Node: req.UserAgent(), ID: req.Header.Get("Webhook-Id"), EventID: req.Header.Get("Webhook-Event-Id"),
		Timestamp: req.Header.Get("Webhook-Timestamp"), Signature: req.Header.Get("Webhook-Signature"),
	}
	body, err := io.ReadAll(req.Body)
	number, pathErr := strconv.Atoi(strings.TrimPrefix(req.URL.Path, "/"))
	if err != nil || pathErr != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body, r.Subscription = string(body), number
	r.Serial = serialAt(r.Body, "data.n")
	defer func() {
		rc.mu.Lock()
		defer rc.mu.Unlock()
		rc.requests = append(rc.requests, r)
	}()
	(*rc.behaviour.Load())(exchange{&r, w, req.Context().Done()})
}

func serialAt(json, path string) int {
	if n := gjson.Get(json, path); n.Exists() {
		return int(n.Int())
	}
	return -1
}

// seen returns the requests that have ended.
func (rc *receiver) seen() []Request {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return slices.Clip(rc.requests)
}

func (x exchange) accept() { x.answer(http.StatusOK) }

func (x exchange) answer(status int) {
	x.To, x.Status = time.Now(), status
	x.w.WriteHeader(status)
}

// acceptAfter answers once the time has passed, unless the sender has gone.
func (x exchange) acceptAfter(d time.Duration) {
	select {
	case <-time.After(d):
		x.accept()
	case <-x.gone:
		x.abandoned()
	}
}

// hold answers with the status that is sent on the channel, unless the sender has gone.
func (x exchange) hold(status <-chan int) {
	select {
	case status := <-status:
		x.answer(status)
	case <-x.gone:
		x.abandoned()
	}
}

func (x exchange) stall() { x.hold(nil) }

func (x exchange) abandoned() {
	x.To = x.From.Add(max(time.Since(x.From)-InTransit, 0))
}

func (x exchange) reset() {
	x.To = time.Now()
	if conn, _, err := http.NewResponseController(x.w).Hijack(); err == nil {
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
		}
		_ = conn.Close()
	}
}

// trickle and flood follow the status with a body that outlasts, or outgrows, what a sender reads.
func (x exchange) trickle(status int) { x.stream(status, 100, 1, 100*time.Millisecond) }
func (x exchange) flood(status int)   { x.stream(status, 64, 32<<10, 0) }

func (x exchange) stream(status, chunks, size int, pause time.Duration) {
	x.answer(status)
	chunk := make([]byte, size)
	for range chunks {
		if _, err := x.w.Write(chunk); err != nil || http.NewResponseController(x.w).Flush() != nil {
			return
		}
		time.Sleep(pause)
	}
}
