package match_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/match"
)

func TestTypesAndPatterns(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		names             []string
		isType, isPattern bool
	}{
		{[]string{"a", "booking.created", "A-1._b.2", strings.Repeat("a", 128)}, true, true},
		{[]string{"*", "booking.*", "a.b.*"}, false, true},
		{[]string{"", ".", "a.", ".a", "a..b", "a b", "é", "a\n", "a*", ".*", "*.a", "a.*.b", "*.*", "a.**", strings.Repeat("a", 129)}, false, false},
	} {
		for _, name := range c.names {
			if err := match.CheckType(name); (err == nil) != c.isType {
				t.Errorf("CheckType(%q) = %v", name, err)
			}
			if err := match.CheckPattern(name); (err == nil) != c.isPattern {
				t.Errorf("CheckPattern(%q) = %v", name, err)
			}
		}
	}
	for patterns, want := range map[string]bool{
		"*": true, "booking.*": true, "booking.seat.*": true, "x booking.seat.taken": true,
		"": false, "booking": false, "book.*": false, "Booking.*": false, "booking.seat.taken.*": false,
	} {
		if got := match.Type(strings.Fields(patterns), "booking.seat.taken"); got != want {
			t.Errorf("Type(%q) = %t", patterns, got)
		}
	}
}

func wantError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%.60q: got error %v, want %q", input, err, want)
	}
}

func TestCheckData(t *testing.T) {
	t.Parallel()
	nested := func(levels int) string {
		return `{"a":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + `}`
	}
	for _, c := range []struct{ data, want string }{
		{" {}\r\n", ""},
		{nested(100), ""},
		{`{"a":"` + strings.Repeat("[", 500) + `","b":1e999999999}`, ""},
		{nested(101), "byte 105: nested more than 100 levels"},
		{nested(500_000), "byte 105: nested more than 100 levels"},
		{"", "not a JSON object"},
		{"[{}]", "not a JSON object"},
		{"null", "not a JSON object"},
		{"\u00a0{}", "byte 1: expected a value"},
		{"{\"\ufffd\":\"\xff\"}", "byte 9: invalid UTF-8"},
		{`{"a":1,}`, "byte 8: expected a key"},
		{`{"a":01}`, "byte 7: expected ',' or '}'"},
		{`{"a":NaN}`, "byte 6: expected a value"},
		{"{\"a\":\"\n\"}", "byte 7: unescaped line break"},
		{`{"a":"b`, "byte 8: expected a closing quote"},
		{`{}{}`, "byte 3: unexpected text after"},
	} {
		wantError(t, c.data, match.CheckData([]byte(c.data)), c.want)
	}
}

func compile(filters string) (*match.Filter, error) {
	var f match.Filters
	if err := json.Unmarshal([]byte(filters), &f); err != nil {
		return nil, err
	}
	return match.Compile(f, nil)
}

func TestMatch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		filters   string
		yes, nope []string
	}{
		{`{}`, []string{`{}`}, nil},
		{`{"b":9007199254740992}`, []string{`{"b":9007199254740992}`}, []string{`{"a":12345678,"b":9007199254740993,"c":1.10}`}},
		{`{"n":7}`, []string{`{"n":7.0}`, `{"n":"7"}`, `{"n":70E-1}`, ` { "n" : [1,[7]] } `}, []string{`{}`, `{"n":-7}`, `{"n":"07"}`, `{"n":" 7"}`, `{"n":null}`, `{"n":{"n":7}}`}},
		{`{"n":"7"}`, []string{`{"n":7}`, `{"n":7.0}`, `{"n":"\u0037"}`}, []string{`{"n":"7.0"}`}},
		{`{"n":0}`, []string{`{"n":-0.0}`, `{"n":0e99999999999999999999}`}, []string{`{"n":1e-999}`, `{"n":""}`, `{"n":false}`}},
		{`{"n":1e999999999}`, []string{`{"n":10e999999998}`}, []string{`{"n":1e999999998}`, `{"n":1e99999999999999999999}`}},
		{`{"ok":true}`, []string{`{"ok":true}`, `{"ok":"true"}`}, []string{`{"ok":1}`, `{"ok":false}`}},
		{`{"s":["","null","[]"]}`, []string{`{"s":""}`}, []string{`{}`, `{"s":null}`, `{"s":[]}`}},
		{`{"a":1,"b":[2,3]}`, []string{`{"b":3,"a":1}`}, []string{`{"a":1}`, `{"a":1,"b":4}`}},
		{`{"a.b.c":1}`, []string{`{"a":[{"b":2},{"b":[{"c":[0,1]}]}]}`}, []string{`{"a.b.c":1}`, `{"a":{"b":1}}`, `{"a":"{\"b\":{\"c\":1}}"}`}},
		{`{"a.0":1}`, []string{`{"a":{"0":1}}`}, []string{`{"a":[1]}`}},
		{`{"a.#":1}`, []string{`{"a":{"#":1}}`}, []string{`{"a":[5]}`}},
		{`{"a*":1}`, []string{`{"a*":1}`}, []string{`{"ab":1}`}},
		{`{"@this.a":1}`, []string{`{"@this":{"a":1}}`}, []string{`{"a":1}`}},
	} {
		filter, err := compile(c.filters)
		if err != nil {
			t.Fatal(err)
		}
		for i, data := range slices.Concat(c.yes, c.nope) {
			if got := filter.Match([]byte(data)); got != (i < len(c.yes)) {
				t.Errorf("%s on %s: got %t", c.filters, data, got)
			}
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	t.Parallel()
	var manyFields []string
	for i := range 33 {
		manyFields = append(manyFields, fmt.Sprintf(`"f%d":1`, i))
	}
	for _, c := range []struct{ filters, want string }{
		{`{"a":null}`, `filter "a": give a string, number or boolean`},
		{`{"a":[]}`, "a list of 1 to 1000"},
		{`{"a":{"b":1}}`, "filter on a dotted path"},
		{`{"a":[1,[2]]}`, "must be a string, number or boolean"},
		{`{"a":[null]}`, "must be a string, number or boolean"},
		{`{"a":1e99999999999999999999}`, "exponent"},
		{"{\"a\":\"\xff\"}", "UTF-8"},
		{`{"a..b":1}`, "single dots"},
		{`{"":1}`, "single dots"},
		{`{"a\u0000":1}`, "printable"},
		{`{"` + strings.Repeat("a", 257) + `":1}`, "at most 256 bytes"},
		{`{"a":"` + strings.Repeat("a", 513) + `"}`, "at most 512 bytes"},
		{`{"a":[` + strings.Repeat("1,", 1000) + `1]}`, "a list of 1 to 1000"},
		{`{"a":[` + strings.Repeat(`"`+strings.Repeat("a", 500)+`",`, 200) + `1]}`, "at most 64 KiB"},
		{"{" + strings.Join(manyFields, ",") + "}", "at most 32 fields"},
	} {
		_, err := compile(c.filters)
		wantError(t, c.filters, err, c.want)
	}
	_, err := match.Compile(match.Filters{"a": match.Is(math.NaN())}, nil)
	wantError(t, "NaN", err, "give a string, number or boolean")
}

func TestCompileAsksForPaths(t *testing.T) {
	t.Parallel()
	filters := match.Filters{"inbox_ids": match.OneOf(1, 2)}
	filter, err := match.Compile(filters, func(string) (string, error) { return "inbox.id", nil })
	if err != nil || !filter.Match([]byte(`{"inbox":{"id":2}}`)) || filter.Match([]byte(`{"inbox_ids":2}`)) {
		t.Errorf("the field's path was not followed: %v", err)
	}
	unknown := errors.New("unknown")
	if _, err = match.Compile(filters, func(string) (string, error) { return "", unknown }); !errors.Is(err, unknown) {
		t.Errorf("got %v", err)
	}
}

func TestValuesKeepTheirLiterals(t *testing.T) {
	t.Parallel()
	const text = `{"a":1.10,"b":[9007199254740993],"c":["7",true,1E2,"\u00e9"]}`
	var filters match.Filters
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, ",", " ,\n")), &filters); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(filters); string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
	if filters["a"] != match.Is(json.Number("1.10")) || filters["b"] != match.OneOf[int64](9007199254740993) {
		t.Errorf("Go values differ from %v", filters)
	}
	if got := filters["c"].Texts(); !slices.Equal(got, []string{"7", "true", "1E2", "é"}) {
		t.Errorf("Texts() = %q", got)
	}
}

func BenchmarkHundredFilters(b *testing.B) {
	data := []byte(`{"note":"` + strings.Repeat("lorem ipsum ", 80) + `","inbox":{"name":"Sales","id":42}}`)
	filters := make([]*match.Filter, 100)
	for i := range filters {
		filters[i], _ = match.Compile(match.Filters{"inbox.id": match.OneOf(i, 1000+i)}, nil)
	}
	b.Run("Match", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			for _, filter := range filters {
				filter.Match(data)
			}
		}
	})
	b.Run("Scan", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			scan := match.NewScan(data)
			for _, filter := range filters {
				scan.Match(filter)
			}
		}
	})
}
