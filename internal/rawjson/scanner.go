package rawjson

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Scanner walks JSON text once, checking it and slicing values out of it.
// Its own errors are of type *[Fault].
type Scanner struct {
	data []byte
	next int
}

// NewScanner returns a scanner at the start of data.
func NewScanner(data []byte) *Scanner { return &Scanner{data: data} }

// Peek returns the first byte of what comes next, or 0 at the end.
func (s *Scanner) Peek() byte {
	s.next = skipSpace(view(s.data), s.next)
	return at(view(s.data), s.next)
}

func (s *Scanner) take(c byte) bool {
	found := s.Peek() == c
	if found {
		s.next++
	}
	return found
}

func (s *Scanner) expected(what string) error {
	return &Fault{Offset: s.next, Problem: "expected " + what}
}

// Value passes one UTF-8 value that nests at most maxDepth deep, and returns its bytes.
func (s *Scanner) Value(maxDepth int) ([]byte, error) {
	s.Peek()
	c, start := checker{maxDepth: maxDepth}, s.next
	end := c.value(view(s.data), start, 0)
	if end == failed {
		return nil, new(c.fault)
	}
	value := s.data[start:end]
	if !utf8.Valid(value) {
		return nil, &Fault{Offset: start + firstInvalidRune(view(value)), Problem: "invalid UTF-8"}
	}
	s.next = end
	return value, nil
}

// LastObject passes, without reading it, all up to the last closing brace but one: the next
// value, if that is an object and no later member of the outermost object holds a brace.
// The guess was right if the scan ends well and the result passes [Check].
func (s *Scanner) LastObject() ([]byte, error) {
	s.Peek()
	rest := s.data[s.next:]
	outer := max(bytes.LastIndexByte(rest, '}'), 0)
	end := bytes.LastIndexByte(rest[:outer], '}') + 1
	if end == 0 {
		return nil, s.expected("an object")
	}
	s.next += end
	return rest[:end], nil
}

// Object passes an object. It calls each with every key as written, quotes
// included, and each must pass that member's value.
func (s *Scanner) Object(each func(key []byte) error) error {
	return s.container('{', '}', func() error {
		if s.Peek() != '"' {
			return s.expected("a key in double quotes")
		}
		key, err := s.Value(0)
		if err != nil {
			return err
		}
		if !s.take(':') {
			return s.expected("':'")
		}
		return each(key)
	})
}

// Array passes an array. It calls each to pass every element.
func (s *Scanner) Array(each func() error) error { return s.container('[', ']', each) }

func (s *Scanner) container(opener, closer byte, each func() error) error {
	if !s.take(opener) {
		return s.expected(strconv.QuoteRune(rune(opener)))
	}
	if s.take(closer) {
		return nil
	}
	for {
		if err := each(); err != nil || s.take(closer) {
			return err
		}
		if !s.take(',') {
			return s.expected("',' or " + strconv.QuoteRune(rune(closer)))
		}
	}
}

// End reports anything but white space that is left.
func (s *Scanner) End() error {
	if s.Peek(); s.next < len(s.data) {
		return &Fault{Offset: s.next, Problem: "unexpected text after the value"}
	}
	return nil
}

// Unquote returns the text of a valid JSON string, in the same memory if it has no escapes.
func Unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // it is valid
	return []byte(text)
}

// HasLoneSurrogate reports whether valid JSON escapes half of a UTF-16 pair,
// which is no character and which decoders silently replace.
func HasLoneSurrogate(data []byte) bool {
	for {
		i := bytes.IndexByte(data, '\\')
		if i < 0 {
			return false
		}
		switch first := escapedUnit(data[i:]); {
		case !utf16.IsSurrogate(first):
			data = data[i+2:]
		case utf16.DecodeRune(first, escapedUnit(data[i+6:])) == unicode.ReplacementChar:
			return true
		default:
			data = data[i+12:]
		}
	}
}

// escapedUnit returns the value of a leading \uXXXX, or 0.
func escapedUnit(data []byte) rune {
	if !bytes.HasPrefix(data, []byte(`\u`)) {
		return 0
	}
	unit, _ := strconv.ParseUint(view(data[2:6]), 16, 16)
	return rune(unit)
}
