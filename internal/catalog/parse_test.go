package catalog_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hookline/hookline/internal/catalog"
)

const sample = `# Bookings
filters:
  inbox_ids: inbox.id   # filter name: path in data
events:
  booking.created:
    description: "A booking
      was made."
    example: {bookingId: b_1, inbox: {id: 1}}
    schema: {type: object, required: [bookingId]}

  booking.cancelled:
    example:
      bookingId: b_2
  invoice.paid:
`

func parse(t *testing.T, file string) *catalog.Catalog {
	t.Helper()
	c, err := catalog.Parse([]byte(file))
	if err != nil {
		t.Fatalf("%v\nin %q", err, file)
	}
	return c
}

func wantError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%.80q: got error %v, want %q", input, err, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	want := &catalog.Catalog{
		Filters: map[string]string{"inbox_ids": "inbox.id"},
		Events: map[string]catalog.EventType{
			"booking.created": {
				Description: "A booking was made.",
				Example:     []byte(`{"bookingId":"b_1","inbox":{"id":1}}`),
				Schema:      []byte(`{"type":"object","required":["bookingId"]}`),
			},
			"booking.cancelled": {Example: []byte(`{"bookingId":"b_2"}`)},
			"invoice.paid":      {},
		},
	}
	compact, compactErr := json.Marshal(want)
	tabbed, tabbedErr := json.MarshalIndent(want, "", "\t")
	wide, wideErr := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err := errors.Join(compactErr, tabbedErr, wideErr); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{
		sample,
		strings.TrimSpace(sample),
		"\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"\n\n" + strings.ReplaceAll(sample, "\n\n", "\n \t\n") + "\t\n",
		"%YAML 1.2\n---\n" + sample + "...\n",
		"# Before\n---\n" + sample + "---\n",
		wide,
		string(compact),
		"\ufeff" + strings.ReplaceAll(string(tabbed), "\n", "\r\n") + "\r\n\t\r\n",
		strings.ReplaceAll(string(tabbed), ": ", "\t:\t"),
	} {
		if got := parse(t, file); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %s", file, got)
		}
	}
}

func TestExamplesKeepOrderAndLiterals(t *testing.T) {
	t.Parallel()
	for example, want := range map[string]string{
		`{z: 1.10, a: 9007199254740993, e: 1e3, l: 123456789012345678901234567890, m: -0.0}`: `{"z":1.10,"a":9007199254740993,"e":1e3,"l":123456789012345678901234567890,"m":-0.0}`,
		`{a: "1", b: '1e3', c: True, d: ~, e: no, f: 2026-01-02, 007: [], "<<": {}, g: }`:    `{"a":"1","b":"1e3","c":true,"d":null,"e":"no","f":"2026-01-02","007":[],"<<":{},"g":null}`,
		`{"s":"<é>&\/\ud83d\ude00\n\"","u":https://example.com/?a=1,"":[{"b":null}]}`:        `{"s":"<é>&/😀\n\"","u":"https://example.com/?a=1","":[{"b":null}]}`,
		`{a: &a {x: 1, y: 2}, b: *a, c: {y: 3, <<: *a}, d: {<<: [{x: 0}, *a]}}`:              `{"a":{"x":1,"y":2},"b":{"x":1,"y":2},"c":{"y":3,"x":1},"d":{"x":0,"y":2}}`,
		"\n      a: |-\n        // 12\n      b:\n        - x: 1\n        -\n        - 2":     `{"a":"// 12","b":[{"x":1},null,2]}`,
	} {
		if got := parse(t, "events:\n  e:\n    example: "+example).Events["e"].Example; string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	t.Parallel()
	bomb := "a0: &a0 [x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ file, want string }{
		{"", "is empty"},
		{"# nothing\n", "is empty"},
		{"events: caf\xe9", "save it as UTF-8"},
		{"\r\nevent: {}", `line 2: unknown key "event"; did you mean "events"?`},
		{"events:\n  a:\n    payload: {}", `line 3: unknown key "payload"; the choices are description, example, schema`},
		{"events:\n  a:\n  b:\n  'a':", `line 4: key "a" is already on line 2`},
		{"{\"events\": {\"a\": {\"example\": {\"k\": 1,\n\"k\": 2}}}}", `line 2: key "k" is already on line 1`},
		{"events:\n  - a", "line 2: events must be a mapping"},
		{"events:\n  a: A thing happened.", `line 2: event "a" must be a mapping`},
		{"filters:\n  a: [b]", "line 2: a must be text"},
		{"events:\n\ta:", "line 2:"},
		{"events:\n  a: {example: {n:\u00a01}}", "line 2: a no-break space"},
		{"events:\n\u00a0\u00a0a:", "line 2: a no-break space"},
		{"// Ours\n{}", "line 1: start a comment with #"},
		{"events:\n  a: {example: {zip: 01234}}", "line 2: 01234 is not a JSON number"},
		{"events:\n  a: {example: {n: .inf}}", "line 2: .inf is not a JSON number"},
		{"events: !include events.yaml", "line 1: tags such as !include"},
		{"events: {}\n---\nfilters: {}", "line 3: a catalogue is one YAML document"},
		{"events: &a {a: *a}", "line 1: no anchor &a"},
		{"events: {<<: 1}", "<< takes a mapping"},
		{"? a\n: b", "a key must be plain or quoted"},
		{bomb, "aliases make the catalogue larger"},
		{strings.Repeat("[", 10_000), "nested more than 200"},
	} {
		_, err := catalog.Parse([]byte(c.file))
		wantError(t, c.file, err, c.want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(`{"events":{"a":{"example":&x {"n":[1.0,null]},"schema":{<<: *x}}}}`)
	f.Fuzz(func(t *testing.T, file string) {
		if c, err := catalog.Parse([]byte(file)); err == nil {
			if _, err := json.Marshal(c); err != nil {
				t.Errorf("an example or schema is not JSON: %v", err)
			}
		}
	})
}
