package api_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/hooklinetest"
)

func eventOfSize(dataBytes int) string {
	return `{"type":"a","data":{"a":"` + strings.Repeat("x", dataBytes-len(`{"a":""}`)) + `"}}`
}

func TestLimitsAtAndPastTheirEdges(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{})
	_, sub := c.subscribe("/v1/scopes/other", "")
	text := func(around string) func(int) string {
		return func(n int) string { return fmt.Sprintf(around, strings.Repeat("x", n)) }
	}
	deep := func(n int) string {
		return `{"type":"a","data":` + strings.Repeat(`{"a":`, n) + "1" + strings.Repeat("}", n+1)
	}
	for _, row := range []struct {
		route        string
		body         func(int) string
		edge, at     int
		past         int
		field, words string
	}{
		{publish, eventOfSize, 1 << 20, 202, 413, "data", "1 MiB"},
		{publish, deep, 100, 202, 422, "data", "100 levels"},
		{publish, text(`{"type":%q,"data":{}}`), 128, 202, 422, "type", "128"},
		{publish, text(`{"type":"a","data":{},"subject":%q}`), 512, 202, 422, "subject", "512"},
		{publishBatch, func(n int) string { return batchOf(deep(n)) }, 100, 202, 422, "events[0].data", "100 levels"},
		{publishBatch, func(n int) string { return batchOf(slices.Repeat([]string{plainEvent}, n)...) }, 1000, 202, 413, "events", "1,000"},
		{publishBatch, func(n int) string {
			return batchOf(append(slices.Repeat([]string{eventOfSize(1<<20 - 1)}, 16), eventOfSize(n))...)
		}, 16, 202, 413, "events", "16 MiB"},
		{"PATCH " + sub, text(`{"template":"\"%s\""}`), 64<<10 - 2, 200, 413, "template", "64 KiB"},
		{"PATCH " + sub, text(`{"description":%q}`), 200, 200, 422, "description", "200"},
	} {
		c.do(row.route, row.body(row.edge+1)).refused(row.past, row.field, row.words)
		c.do(row.route, row.body(row.edge)).want(row.at)
	}
	unsized := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }
	c.stream(publish, unsized(eventOfSize(100<<10))).want(202)
	c.stream(publish, unsized(eventOfSize(1<<20+65<<10))).refused(413, "body", "1 MiB")
}

// stall promises a body, sends only a part, and returns a way to wait for the answer.
func (c client) stall(promised, sent int) (net.Conn, func() answer) {
	c.t.Helper()
	conn, err := net.Dial("tcp", c.server.Listener.Addr().String())
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%*s", prefix+acme+"/events", c.key, promised, sent, "")
	return conn, func() answer {
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			c.t.Fatal(err)
		}
		defer response.Body.Close()
		return readAnswer(c.t, "a stalled request", response)
	}
}

func TestSlowClientsAreCutOff(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{BodyTimeout: 300 * time.Millisecond})
	_, withKey := c.stall(100, 10)
	_, withoutKey := c.as("unknown").stall(100, 10)
	_, tooLarge := c.stall(1<<30, 0)
	withKey().refused(408, "body", "in time")
	withoutKey().want(401)
	tooLarge().want(413)
}

func TestBodyMemoryIsTakenAsBytesArriveAndIsBounded(t *testing.T) {
	t.Parallel()
	c := start(t, hookline.Config{}, api.Options{BodyMemory: 100 << 10, BodyTimeout: time.Hour})
	for range 20 {
		c.stall(1<<20, 100)
	}
	large := eventOfSize(30 << 10)
	c.do(publish, large).want(202)

	var hogs []net.Conn
	hooklinetest.Eventually(t, "large bodies are refused", func() bool {
		hog, _ := c.stall(1<<20, 10<<10)
		hogs = append(hogs, hog)
		return c.do(publish, large).status == 503
	})
	c.do(publish, plainEvent).want(202)
	for _, hog := range hogs {
		hog.Close()
	}
	hooklinetest.Eventually(t, "the memory comes back", func() bool { return c.do(publish, large).status == 202 })
}
