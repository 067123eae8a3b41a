package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/rawjson"
)

// shape is as much of a JSON Schema as the reference shows.
type shape struct {
	Ref                 string `json:"$ref"`
	Type                json.RawMessage
	Format, Description string
	Const               json.RawMessage
	Enum, Examples      []json.RawMessage
	Items               *shape
	Properties          map[string]*shape
	Required            []string
	ReadOnly            bool
}

// UnmarshalJSON leaves out what it has no place for: a catalogue's schemas may be booleans, or of an older draft.
func (s *shape) UnmarshalJSON(text []byte) error {
	type plain shape
	_ = json.Unmarshal(text, (*plain)(s))
	return nil
}

// shownDepth bounds nesting on the page, where a schema may refer to itself.
const shownDepth = 4

// row is one field in a table.
type row struct {
	Name, Type, Description string
	Required                bool
	Enum                    []json.RawMessage
	Fields                  []row
}

func (r *reference) resolve(s *shape) *shape {
	if s == nil {
		return &shape{}
	}
	return cmp.Or(r.Components.Schemas[strings.TrimPrefix(s.Ref, schemaPrefix)], s)
}

// TypeOf names a schema's type.
func (r *reference) TypeOf(s *shape) string {
	s = r.resolve(s)
	name := strings.NewReplacer(`"`, "", "[", "", "]", "", ",", " or ").Replace(string(s.Type))
	switch {
	case name == "array" && s.Items != nil && s.Items.Ref == "":
		return "list of " + r.TypeOf(s.Items)
	case s.Format == "date-time" || s.Format == "uuid":
		return strings.Replace(name, "string", s.Format, 1)
	}
	return cmp.Or(name, "any")
}

// fieldNames puts the required fields first, and leaves out of a request what it cannot set.
func (s *shape) fieldNames(request bool) []string {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return slices.Contains(s.Required, name) })
	return slices.DeleteFunc(slices.Concat(s.Required, optional), func(name string) bool {
		return s.Properties[name] == nil || request && s.Properties[name].ReadOnly
	})
}

// Rows lists the fields of an object, or of a list's items.
func (r *reference) Rows(s *shape, request bool) []row { return r.rows(s, request, shownDepth) }

func (r *reference) rows(s *shape, request bool, depth int) (rows []row) {
	if depth == 0 {
		return nil
	}
	s = r.resolve(s)
	s = r.resolve(cmp.Or(s.Items, s))
	for _, name := range s.fieldNames(request) {
		field := s.Properties[name]
		rows = append(rows, row{
			Name: name, Type: r.TypeOf(field), Description: cmp.Or(field.Description, r.resolve(field).Description),
			Required: request && slices.Contains(s.Required, name), Enum: r.resolve(field).Enum, Fields: r.rows(field, request, depth-1),
		})
	}
	return rows
}

// Example makes indented JSON from the examples of a schema's fields.
func (r *reference) Example(s *shape, request bool) (string, error) {
	var text bytes.Buffer
	err := json.Indent(&text, []byte(r.example(s, request, shownDepth)), "", "  ")
	return text.String(), err
}

func (r *reference) example(s *shape, request bool, depth int) string {
	target := r.resolve(s)
	kind := r.TypeOf(s)
	switch {
	case len(s.Examples) > 0:
		return string(s.Examples[0])
	case target.Const != nil:
		return string(target.Const)
	case depth == 0 || strings.HasSuffix(kind, "null") && !request:
		return "null"
	case len(target.Enum) > 0:
		return string(target.Enum[0])
	case target.Items != nil:
		return "[" + r.example(target.Items, request, depth-1) + "]"
	case target.Properties != nil:
		var members []string
		for _, name := range target.fieldNames(request) {
			if field := target.Properties[name]; len(field.Examples) > 0 || slices.Contains(target.Required, name) {
				members = append(members, string(rawjson.AppendString(nil, name))+":"+r.example(field, request, depth-1))
			}
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	kind, _, _ = strings.Cut(kind, " ")
	return cmp.Or(standIns[kind], "{}")
}

var standIns = map[string]string{
	"uuid": `"01943c7e-8a10-7c3d-9f4e-2b6a1d0c5e7f"`, "date-time": `"2030-01-31T09:00:00Z"`,
	"string": `""`, "integer": "1", "number": "1", "boolean": "true", "array": "[]",
}
