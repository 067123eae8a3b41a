package egress

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
)

// BenchmarkPost compares the client, guard included, with a bare net/http Transport.
// The receiver shares the process, and allocates nothing.
func BenchmarkPost(b *testing.B) {
	body := []byte(strings.Repeat("x", 1023) + "\x00")
	headers := []Header{
		{"Content-Type", "application/json"},
		{"User-Agent", "Hookline-Webhooks/1"},
		{"Webhook-Id", "0198c5f0-7d3a-7000-8000-000000000001"},
		{"Webhook-Timestamp", "1790000000"},
		{"Webhook-Signature", "v1," + strings.Repeat("A", 44)},
	}
	reply := []byte("HTTP/1.1 200 OK\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\nContent-Length: 0\r\n\r\n")
	n := serve(b, func(p peer) {
		for {
			if _, err := p.in.ReadSlice(0); err != nil {
				return
			}
			_, _ = p.Write(reply)
		}
	})
	run := func(name string, post func(context.Context) int) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(32)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if status := post(b.Context()); status != http.StatusOK {
						b.Errorf("status %d", status)
					}
				}
			})
		})
	}

	client := n.client(b, Options{})
	req := Request{Target: request(hookURL).Target, Headers: headers, Body: body}
	run("egress", func(ctx context.Context) int { return client.Post(ctx, req).Status })

	transport := &http.Transport{DialContext: n.dial, MaxIdleConnsPerHost: maxIdleConns, DisableCompression: true}
	defer transport.CloseIdleConnections()
	run("transport", func(ctx context.Context) int {
		ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
		defer cancel()
		req := must(http.NewRequestWithContext(ctx, http.MethodPost, hookURL, bytes.NewReader(body)))
		for _, h := range headers {
			req.Header.Set(h.Name, h.Value)
		}
		resp, err := transport.RoundTrip(req)
		if err != nil {
			return 0
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
		return resp.StatusCode
	})
}
