package rawjson_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/rawjson"
)

const sample = ` {"a\u00e9\n":[-0.5e+3,10,true,false,null,{},[ ]], "a longer key é":"x\"\\\/ and more"} `

// agree holds Check, IsNumber and AppendString to the standard library.
func agree(t *testing.T, text string) {
	t.Helper()
	const standardDepth = 10000
	valid := json.Valid([]byte(text)) && utf8.ValidString(text)
	fault := rawjson.Check([]byte(text), standardDepth)
	if (fault == nil) != valid || fault != nil && (fault.Offset < 0 || fault.Offset > len(text)) {
		t.Fatalf("Check(%q) = %v, want valid: %t", text, fault, valid)
	}
	number := valid && text == strings.TrimSpace(text) && strings.ContainsAny(text[:1], "-0123456789")
	if rawjson.IsNumber(text) != number {
		t.Fatalf("IsNumber(%q) = %t", text, !number)
	}
	var back string
	if err := json.Unmarshal(rawjson.AppendString(nil, text), &back); utf8.ValidString(text) && (err != nil || back != text) {
		t.Fatalf("AppendString(%q) reads back as %q, %v", text, back, err)
	}
}

func TestEveryOneByteChange(t *testing.T) {
	t.Parallel()
	for _, text := range []string{sample, "-10.25E-7"} {
		for i := range len(text) {
			agree(t, text[:i])
			agree(t, text[:i]+text[i+1:])
			for c := range 256 {
				agree(t, text[:i]+string([]byte{byte(c)})+text[i+1:])
			}
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(sample)
	f.Add(`"\ud800"`)
	f.Fuzz(agree)
}

func TestAppendEscapedAddsOnlyRequiredEscapes(t *testing.T) {
	t.Parallel()
	if got, want := string(rawjson.AppendEscaped(nil, "<é>&/\u2028\"\n\x01")), "<é>&/\u2028"+`\"\n\u0001`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkCheck(b *testing.B) {
	const record = `{"id":12345,"name":"Ada Lovelace","email":"ada@example.com","paid":true,"total":19.99,"tags":["a","b"]}`
	for _, input := range []struct{ name, text string }{
		{"text-1KiB", `{"id":1,"note":"` + strings.Repeat("lorem ipsum ", 84) + `"}`},
		{"records-1KiB", `{"items":[` + strings.Repeat(record+",", 9) + record + `]}`},
		{"text-1MiB", `{"id":1,"note":"` + strings.Repeat("lorem ipsum ", 87000) + `"}`},
		{"records-1MiB", `{"items":[` + strings.Repeat(record+",", 10000) + record + `]}`},
	} {
		data := []byte(input.text)
		for _, checker := range []struct {
			name  string
			valid func() bool
		}{
			{"rawjson", func() bool { return rawjson.Check(data, 100) == nil }},
			{"gjson", func() bool { return utf8.Valid(data) && gjson.ValidBytes(data) }},
			{"standard", func() bool { return utf8.Valid(data) && json.Valid(data) }},
		} {
			b.Run(input.name+"/"+checker.name, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					if !checker.valid() {
						b.Fatal("refused")
					}
				}
			})
		}
	}
}
