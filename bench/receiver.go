package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// probeMark opens the value "@probe:SEQUENCE:NANOSECONDS" in an event's data.
// Being a string, it survives any envelope or re-encoding.
const probeMark = "@probe:"

// A subscription's path is one of these and its number in its scope.
const (
	healthyPath   = "/hook/"
	hungPath      = "/hung/"
	unmatchedPath = "/unmatched/"
)

// A receiver counts the distinct deliveries to healthy subscriptions. Those to hung
// ones get no answer until it is released. It checks no signatures.
type receiver struct {
	url           string
	listener      net.Listener
	answerAfter   time.Duration
	released      chan struct{}
	verifications atomic.Int64
	hangAll       atomic.Bool // treats the healthy as hung

	mu    sync.Mutex
	seen  map[arrival]struct{}
	tally tally
}

type arrival struct{ sequence, hook int64 }

type tally struct {
	latencies                []time.Duration
	last                     time.Time
	duplicates, hung, strays int
}

func startReceiver(s scenario, certificate tls.Certificate) (*receiver, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	scheme := "http://"
	if s.HTTPS {
		scheme, listener = "https://", tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	r := &receiver{
		url: scheme + listener.Addr().String(), listener: listener, answerAfter: s.AnswerAfter,
		released: make(chan struct{}), seen: map[arrival]struct{}{},
	}
	server := &fasthttp.Server{Handler: r.handle, Logger: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // a failure shows as missing deliveries
	return r, nil
}

func (r *receiver) handle(ctx *fasthttp.RequestCtx) {
	_, probe, found := bytes.Cut(ctx.PostBody(), []byte(probeMark))
	hook, healthy := bytes.CutPrefix(ctx.Path(), []byte(healthyPath))
	switch {
	case !found:
		r.verifications.Add(1)
	case healthy && !r.hangAll.Load():
		probe, _, _ = bytes.Cut(probe, []byte(`"`))
		sequence, sent, _ := bytes.Cut(probe, []byte(":"))
		r.record(arrival{number(sequence), number(hook)}, time.Unix(0, number(sent)))
		time.Sleep(r.answerAfter)
	case bytes.HasPrefix(ctx.Path(), []byte(unmatchedPath)):
		r.increment(&r.tally.strays)
	default:
		r.increment(&r.tally.hung)
		<-r.released
	}
}

func (r *receiver) record(key arrival, sent time.Time) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, repeated := r.seen[key]; repeated {
		r.tally.duplicates++
		return
	}
	r.seen[key] = struct{}{}
	r.tally.latencies, r.tally.last = append(r.tally.latencies, now.Sub(sent)), now
}

func (r *receiver) increment(counter *int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*counter++
}

func (r *receiver) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.seen)
}

func (r *receiver) total() tally {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tally
	t.latencies = slices.Clone(t.latencies)
	return t
}

func (r *receiver) release() { close(r.released) }

func (r *receiver) close() error { return r.listener.Close() }

func number(digits []byte) int64 {
	n, _ := strconv.ParseInt(string(digits), 10, 64)
	return n
}

// newCertificate makes one for 127.0.0.1 that is its own authority, and saves it for SSL_CERT_FILE.
func newCertificate(file string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	fields := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, fields, fields, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key},
		os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
}
