package render_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/render"
)

func event(data string) render.Event {
	return render.Event{Type: "booking.created", ID: "e1", CreatedAt: "2026-01-02T03:04:05Z", DeliveryID: "d1", Data: []byte(data)}
}

func run(source, data string) (string, error) {
	template, err := render.Parse(source)
	if err != nil {
		return "", err
	}
	body, err := template.Append(nil, event(data))
	return string(body), err
}

func TestRender(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, template, data, want string }{
		{"numbers as published", `{"a":{{a}},"b":{{{b}}},"c":"{{c}}"}`, `{"a":12345678,"b":9007199254740993,"c":1.10}`, `{"a":12345678,"b":9007199254740993,"c":"1.10"}`},
		{"text that needs escapes", `{"text":"{{note}}"}`, `{"note":"a\n\"b\" \\ <c>&"}`, `{"text":"a\n\"b\" \\ <c>&"}`},
		{"key order", `{"all":{{{.}}}}`, ` {"z":1,"a":{"y":2,"b":"<é>&"}} `, `{"all":{"z":1,"a":{"y":2,"b":"<é>&"}}}`},
		{"brace after a tag", `{"a":{"b":{{x}}}}`, `{"x":1}`, `{"a":{"b":1}}`},
		{"brace before a section", `{{{#a}}"k":1{{/a}}}`, `{"a":true}`, `{"k":1}`},
		{"padding and ampersand", `[{{ x }},{{{ x }}},{{& x }}]`, `{"x":true}`, `[true,true,true]`},
		{"missing and null", `["{{a}}{{n}}",{{{a}}},{{{n}}},{{n}},"{{{a}}}"]`, `{"n":null}`, `["",null,null,null,"null"]`},
		{"a string that spells a scalar", `[{{a}},{{b}}]`, `{"a":"-7.5","b":"true"}`, `[-7.5,true]`},
		{"triple in a string", `"{{{s}}} {{{o}}}"`, `{"s":"\",\"k\":\"","o":{"a":"\n"}}`, `"\",\"k\":\" {\"a\":\"\\n\"}"`},
		{"object as text", `"{{o}}"`, "{\"o\":[1,\n\"a\"]}", `"[1,\n\"a\"]"`},
		{"escapes in the template", `"\"{{x}}\\{{x}}"`, `{"x":"a"}`, `"\"a\\a"`},
		{"punctuation in strings", `{"{,":",{ {{x}}"}`, `{"x":"a"}`, `{"{,":",{ a"}`},
		{"no second pass", `"{{a}}"`, `{"a":"{{b}}","b":1}`, `"{{b}}"`},
		{"event", `"{{_event.type}} {{_event.id}} {{#_event}}{{created_at}} {{delivery_id}}{{/_event}}"`, `{"_event":{"id":"forged"}}`, `"booking.created e1 2026-01-02T03:04:05Z d1"`},
		{"dotted names", `"{{a.b.c}}|{{a.x.c}}|{{s.b}}|{{k.k}}"`, `{"a":{"b":{"c":1}},"s":"{\"b\":1}","k.k":1}`, `"1|||"`},
		{"indexes", `"{{l.1.n}}|{{l.2}}|{{l.#}}|{{l.n}}"`, `{"l":[{"n":1},{"n":2}]}`, `"2|||"`},
		{"odd names", `["{{a*}}{{@this}}{{first name}}",{{{$id}}}]`, `{"ab":0,"first name":"A","$id":2}`, `["A",2]`},
		{"innermost context first", `"{{#o}}{{a}}{{b}}{{n}}{{p.q}}{{/o}}"`, `{"a":1,"b":2,"n":9,"p":{"q":9},"o":{"b":3,"n":null,"p":{}}}`, `"13"`},
		{"lists", `[0{{#l}},{"n":{{n}},"t":"{{#t}}<{{.}}>{{/t}}"}{{/l}}]`, `{"l":[{"n":1,"t":["a","b"]},{"n":2}]}`, `[0,{"n":1,"t":"<a><b>"},{"n":2,"t":""}]`},
		{"falsy", `"{{#l}}{{#.}}y{{/.}}{{^.}}n{{/.}}{{/l}}"`, `{"l":[false,null,0,-0.0e5,"",[ ]]}`, `"nnnnnn"`},
		{"truthy", `"{{#l}}{{#.}}y{{/.}}{{^.}}n{{/.}}{{/l}}"`, `{"l":[true,1e-999,0.1,"0"," ",{},[0]]}`, `"yyyyyyy"`},
		{"standalone lines", "\ufeff[\r\n  {{! a\nnote }}\r\n  {{#a}}\r\n  1\r\n  {{/a}}\r\n]\n {{!end}}", `{"a":1}`, "[\r\n  1\r\n]\n"},
		{"inline tags keep space", "[ {{#a}} 1 {{/a}}\n]", `{"a":1}`, "[  1 \n]"},
		{"delimiters", "{{=<% %>=}}\n" + `["{{x}}<%x%>",<%{x}%><%={{ }}=%>,"{{x}}"]`, `{"x":"a"}`, `["{{x}}a","a","a"]`},
	} {
		if got, err := run(c.template, c.data); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v\nwant %s", c.name, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	const data = `{"s":"1,\"PAYLOAD\":2","n":1,"o":{},"l":[1,2],"pair":"1,2"}`
	for _, c := range []struct{ template, want string }{
		{"{\n  \"é\": {{>file}}}", "line 2, column 8: partials"},
		{`{{<layout}}{{/layout}}`, "line 1, column 1: partials"},
		{`"{{s"`, "column 2: the tag is never closed with }}"},
		{`[{{{s}}]`, "never closed with }}}"},
		{`{"a":{{{s}},"b":{{{s}}}}`, "column 6: \"s}},"},
		{`"{{}}"`, "is not a name"},
		{`"{{a..b}}"`, "is not a name"},
		{`"{{s | upcase}}"`, "is not a name"},
		{`1{{#a}}`, `column 2: section "a" is never closed`},
		{`1{{/a}}`, "was never opened"},
		{`{{#if a}}1{{/if}}`, `column 11: expected the end of section "if a"`},
		{`{{=<%=}}`, "two delimiters"},
		{strings.Repeat("{{#a}}", 101), "nest more than 100"},
		{strings.Repeat(" ", 64<<10) + "1", "at most 64 KiB"},
		{"\"\xff\"", "UTF-8"},

		{``, "line 1, column 1: the output is not JSON: expected a value"},
		{"{\"a\":\"{{s}}\"\n \"b\":1}", "line 2, column 2: the output is not JSON: expected ',' or '}'"},
		{`[{{#l}}{{.}},{{/l}}]`, "column 20: the output is not JSON: expected a value"},
		{`["a" {{{s}}}]`, "column 6: the output is not JSON"},
		{`{"a":{{n}}`, "column 11: the output is not JSON"},
		{strings.Repeat("[", 201), "nested more than 200"},
		{`{"a":{{s}}}`, "column 6: {{s}} stands outside quotes and is not a number"},
		{`[{{pair}}]`, "is not a number"},
		{`[{{o}}]`, "is not a number"},
		{`[{{missing}}]`, "has no value"},
		{`[{{#l}}{{{.}}}{{/l}}]`, "without a comma"},
		{`{"{{s}}":1}`, "column 3: a tag stands where a key belongs"},
		{`{"a":[1],"x_{{n}}":1}`, "where a key belongs"},
		{`{ {{{s}}}:1}`, "where a key belongs"},
		{`"\{{s}}"`, "follows a backslash"},
	} {
		_, err := run(c.template, data)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "PAYLOAD") {
			t.Errorf("%.50q: got %v, want %q", c.template, err, c.want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	t.Parallel()
	list := `{"l":[` + strings.Repeat("1,", 99) + `1]}`
	large := `{"s":"` + strings.Repeat("x", 1<<20-20) + `"}`
	var manyNames strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&manyNames, "{{n%d}}", i)
	}
	for _, c := range []struct{ template, data, want string }{
		{strings.Repeat("{{#l}}", 5) + strings.Repeat("{{/l}}", 5) + "1", list, "too many steps"},
		{`"` + manyNames.String() + `"`, large, "too many steps"},
		{`"{{s}}{{s}}{{s}}"`, large, "column 12: the output is larger than 2 MiB"},
	} {
		if _, err := run(c.template, c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50s: got %v, want %q", c.template, err, c.want)
		}
	}
}

func TestLongListMayUseOuterNames(t *testing.T) {
	t.Parallel()
	order := func(currency string) string {
		return `{"items":[` + strings.Repeat(`{"n":1},`, 19_999) + `{"n":1}],"currency":"` + currency + `"}`
	}
	got, err := run(`"{{#orders}}{{#items}}{{n}}{{currency}}{{end}}{{/items}}{{/orders}}"`, `{"orders":[`+order("E")+","+order("U")+`],"end":";"}`)
	if want := `"` + strings.Repeat("1E;", 20_000) + strings.Repeat("1U;", 20_000) + `"`; got != want {
		t.Errorf("got %.50s, %v", got, err)
	}
}

func TestAppendKeepsDstUnderConcurrentUse(t *testing.T) {
	t.Parallel()
	template, err := render.Parse(`{"id":"{{_event.id}}","n":{{n}}}`)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() {
			good := render.Event{ID: fmt.Sprint("e", n), Data: fmt.Appendf(nil, `{"n":%d}`, n)}
			for range 100 {
				if got, err := template.Append([]byte("kept"), good); string(got) != fmt.Sprintf(`kept{"id":"e%d","n":%[1]d}`, n) {
					t.Errorf("got %s, %v", got, err)
				}
				if got, err := template.Append([]byte("kept"), event(`{}`)); string(got) != "kept" || err == nil {
					t.Errorf("got %s, %v", got, err)
				}
			}
		})
	}
	group.Wait()
}

func TestStandIn(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		`{"type":"{{_event.type}}","all":{{{.}}}}`:                    `{}`,
		`{"text":"Hi {{user.name}}","n":{{count}},"m":{{{message}}}}`: `{"user":{"name":"name"},"count":1,"message":"message"}`,
		`{"a":"{{n}}","b":{{n}},"c":"{{n}}"}`:                         `{"n":1}`,
		`{"a":{{#paid}}{{sum}}{{/paid}}{{^paid}}0{{/paid}}}`:          `{"paid":true,"sum":1}`,
		`{"a":[{{#ids}}{{.}}{{/ids}}],"b":"{{#tags}}{{.}}{{/tags}}"}`: `{"ids":1,"tags":"tags"}`,
		`{"a":"{{#user}}{{name}}{{/user}}","b":{{user.id}}}`:          `{"user":{"id":1},"name":"name"}`,
		`{"a":"{{^gone}}{{why}}{{/gone}}","b":"{{l.0.a*}}"}`:          `{"gone":false,"why":"why","l":{"0":{"a*":"a*"}}}`,
	} {
		template, err := render.Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := run(source, want); string(template.StandIn()) != want || err != nil {
			t.Errorf("%s: got %s, want %s; rendering: %v", source, template.StandIn(), want, err)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add(`{"a":{{n}},"b":"{{#l}}{{.}}{{/l}}{{^x}}-{{/x}}",{{!c}}"d":{{{o}}}}`, `{"n":1,"l":["\"",2],"o":{"p":null}}`)
	f.Add("{{=| |=}}\n [|&_event.id|]", `{}`)
	f.Fuzz(func(t *testing.T, source, data string) {
		template, err := render.Parse(source)
		if err != nil || match.CheckData([]byte(data)) != nil {
			return
		}
		if err := match.CheckData(template.StandIn()); err != nil {
			t.Errorf("stand-in %s: %v", template.StandIn(), err)
		}
		if body, err := template.Append(nil, event(data)); err == nil && outline(body) == "" {
			t.Errorf("not JSON: %s", body)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	template, err := render.Parse(`{"text":"{{_event.type}}: {{guest.name}} booked {{#seats}}{{.}} {{/seats}}","total":{{total}},"guest":{{{guest}}}}`)
	if err != nil {
		b.Fatal(err)
	}
	e := event(`{"guest":{"name":"Ada"},"note":"` + strings.Repeat("lorem ipsum ", 80) + `","seats":["1A","1B"],"total":19.99}`)
	var body []byte
	b.ReportAllocs()
	for b.Loop() {
		if body, err = template.Append(body[:0], e); err != nil {
			b.Fatal(err)
		}
	}
}
