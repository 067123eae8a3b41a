package rawjson

import (
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Fault says where text stops being acceptable JSON, and never quotes it.
type Fault struct {
	Offset  int // of the first bad byte, from 0; the text's length if it ends early
	Problem string
	TooDeep bool // the text may be good JSON, but nests too far
}

// String counts bytes from 1, as people do.
func (f *Fault) String() string {
	return fmt.Sprintf("bad JSON at byte %d: %s", f.Offset+1, f.Problem)
}

func (f *Fault) Error() string { return f.String() }

// Check returns nil if data is one UTF-8 JSON value whose objects and arrays
// nest at most maxDepth deep. It allocates only for a fault.
//
// gjson's validator is as fast on records but a third as fast on long strings
// (see BenchmarkCheck), and needs further passes to bound the depth and find the fault.
func Check(data []byte, maxDepth int) *Fault {
	text := view(data)
	if !utf8.ValidString(text) {
		return &Fault{Offset: firstInvalidRune(text), Problem: "invalid UTF-8"}
	}
	c := checker{maxDepth: maxDepth}
	end := c.value(text, skipSpace(text, 0), 0)
	if end == failed {
		return new(c.fault)
	}
	if end = skipSpace(text, end); end < len(text) {
		return &Fault{Offset: end, Problem: "unexpected text after the value"}
	}
	return nil
}

// IsNumber reports whether text is exactly a JSON number.
func IsNumber(text string) bool {
	var c checker
	return c.number(text, 0) == len(text)
}

func firstInvalidRune(text string) int {
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			return i
		}
	}
	return len(text)
}

// A checker's methods take the offset where something starts and return the
// offset after it, or failed.
type checker struct {
	maxDepth int
	fault    Fault
}

const failed = -1

func (c *checker) fail(i int, problem string) int {
	c.fault = Fault{Offset: i, Problem: problem}
	return failed
}

func (c *checker) value(s string, i, depth int) int {
	switch first := at(s, i); {
	case first == '"':
		return c.quoted(s, i)
	case first == '-' || isDigit(first):
		return c.number(s, i)
	case first == '{' || first == '[':
		return c.container(s, i, depth+1)
	case strings.HasPrefix(s[i:], "true"), strings.HasPrefix(s[i:], "null"):
		return i + 4
	case strings.HasPrefix(s[i:], "false"):
		return i + 5
	}
	return c.fail(i, "expected a value")
}

func (c *checker) container(s string, i, depth int) int {
	if depth > c.maxDepth {
		c.fault = Fault{Offset: i, Problem: fmt.Sprintf("nested more than %d levels deep", c.maxDepth), TooDeep: true}
		return failed
	}
	closer, problem := byte(']'), "expected ',' or ']'"
	if s[i] == '{' {
		closer, problem = '}', "expected ',' or '}'"
	}
	if i = skipSpace(s, i+1); at(s, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			if i = c.key(s, i); i == failed {
				return failed
			}
		}
		if i = c.value(s, i, depth); i == failed {
			return failed
		}
		switch i = skipSpace(s, i); at(s, i) {
		case ',':
			i = skipSpace(s, i+1)
		case closer:
			return i + 1
		default:
			return c.fail(i, problem)
		}
	}
}

// key passes a member's name and colon, up to its value.
func (c *checker) key(s string, i int) int {
	if at(s, i) != '"' {
		return c.fail(i, "expected a key in double quotes")
	}
	if i = c.quoted(s, i); i == failed {
		return failed
	}
	if i = skipSpace(s, i); at(s, i) != ':' {
		return c.fail(i, "expected ':'")
	}
	return skipSpace(s, i+1)
}

func (c *checker) quoted(s string, i int) int {
	for i++; ; {
		switch i = plainEnd(s, i); {
		case i == len(s):
			return c.fail(i, "expected a closing quote")
		case s[i] == '"':
			return i + 1
		case s[i] != '\\':
			return c.fail(i, "unescaped line break or control character in a string")
		}
		switch at(s, i+1) {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			i += 2
		case 'u':
			if !isHex(at(s, i+2)) || !isHex(at(s, i+3)) || !isHex(at(s, i+4)) || !isHex(at(s, i+5)) {
				return c.fail(i, `expected four hexadecimal digits after \u`)
			}
			i += 6
		default:
			return c.fail(i, "invalid escape in a string")
		}
	}
}

func (c *checker) number(s string, i int) int {
	if at(s, i) == '-' {
		i++
	}
	if at(s, i) == '0' {
		i++
	} else if i = c.digits(s, i); i == failed {
		return failed
	}
	if at(s, i) == '.' {
		if i = c.digits(s, i+1); i == failed {
			return failed
		}
	}
	if at(s, i)|0x20 != 'e' {
		return i
	}
	if sign := at(s, i+1); sign == '+' || sign == '-' {
		i++
	}
	return c.digits(s, i+1)
}

func (c *checker) digits(s string, start int) int {
	i := start
	for isDigit(at(s, i)) {
		i++
	}
	if i == start {
		return c.fail(i, "expected a digit")
	}
	return i
}

// plainEnd returns the offset of the first quote, backslash or control character
// from i on, or len(s). It takes eight bytes at a time: subtracting from a byte
// that is too small borrows into its top bit.
func plainEnd(s string, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(s); i += 8 {
		b := s[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		if found := ((w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) &^ w & tops; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && s[i] >= ' ' && s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

func skipSpace(s string, i int) int {
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\n' || s[i] == '\t' || s[i] == '\r') {
		i++
	}
	return i
}

// at returns s[i], or past the end a byte that JSON allows nowhere.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }
