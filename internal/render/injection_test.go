package render_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

// outline returns the brackets and keys of JSON, repeats included, with "_" for
// each scalar. It is empty if body is not JSON.
func outline(body []byte) string {
	if !json.Valid(body) || !utf8.Valid(body) {
		return ""
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var out strings.Builder
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if bracket, ok := token.(json.Delim); ok {
			out.WriteString(bracket.String())
		} else if bytes.HasPrefix(bytes.TrimSpace(body[decoder.InputOffset():]), []byte(":")) {
			fmt.Fprintf(&out, "%q:", token)
		} else {
			out.WriteString("_")
		}
	}
	return out.String()
}

func joined(pieces []string, most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most), func(p []string) string { return strings.Join(p, "") })
}

var (
	tags = []string{"{{x}}", "{{{x}}}", "{{&x}}", "{{y}}", "{{{y}}}"}

	hostileText = joined([]string{`"`, `\`, `,`, `:`, `{`, `}`, `[`, `]`, `1`, `true`, `22`, `u0022`, "\n", `","admin":"`, `1,"admin":1`, `{{y}}`}, 4)
	// A scalar, as JSON.
	hostileScalar = rapid.OneOf(
		rapid.Map(hostileText, func(text string) string { quoted, _ := json.Marshal(text); return string(quoted) }),
		rapid.SampledFrom([]string{"1", "22", "-1.5e3", "true", "null", `""`}),
	)
)

// drawTemplate returns JSON with tags for some values and in some strings.
func drawTemplate(t *rapid.T, depth int) string {
	switch shape := rapid.IntRange(0, 3).Draw(t, "shape"); {
	case depth > 0 && shape == 0:
		return `{"a":` + drawTemplate(t, depth-1) + `,"b":` + drawTemplate(t, depth-1) + `}`
	case depth > 0 && shape == 1:
		return `[` + drawTemplate(t, depth-1) + `,` + drawTemplate(t, depth-1) + `]`
	case shape == 2:
		return rapid.SampledFrom(tags).Draw(t, "tag")
	}
	return `"` + joined(append([]string{`\"`, `\\`, `,`, `{ `, `:`}, tags...), 3).Draw(t, "text") + `"`
}

// However badly a template places its tags, all data that renders gives the same outline.
func TestDataCannotShapeTheOutput(t *testing.T) {
	t.Parallel()
	slips := rapid.SampledFrom(append([]string{``, `"`, `\`, `\u00`, `,`, `:`}, tags...))
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		source := drawTemplate(t, 2)
		for range rapid.IntRange(0, 2).Draw(t, "slips") {
			at := rapid.IntRange(0, len(source)-1).Draw(t, "at")
			source = source[:at] + slips.Draw(t, "slip") + source[at+rapid.IntRange(0, min(1, len(source)-1)).Draw(t, "cut"):]
		}
		first := ""
		for range 8 {
			data := fmt.Sprintf(`{"x":%s,"y":%s}`, hostileScalar.Draw(t, "x"), hostileScalar.Draw(t, "y"))
			body, err := run(source, data)
			if err != nil {
				continue
			}
			got := outline([]byte(body))
			if got == "" || first != "" && got != first {
				t.Fatalf("%s with %s gives %s; other data gave the outline %s", source, data, body, first)
			}
			first = got
			compared++
		}
	})
	if compared < 1000 {
		t.Errorf("only %d renderings succeeded", compared)
	}
}

// Any value fills exactly the place of its tag, and reads back unchanged.
func TestValuesArriveWhole(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		layout := rapid.SampledFrom([]string{`%[1]s`, "[%[1]s,\n%[1]s]", `{"admin":%[1]s}`}).Draw(t, "layout")
		value := fmt.Sprintf(layout, hostileScalar.Draw(t, "scalar"))
		body, err := run(`{"json":{{{x}}},"text":"{{x}}","triple":"{{{x}}}"}`, `{"x":`+value+`}`)
		var got struct {
			JSON         json.RawMessage
			Text, Triple string
		}
		if err = errors.Join(err, json.Unmarshal([]byte(body), &got)); err != nil {
			t.Fatal(err)
		}
		text := value
		_ = json.Unmarshal([]byte(value), &text) // changes it only for a string
		if string(got.JSON) != value || got.Triple != text || got.Text != text && value != "null" ||
			outline([]byte(body)) != `{"json":`+outline([]byte(value))+`"text":_"triple":_}` {
			t.Fatalf("%s gives %s", value, body)
		}
	})
}
