package rawjson

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func walk(s *Scanner) error {
	switch s.Peek() {
	case '{':
		return s.Object(func([]byte) error { return walk(s) })
	case '[':
		return s.Array(func() error { return walk(s) })
	}
	_, err := s.Value(0)
	return err
}

func FuzzScanner(f *testing.F) {
	for _, seed := range []string{` {"a" : [1, {}, []], "b":"}"} `, `{"a":1,}`, `[1 2]`, `{1:2}`, `{"a" 1}`, "[\"\xff\"]", `{} x`, ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		text = text[:min(len(text), 10_000)] // encoding/json refuses to nest deeper
		s := NewScanner(text)
		if got := walk(s) == nil && s.End() == nil; got != (json.Valid(text) && utf8.Valid(text)) {
			t.Errorf("accepted is %t", got)
		}
	})
}

func TestHasLoneSurrogate(t *testing.T) {
	for text, want := range map[string]bool{
		`"\ud83d\ude00\n"`: false, `"\\ud800"`: false, `"\ufffd"`: false,
		`"\ud800"`: true, `"\ude00\ud83d"`: true, `"\ud83d\u0041"`: true, `["\ud83d","\ude00"]`: true,
	} {
		if HasLoneSurrogate([]byte(text)) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
