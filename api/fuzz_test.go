package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/rawjson"
)

func FuzzPublishBody(f *testing.F) {
	for _, seed := range []string{
		`{"type":"a","data":{"b":[1,"}"]}}`, `{"data":{},"subject":"}\\","type":"a"}`, `{"data":{},"data":{},"type":"a"}`,
		`{"d\u0061ta":{} ,"type":"\ud83d\ude00","deliver_at":"2030-01-01 00:00Z","idempotency_key":null}`, `{"type":"a","data":{}}}`, `{"type":"a","data":7}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		strict, err := parseEvent(body, checkedData)
		guessed, guessErr := parseEvent(body, (*rawjson.Scanner).LastObject)
		switch {
		case guessErr == nil && rawjson.Check(guessed.Data, maxDepth) == nil:
			if err != nil || !reflect.DeepEqual(guessed, strict) {
				t.Fatalf("the guess would publish %+v; the strict scan gives %+v, %v", guessed, strict, err)
			}
		case guessErr == nil && err == nil && strict.Data[0] == '{':
			t.Fatalf("a wrong guess would have a good event refused: %s", guessed.Data)
		}
		if err != nil {
			if p, ok := errors.AsType[*problem](err); !ok || p.Field == "" || p.Status == http.StatusBadRequest && json.Valid(body) && utf8.Valid(body) {
				t.Fatalf("refused with %#v", err)
			}
			return
		}
		var want struct {
			Type, Subject string
			Key           string `json:"idempotency_key"`
			Data          json.RawMessage
		}
		if err := json.Unmarshal(body, &want); err != nil || !utf8.Valid(body) ||
			want.Type != strict.Type || want.Subject != strict.Subject || want.Key != strict.IdempotencyKey || !bytes.Equal(want.Data, strict.Data) {
			t.Fatalf("got %+v; encoding/json gives %+v, %v", strict, want, err)
		}
	})
}

func operator(*http.Request) (hookline.Actor, error) {
	return hookline.Actor{Role: hookline.RoleOperator}, nil
}

func FuzzCursorAndIfMatch(f *testing.F) {
	for _, seed := range []string{"", "01943c7e-8a10-7c3d-9f4e-2b6a1d0c5e7f", `W/"7", "8"`, `"77"`, "*", "\x00'"} {
		f.Add(seed, int64(7))
	}
	handler := New(hooklinetest.New(f, hookline.Config{}).Engine, Options{Authenticate: operator})
	f.Fuzz(func(t *testing.T, text string, version int64) {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v1/scopes/a/events?after="+url.QueryEscape(text), nil))
		if w.Code != http.StatusOK && !strings.Contains(w.Body.String(), `"field":"after"`) {
			t.Errorf("as a cursor: %d %s", w.Code, w.Body)
		}
		named := text == "" || strings.Contains(text, "*") || strings.Contains(text, strconv.FormatInt(version, 10))
		if ifMatch(http.Header{"If-Match": {text}}, version) && !named {
			t.Error("matches a version that it does not name")
		}
		if !ifMatch(http.Header{"If-Match": {text, etag(version)}}, version) {
			t.Error("hides the right tag after it")
		}
	})
}

// BenchmarkPublishBody measures all that the API adds to Engine.Publish but routing and the
// key, against a handler that only decodes and encodes with encoding/json.
func BenchmarkPublishBody(b *testing.B) {
	s := newServer(hooklinetest.New(b, hookline.Config{}).Engine, Options{})
	published := hookline.Event{ID: "01943c7e-8a10-7c3d-9f4e-2b6a1d0c5e7f", Scope: "acme", Type: "a.b", State: hookline.EventRouted, CreatedAt: time.Now()}
	handlers := map[string]func(*http.Request) error{
		"api": func(r *http.Request) error {
			body, err := s.readBody(r, bodyLimit)
			if err != nil {
				return err
			}
			defer body.release()
			_, err = parseEvent(body.text(), (*rawjson.Scanner).LastObject)
			appendEvent(body.reuse(), &published)
			return err
		},
		"encoding-json": func(r *http.Request) error {
			return errors.Join(json.NewDecoder(r.Body).Decode(new(hookline.NewEvent)), json.NewEncoder(io.Discard).Encode(&published))
		},
	}
	for _, size := range []int{1 << 10, 64 << 10, 1 << 20} {
		text := fmt.Sprintf(`{"type":"a.b","data":{"a":"%s"}}`, strings.Repeat("x", size-8))
		for _, name := range []string{"api", "encoding-json"} {
			b.Run(fmt.Sprintf("%dKiB/%s", size>>10, name), func(b *testing.B) {
				reader := strings.NewReader(text)
				r := httptest.NewRequest(http.MethodPost, "/", reader)
				b.ReportAllocs()
				for b.Loop() {
					reader.Reset(text)
					if err := handlers[name](r); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
