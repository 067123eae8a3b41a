// Package render makes request bodies from Mustache templates.
//
// The output is always JSON, and its shape is the template's alone, because
// what a tag writes depends on where it stands:
//
//	           in a string                     as a value
//	{{x}}      the text of x, escaped;         x, if it is null, a number, a boolean
//	           nothing if null or missing      or a string that spells one of the last two
//	{{{x}}}    the same, but "null" if         x as JSON; null if missing
//	           null or missing
//
// A tag in a key, or after a backslash, is an error. Sections skip false, null,
// zero, "", [] and missing names. A number in a dotted name indexes an array.
//
//nolint:misspell // the language spells its own name
package render

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/rawjson"
)

const (
	maxTemplateSize = 64 << 10
	maxOutputSize   = 2 << 20
	maxOutputDepth  = 2 * match.MaxDepth // the deepest data, inside as deep a template
)

// Event is what a template renders. Its names are those of Data, which must
// have passed [match.CheckData], and _event, which holds the other fields and
// which no data can replace.
type Event struct {
	Type, ID, CreatedAt, DeliveryID string
	Data                            []byte
}

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	source string
	nodes  []node
}

// Append appends the body for e to dst. The body is valid UTF-8 JSON of at most
// 2 MiB. Otherwise dst comes back as it was, with an error that gives the line
// and column in the template and never quotes the data.
func (t *Template) Append(dst []byte, e Event) ([]byte, error) {
	out, stop := expand(t.nodes, dst, e, maxOutputSize)
	if stop != nil {
		return dst, errorAt(t.source, stop.offset, stop.problem)
	}
	fault := rawjson.Check(out[len(dst):], maxOutputDepth)
	if fault == nil {
		return out, nil
	}
	// A second run, with room for only the good part, stops where the fault was written.
	offset := len(t.source)
	if _, stop = expand(t.nodes, out[:len(dst)], e, fault.Offset); stop != nil {
		offset = stop.offset
	}
	return dst, errorAt(t.source, offset, "the output is not JSON: "+fault.Problem)
}

// errorAt places a problem at a byte offset in the template.
func errorAt(source string, offset int, problem string) error {
	before := source[:offset]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("line %d, column %d: %s", strings.Count(before, "\n")+1, column, problem)
}
