package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/catalog"
)

func compile(t *testing.T, c *catalog.Catalog) *catalog.Rules {
	t.Helper()
	rules, err := catalog.Compile(c)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func withSchema(schema string) *catalog.Catalog {
	return &catalog.Catalog{Events: map[string]catalog.EventType{"e": {Schema: []byte(schema)}}}
}

func TestCatalogueIsTheLaw(t *testing.T) {
	t.Parallel()
	rules := compile(t, parse(t, sample))
	for name, want := range map[string]string{
		"invoice.paid":     "",
		"booking.canceled": `no event type "booking.canceled"; did you mean "booking.cancelled"?`,
		"user.deleted":     "the choices are booking.cancelled, booking.created, invoice.paid",
		"booking.*":        "is not an event type",
	} {
		wantError(t, name, rules.CheckType(name), want)
	}
	for pattern, want := range map[string]string{
		"*": "", "booking.*": "", "invoice.paid": "",
		"user.*":  `"user.*" matches no event type`,
		"booking": "matches no event type",
		"book*":   "is not an event type or pattern",
	} {
		wantError(t, pattern, rules.CheckPattern(pattern), want)
	}
	if path, err := rules.FilterPath("inbox_ids"); path != "inbox.id" || err != nil {
		t.Errorf("FilterPath = %q, %v", path, err)
	}
	_, err := rules.FilterPath("inbox.id")
	wantError(t, "inbox.id", err, `no filter "inbox.id"; did you mean "inbox_ids"?`)
	_, err = compile(t, withSchema("true")).FilterPath("a")
	wantError(t, "a", err, "nor any other")
}

func TestNoCatalogueAcceptsWhatIsWellFormed(t *testing.T) {
	t.Parallel()
	rules := compile(t, nil)
	wantError(t, "type", rules.CheckType("any.thing"), "")
	wantError(t, "pattern", rules.CheckPattern("any.*"), "")
	wantError(t, "data", rules.CheckData("any.thing", []byte(`{"n":1e999999999}`)), "")
	wantError(t, "bad type", rules.CheckType("a b"), "is not an event type")
	wantError(t, "bad pattern", rules.CheckPattern("a*"), "is not an event type or pattern")
	if path, err := rules.FilterPath("a.b"); path != "a.b" || err != nil || rules.Examples([]string{"*"}) != nil || rules.Fingerprint() != "" {
		t.Errorf("path %q, error %v, or an example or fingerprint", path, err)
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	rules := compile(t, parse(t, sample))
	for patterns, want := range map[string]string{
		"booking.created *": `[{booking.cancelled {"bookingId":"b_2"}} {booking.created {"bookingId":"b_1","inbox":{"id":1}}}]`,
		"booking.cancelled": `[{booking.cancelled {"bookingId":"b_2"}}]`,
		"invoice.*":         `[]`,
	} {
		if got := fmt.Sprintf("%s", rules.Examples(strings.Fields(patterns))); got != want {
			t.Errorf("%s: got %s", patterns, got)
		}
	}
}

func TestFingerprintFollowsContent(t *testing.T) {
	t.Parallel()
	of := func(file string) string { return compile(t, parse(t, file)).Fingerprint() }
	if of(sample) != of(strings.ReplaceAll(sample, "  ", "    ")+"# more\n") {
		t.Error("layout changed the fingerprint")
	}
	for _, changed := range []string{sample + "  invoice.sent:\n", strings.Replace(sample, "[bookingId]", "[inbox]", 1)} {
		if of(sample) == of(changed) {
			t.Errorf("same fingerprint for %s", changed)
		}
	}
}

func TestSchemaErrorsNamePlacesButNoValues(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ schema, value, want string }{
		{`{"type":"integer","maximum":9007199254740993}`, `9007199254740993`, ""},
		{`{"maximum":9007199254740992}`, `9007199254740993`, `at "v": breaks the "maximum" rule`},
		{`{"multipleOf":2}`, `31337`, `"multipleOf"`},
		{`{"required":["id"]}`, `{"a":"31337"}`, `at "v": missing property 'id'`},
		{`{"items":{"type":"number"}}`, `[1,"31337"]`, `at "v.1": got string, want number`},
		{`{"items":{"type":"null"}}`, `[1,2,3,4,5,6,7]`, "; and more"},
		{`{"enum":["a","b"]}`, `"31337"`, "one of 'a', 'b'"},
		{`{"const":true}`, `"31337"`, "must be true"},
		{`{"pattern":"^b_"}`, `"31337"`, `does not match the pattern "^b_"`},
		{`{"format":"email"}`, `"31337"`, "is not a valid email"},
		{`{"anyOf":[{"maxLength":2},{"type":"null"}]}`, `"31337"`, "maxLength"},
		{`{"additionalProperties":false}`, `{"extra":31337}`, "'extra' not allowed"},
		{`false`, `31337`, "nothing is allowed here"},
		{`{"minimum":0}`, `31337e999999999`, "cannot be checked"},
		{`{"uniqueItems":true}`, `[{"n":31337e-99999999999999999999}]`, "cannot be checked"},
	} {
		// Draft 7 is the last in which a format is a rule and not a note.
		rules := compile(t, withSchema(`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"v":`+c.schema+`}}`))
		err := rules.CheckData("e", []byte(`{"v":`+c.value+`}`))
		wantError(t, c.schema, err, c.want)
		if err != nil && strings.Contains(err.Error(), "337") {
			t.Errorf("%v quotes the value", err)
		}
	}
}

func TestSchemaRefersOnlyToItself(t *testing.T) {
	t.Parallel()
	rules := compile(t, withSchema(`{"$ref":"#/$defs/a","$defs":{"a":{"required":["id"]}}}`))
	wantError(t, "$defs", rules.CheckData("e", []byte(`{}`)), "at the top level: missing property 'id'")

	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, schema := range []string{`{"$ref":"file://%s"}`, `{"$ref":"%s"}`, `{"$schema":"file://%s"}`} {
		_, err := catalog.Compile(withSchema(fmt.Sprintf(schema, filepath.ToSlash(file))))
		wantError(t, schema, err, "may refer only to itself")
	}
}

func TestCompileRefuses(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"events:":                                              "lists no events",
		"events: {a b: {}, c*: {}}":                            `event "c*": "c*" is not an event type`,
		"{events: {a: {}}, filters: {f: a..b}}":                `filter "f": a path is`,
		"events: {a: {example: [1]}}":                          `event "a": example: not a JSON object`,
		"events: {a: {schema: {type: text}}}":                  `event "a": schema: at "type"`,
		"events: {a: {schema: {minimum: 1e999999999}}}":        "cannot be checked",
		"events: {a: {example: {}, schema: {required: [id]}}}": "the example breaks the schema: at the top level: missing property 'id'",
	} {
		_, err := catalog.Compile(parse(t, file))
		wantError(t, file, err, want)
	}
	_, err := catalog.Compile(withSchema(`{"type":`))
	wantError(t, "a Go value", err, "schema: bad JSON at byte 9")
}

func BenchmarkCheckData(b *testing.B) {
	rules, err := catalog.Compile(withSchema(`{"type":"object","required":["id"],"properties":{"id":{"type":"string"},"inbox":{"properties":{"id":{"type":"integer"}}}}}`))
	if err != nil {
		b.Fatal(err)
	}
	data := []byte(`{"id":"b_1","inbox":{"id":1},"note":"` + strings.Repeat("lorem ipsum ", 80) + `"}`)
	b.ReportAllocs()
	for b.Loop() {
		if err := rules.CheckData("e", data); err != nil {
			b.Fatal(err)
		}
	}
}
