package render

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/rawjson"
)

// kind is a node's sort, written as the sigil that opens its tag.
type kind byte

const (
	literal    kind = 0
	textTag    kind = ' ' // {{x}}
	jsonTag    kind = '&' // {{{x}}} or {{&x}}
	section    kind = '#'
	inverted   kind = '^'
	sectionEnd kind = '/'
	comment    kind = '!'
	delimiters kind = '='

	sigils = "&#^/!=><" // the last two are partials and inheritance; "$" is left to names such as $id
)

type node struct {
	kind     kind
	offset   int      // in the template
	text     string   // a literal's text, or a tag's name
	keys     []string // the name's parts; none for "."
	children []node   // of a section
}

// Parse reads a template of at most 64 KiB. Errors give the line and column.
// Whether the output is JSON shows only in [Template.Append].
func Parse(template string) (*Template, error) {
	if len(template) > maxTemplateSize {
		return nil, fmt.Errorf("a template may have at most %d KiB, not %d bytes", maxTemplateSize>>10, len(template))
	}
	if !utf8.ValidString(template) {
		return nil, errors.New("a template must be UTF-8 text")
	}
	p := parser{source: strings.TrimPrefix(template, "\ufeff"), opener: "{{", closer: "}}"}
	nodes, err := p.block(nil, 0)
	if err != nil {
		return nil, err
	}
	return &Template{source: p.source, nodes: nodes}, nil
}

type parser struct {
	source         string
	next           int // offset of the first unread byte
	opener, closer string
}

func (p *parser) errorf(at node, format string, args ...any) error {
	return errorAt(p.source, at.offset, fmt.Sprintf(format, args...))
}

// block reads nodes up to the end of the open section, or of the template if it is nil.
func (p *parser) block(open *node, depth int) ([]node, error) {
	if depth > match.MaxDepth {
		return nil, p.errorf(*open, "sections nest more than %d deep", match.MaxDepth)
	}
	var nodes []node
	for {
		text, tag, err := p.textAndTag()
		if err != nil {
			return nil, err
		}
		if text.text != "" {
			nodes = append(nodes, text)
		}
		switch tag.kind {
		case literal, sectionEnd:
			return nodes, p.checkEnd(open, tag)
		case comment:
		case delimiters:
			err = p.setDelimiters(tag)
		case section, inverted, textTag, jsonTag:
			if tag.keys, err = p.splitName(tag); err == nil && (tag.kind == section || tag.kind == inverted) {
				tag.children, err = p.block(&tag, depth+1)
			}
			nodes = append(nodes, tag)
		default:
			err = p.errorf(tag, "partials and inheritance are not supported: write the text in place")
		}
		if err != nil {
			return nil, err
		}
	}
}

// checkEnd checks that end, a closing tag or the end of the template, is what open waits for.
func (p *parser) checkEnd(open *node, end node) error {
	switch {
	case open == nil && end.kind == sectionEnd:
		return p.errorf(end, "section %q is closed but was never opened", end.text)
	case open != nil && end.kind != sectionEnd:
		return p.errorf(*open, "section %q is never closed", open.text)
	case open != nil && end.text != open.text:
		return p.errorf(end, "expected the end of section %q, not of %q; a section reads {{#name}}...{{/name}}", open.text, end.text)
	}
	return nil
}

// textAndTag reads up to and including the next tag. At the end of the template the tag is zero.
func (p *parser) textAndTag() (text, tag node, err error) {
	text.offset = p.next
	start := p.findTag()
	if start < 0 {
		text.text, p.next = p.source[p.next:], len(p.source)
		return text, node{}, nil
	}
	if tag, err = p.readTag(start); err != nil {
		return node{}, node{}, err
	}
	if tag.kind != textTag && tag.kind != jsonTag {
		start, p.next = p.widenToLine(start, p.next)
	}
	text.text = p.source[text.offset:start]
	return text, tag, nil
}

// findTag returns the offset of the next tag, or -1. A brace that cannot belong
// to the tag is left to the JSON, as the first is in {{{#a}}"k":1{{/a}}}.
func (p *parser) findTag() int {
	start := strings.Index(p.source[p.next:], p.opener)
	if start < 0 {
		return -1
	}
	for start += p.next; p.opener == "{{"; start++ {
		after, triple := strings.CutPrefix(p.source[start:], "{{{")
		if !triple || !startsWithAny(after, "{"+sigils) {
			break
		}
	}
	return start
}

// readTag ends a tag at its first closer, which leaves the last brace of {"a":{{x}}} to the JSON.
func (p *parser) readTag(start int) (node, error) {
	tag, closer := node{kind: textTag, offset: start}, p.closer
	rest := strings.TrimLeft(p.source[start+len(p.opener):], " \t")
	switch {
	case strings.HasPrefix(rest, "{"):
		tag.kind, rest, closer = jsonTag, rest[1:], "}"+closer
	case strings.HasPrefix(rest, "="):
		tag.kind, rest, closer = delimiters, rest[1:], "="+closer
	case startsWithAny(rest, sigils):
		tag.kind, rest = kind(rest[0]), rest[1:]
	}
	content, after, closed := strings.Cut(rest, closer)
	if !closed {
		return node{}, p.errorf(tag, "the tag is never closed with %s", closer)
	}
	tag.text, p.next = strings.TrimSpace(content), len(p.source)-len(after)
	return tag, nil
}

// widenToLine returns the bounds of a tag's line if the tag is alone on it, else the tag's own.
func (p *parser) widenToLine(start, end int) (int, int) {
	before := strings.TrimRight(p.source[:start], " \t")
	after := strings.TrimLeft(p.source[end:], " \t\r")
	if (before == "" || strings.HasSuffix(before, "\n")) && (after == "" || after[0] == '\n') {
		return len(before), len(p.source) - len(strings.TrimPrefix(after, "\n"))
	}
	return start, end
}

func (p *parser) setDelimiters(tag node) error {
	pair := strings.Fields(tag.text)
	if len(pair) != 2 || strings.Contains(tag.text, "=") {
		return p.errorf(tag, "give two delimiters and a space between them, as in {{=<%% %%>=}}")
	}
	p.opener, p.closer = pair[0], pair[1]
	return nil
}

func (p *parser) splitName(tag node) ([]string, error) {
	if tag.text == "." {
		return nil, nil
	}
	keys, ok := rawjson.SplitPath(tag.text)
	// These characters mean a misplaced brace, or another language's syntax.
	if !ok || len(keys) > match.MaxDepth || strings.ContainsAny(tag.text, "{}\"|\n") {
		return nil, p.errorf(tag, "%.40q is not a name: use keys joined by dots, as in {{booking.id}}", tag.text)
	}
	return keys, nil
}

func startsWithAny(text, chars string) bool {
	return text != "" && strings.IndexByte(chars, text[0]) >= 0
}
