package match

import (
	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/rawjson"
)

// Filter is compiled [Filters]. It is safe for concurrent use.
//
// Every field must match, and an array anywhere along a field's path matches if
// any element does. Two strings match only if they are the same text. A number
// or a boolean also matches a string that spells it, so "7" matches 7 and 7.0,
// but not "7.0". Of two members with one key, the first counts.
type Filter struct {
	conditions []condition
}

// condition is one field of a filter.
type condition struct {
	path    string
	keys    []string
	texts   map[string]bool       // every value, without quotes
	numbers map[string]gjson.Type // those that spell a number, by appendDecimal, and how they were given
}

// Match reports whether data, which passed [CheckData], meets the filter. A nil
// Filter matches everything. To try many filters on one event, use a [Scan].
func (f *Filter) Match(data []byte) bool {
	if f == nil {
		return true
	}
	scan := NewScan(data)
	return scan.Match(f)
}

// Scan tries filters on one event's data. The subscriptions of a scope tend to
// filter on the same few fields, so it remembers where their paths led. It is
// not safe for concurrent use.
type Scan struct {
	data   []byte
	visits [4]visit
}

// visit is where a path led: to its end, to an array, or to nothing.
type visit struct {
	path  string
	value gjson.Result
	rest  []string // the keys still to follow from value
}

// NewScan starts on data that passed [CheckData], without reading it yet.
func NewScan(data []byte) Scan { return Scan{data: data} }

// Match is [Filter.Match] on the scan's data.
func (s *Scan) Match(f *Filter) bool {
	if f == nil {
		return true
	}
	for i := range f.conditions {
		if c := &f.conditions[i]; !c.metBy(s.follow(c)) {
			return false
		}
	}
	return true
}

func (s *Scan) follow(c *condition) (gjson.Result, []string) {
	for i := range s.visits {
		v := &s.visits[i]
		if v.path == "" {
			v.path = c.path
			v.value, v.rest = descend(rawjson.Parse(s.data), c.keys)
		}
		if v.path == c.path {
			return v.value, v.rest
		}
	}
	return descend(rawjson.Parse(s.data), c.keys)
}

// descend follows keys for as long as they lead through objects.
func descend(value gjson.Result, keys []string) (gjson.Result, []string) {
	for len(keys) > 0 && value.IsObject() {
		value, keys = value.Get(keys[0]), keys[1:]
	}
	return value, keys
}

func (c *condition) metBy(value gjson.Result, rest []string) bool {
	if !value.IsArray() {
		return len(rest) == 0 && c.accepts(value)
	}
	for _, element := range value.ForEach {
		if c.metBy(descend(element, rest)) {
			return true
		}
	}
	return false
}

func (c *condition) accepts(value gjson.Result) bool {
	if value.Type == gjson.Null || value.Type == gjson.JSON {
		return false
	}
	text := textOf(value)
	if c.texts[text] {
		return true
	}
	if len(c.numbers) == 0 || !rawjson.IsNumber(text) {
		return false
	}
	decimal, ok := appendDecimal(make([]byte, 0, 64), text)
	given, found := c.numbers[string(decimal)]
	return ok && found && (given == gjson.Number || value.Type == gjson.Number)
}
