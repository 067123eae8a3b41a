package cli

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func testPublishOne(t *testing.T, s *server) {
	receiver, _ := s.subscribe(t)
	const data = `{"z": 12345678901234567890.10,  "a": "<é>"}`
	for _, args := range [][]string{
		{"-t", "a", "-d", data, "--subject", `"data":null`},
		{"-t", "a", "-d", "@" + tempFile(t, "\ufeff"+data+"\r\n")},
		{"-t", "a", "-d", "@-"},
		{tempFile(t, "{\n  \"type\": \"a\",\n  \"data\": "+data+"\n}\n")},
	} {
		s.start(t, strings.NewReader(data), append([]string{"publish"}, args...)...).exits(0, "Published a as ")
		contains(t, string(receiver.Next(t).Body), data)
	}
}

func testPublishFiles(t *testing.T, s *server) {
	const good = `{"type":"a","data":{}}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(good + "\r\n" + good)
	must(t, err)
	for name, want := range map[string]struct {
		input     string
		published int
		complaint string
	}{
		"empty":         {"\n", 0, ""},
		"windows":       {"\ufeff" + good + "\r\n\r\n  " + good + " \r\n\r\n", 2, ""},
		"utf-16":        {wide, 2, ""},
		"not-json":      {good + "\n\n" + good + "\noops\n" + good, 2, "line 4: is not JSON"},
		"missing-brace": {good + "\n" + good[:len(good)-1] + "\n" + good, 1, "line 2: is not JSON"},
		"cut-short":     {good + "\n" + good[:9], 1, "line 2: is not JSON"},
		"list":          {"[" + good + "]", 0, "line 1: is a list"},
		"number":        {good + "\n7\n", 1, "line 2: must be an object"},
		"latin-1":       {good + "\n{\"type\":\"a\",\"data\":{\"a\":\"\xe9\"}}", 1, "line 2: data"},
		"two-faults":    {good + "\n\n" + `{"type":"a b","data":{}}` + "\n" + `{"typo":1}`, 1, "line 3: type"},
		"reused-key":    {`{"type":"a","data":{},"idempotency_key":"k"}` + "\n" + `{"type":"b","data":{},"idempotency_key":"k"}`, 1, "line 2: idempotency_key"},
		"too-large":     {good + "\n" + `{"data":"` + strings.Repeat("x", 2*hookline.MaxDataBytes), 1, "line 2: is larger than 1.0 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			in := s.with(env{"SCOPE": "file-" + name})
			switch c := in.start(t, strings.NewReader(want.input), "publish"); {
			case want.complaint == "":
				c.exits(0, "Published "+count(want.published, "event"))
			case want.published == 0:
				c.exits(exitFailed, want.complaint, "before that: nothing")
			default:
				c.exits(exitFailed, want.complaint, "before that: "+count(want.published, "event"))
			}
			if got := decoded[page](in.run(t, "events", "list", "--json")).Items; len(got) != want.published {
				t.Errorf("%d events are stored", len(got))
			}
		})
	}
	broken := hooklinetest.NewReceiver(t)
	broken.Answer(http.StatusGatewayTimeout)
	s.start(t, strings.NewReader(good), "publish", "--server", broken.URL).exits(exitFailed, "504", "either all or not at all")
}

func testPublishBatches(t *testing.T, s *server) {
	const n = hookline.MaxBatchEvents + 10
	var file strings.Builder
	for i := range n {
		fmt.Fprintf(&file, `{"type":"a","data":{},"subject":"%d"}`+"\n", i+1)
	}
	c := s.run(t, "publish", tempFile(t, file.String()+`{"type":"a"}`), "--json").exits(exitFailed, "line 1011: data", "1,010 events, up to line 1010")
	if got := strings.Count(c.out.String(), "\n"); got != n {
		t.Errorf("printed %d events", got)
	}
	events := decoded[hookline.List[hookline.Event]](s.run(t, "events", "list", "--all", "--json")).Items
	if len(events) != n || events[0].Subject != "1010" || events[n-1].Subject != "1" {
		t.Errorf("%d events, of which the newest is %+v", len(events), events[0])
	}
}

func testPublishFromAPipe(t *testing.T, s *server) {
	receiver, _ := s.subscribe(t)
	input, feed := io.Pipe()
	defer feed.Close()
	c := s.start(t, input, "publish")
	fmt.Fprintln(feed, `{"type":"a","data":{}}`)
	receiver.Next(t)
	c.signal()
	c.exits(exitFailed, "interrupted", "1 event, up to line 1")
}
