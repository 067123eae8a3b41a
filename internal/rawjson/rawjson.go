// Package rawjson checks and reads JSON text in place, without decoding it.
package rawjson

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Parse returns a view of valid JSON. It shares data's memory: neither it nor
// anything read from it may be used once data changes.
func Parse(data []byte) gjson.Result {
	return gjson.Parse(strings.TrimSpace(view(data)))
}

func view(data []byte) string {
	return unsafe.String(unsafe.SliceData(data), len(data)) //nolint:gosec // saves copying up to 1 MiB for each reader
}

// SplitPath splits a dotted path into keys for [gjson.Result.Get], in which
// nothing is syntax. It reports false if a key is empty.
func SplitPath(path string) ([]string, bool) {
	keys := strings.Split(path, ".")
	for i, key := range keys {
		if key == "" {
			return nil, false
		}
		keys[i] = gjson.Escape(key)
	}
	return keys, true
}

// AppendString appends UTF-8 text as a JSON string.
func AppendString(dst []byte, text string) []byte {
	return append(AppendEscaped(append(dst, '"'), text), '"')
}

// AppendEscaped appends UTF-8 text as the inside of a JSON string, with only
// the escapes that JSON requires.
func AppendEscaped(dst []byte, text string) []byte {
	const hexDigits = "0123456789abcdef"
	for {
		end := plainEnd(text, 0)
		dst = append(dst, text[:end]...)
		if end == len(text) {
			return dst
		}
		c := text[end]
		if i := strings.IndexByte("\"\\\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\nrt`[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&0xf])
		}
		text = text[end+1:]
	}
}
