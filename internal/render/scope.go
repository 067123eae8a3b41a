package render

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/rawjson"
)

const (
	eventName = "_event"

	// A search this long is remembered, so that a loop does not repeat it on each turn.
	longSearch = 1024
)

// scope resolves names.
type scope struct {
	event     Event
	eventJSON []byte         // _event, once it has been asked for
	contexts  []gjson.Result // the data, then the value of each open section
	searches  map[search]gjson.Result
	work      int
}

// search is a key in the container at a place in the data.
type search struct {
	offset, size int
	key          string
}

// emptied returns a scope with the buffers of s, and no reference to its event.
func (s *scope) emptied() scope {
	const fewSearches = 64 // a larger map would cost every later run its clearing
	if len(s.searches) > fewSearches {
		s.searches = nil
	}
	clear(s.searches)
	clear(s.contexts[:cap(s.contexts)])
	return scope{eventJSON: s.eventJSON[:0], contexts: s.contexts[:0], searches: s.searches}
}

// lookUp finds the first key in the innermost context that has it, and the rest within that.
func (s *scope) lookUp(keys []string) gjson.Result {
	if len(keys) == 0 {
		return s.contexts[len(s.contexts)-1]
	}
	value := s.find(keys[0])
	for _, key := range keys[1:] {
		if !value.IsObject() && (!value.IsArray() || strings.Trim(key, "0123456789") != "") {
			return gjson.Result{}
		}
		value = s.member(value, key)
	}
	return value
}

func (s *scope) find(key string) gjson.Result {
	if key == eventName {
		return s.eventObject()
	}
	for _, context := range slices.Backward(s.contexts) {
		if s.work > maxWork {
			break
		}
		if !context.IsObject() {
			continue
		}
		if value := s.member(context, key); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

func (s *scope) member(container gjson.Result, key string) gjson.Result {
	s.work += stepCost
	this := search{container.Index, len(container.Raw), key}
	if value, ok := s.searches[this]; ok {
		return value
	}
	value, searched := container.Get(key), len(container.Raw)
	if value.Exists() {
		searched = value.Index - container.Index + len(value.Raw)
	}
	if s.work += searched; searched > longSearch {
		if s.searches == nil {
			s.searches = map[search]gjson.Result{}
		}
		s.searches[this] = value
	}
	return value
}

func (s *scope) eventObject() gjson.Result {
	if len(s.eventJSON) == 0 {
		b := rawjson.AppendString(append(s.eventJSON, `{"type":`...), s.event.Type)
		b = rawjson.AppendString(append(b, `,"id":`...), s.event.ID)
		b = rawjson.AppendString(append(b, `,"created_at":`...), s.event.CreatedAt)
		b = rawjson.AppendString(append(b, `,"delivery_id":`...), s.event.DeliveryID)
		b = append(b, '}')
		s.eventJSON = b
	}
	return rawjson.Parse(s.eventJSON)
}

// isTruthy is JavaScript's rule, except that an empty list is false.
func (s *scope) isTruthy(value gjson.Result) bool {
	switch {
	case value.Type == gjson.String:
		return value.Str != ""
	case value.Type == gjson.Number:
		rest := s.skip("-0.", value.Raw)
		return rest != "" && rest[0] != 'e' && rest[0] != 'E'
	case value.IsArray():
		return s.skip(" \t\r\n", value.Raw[1:]) != "]"
	}
	return value.Type == gjson.True || value.IsObject()
}

// skip is strings.TrimLeft, counted as work.
func (s *scope) skip(cutset, text string) string {
	rest := strings.TrimLeft(text, cutset)
	s.work += len(text) - len(rest)
	return rest
}
