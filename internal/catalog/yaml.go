package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/rawjson"
)

const (
	maxSize    = 16 << 20 // of the file, and of its content with every alias written out
	maxNesting = 2 * match.MaxDepth
	nodeSize   = 16 // what a value counts towards maxSize, besides its text
)

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	blankLines = regexp.MustCompile(`(?m)^[ \t]+$`)
)

// plainSpacing spares the parser the white space it gets wrong: it folds quoted
// text badly at a CRLF, and refuses tabs on blank lines and in parts of JSON.
func plainSpacing(text string) string {
	if json.Valid([]byte(text)) {
		text = strings.ReplaceAll(text, "\t", " ") // valid JSON has none inside strings
	}
	return blankLines.ReplaceAllString(lineEnds.Replace(text), "")
}

// readYAML reads a file that holds one YAML document, as a JSON file does too.
func readYAML(file []byte) (*value, error) {
	if len(file) > maxSize {
		return nil, fmt.Errorf("the catalogue is larger than %d MiB", maxSize>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(file))
	if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, errors.New("the catalogue is not UTF-8 text: save it as UTF-8")
	}
	tokens := lexer.Tokenize(plainSpacing(text))
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey()) // mapping compares keys as JSON will
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("line %d: %s", syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, err
	}
	documents := slices.DeleteFunc(parsed.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	if len(documents) == 0 {
		return nil, errors.New("the catalogue is empty: list the event types under events")
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("line %d: a catalogue is one YAML document; remove the --- above", lineOf(documents[1].Body))
	}
	r := yamlReader{anchors: map[string]anchor{}}
	return r.value(documents[0].Body)
}

// checkTokens refuses slips that YAML would read as text, and deep brackets,
// on which the parser's memory grows with the square of the depth.
func checkTokens(tokens token.Tokens) error {
	depth := 0
	for _, t := range tokens {
		unquoted := t.Type == token.StringType && !isBlockText(t)
		switch line := t.Position.Line; {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			if depth++; depth > maxNesting {
				return fmt.Errorf("line %d: nested more than %d levels deep", line, maxNesting)
			}
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			depth--
		case unquoted && (strings.HasPrefix(t.Value, "\u00a0") || strings.Contains(t.Value, ":\u00a0")):
			return fmt.Errorf("line %d: a no-break space, as pasted from a web page, stands where a plain space belongs", line)
		case unquoted && strings.HasPrefix(t.Value, "// "):
			return fmt.Errorf("line %d: start a comment with #, not //", line)
		}
	}
	return nil
}

func isBlockText(t *token.Token) bool {
	return t.PreviousType() == token.LiteralType || t.PreviousType() == token.FoldedType
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

// yamlReader turns syntax into values. Decoding would lose key order and the
// spelling of numbers, and put no bound on aliases.
type yamlReader struct {
	anchors map[string]anchor
	size    int // so far, with aliases written out
}

type anchor struct {
	value *value
	size  int
}

func (r *yamlReader) value(n ast.Node) (*value, error) {
	r.size += nodeSize + len(n.GetToken().Value)
	line := lineOf(n)
	switch n := n.(type) {
	case *ast.MappingNode:
		return r.mapping(n)
	case *ast.SequenceNode:
		return r.sequence(n)
	case *ast.LiteralNode:
		r.size += len(n.Value.Value)
		return &value{shape: quoted, line: line, text: n.Value.Value}, nil
	case *ast.AnchorNode:
		before := r.size
		v, err := r.value(n.Value)
		r.anchors[n.Name.GetToken().Value] = anchor{v, r.size - before}
		return v, err
	case *ast.AliasNode:
		return r.alias(n.Value.GetToken().Value, line)
	case *ast.TagNode:
		return nil, fmt.Errorf("line %d: tags such as %s are not supported; put text in quotes", line, n.Start.Value)
	case *ast.NullNode:
		return &value{shape: null, line: line}, nil
	case *ast.BoolNode:
		return &value{shape: bare, line: line, text: strconv.FormatBool(n.Value)}, nil
	case *ast.StringNode:
		// The parser takes 1e3 and very long integers for strings.
		if n.Token.Type != token.StringType || !rawjson.IsNumber(n.Value) {
			return &value{shape: quoted, line: line, text: n.Value}, nil
		}
	}
	// What remains is a number. YAML versions disagree on the likes of 0123, so do not guess.
	text := n.GetToken().Value
	if !rawjson.IsNumber(text) {
		return nil, fmt.Errorf("line %d: %s is not a JSON number; write it in plain decimal, or in quotes if it is text", line, text)
	}
	return &value{shape: bare, line: line, text: text}, nil
}

func (r *yamlReader) alias(name string, line int) (*value, error) {
	target, defined := r.anchors[name]
	if !defined {
		return nil, fmt.Errorf("line %d: no anchor &%s is complete before this alias", line, name)
	}
	if r.size += target.size; r.size > maxSize {
		return nil, fmt.Errorf("line %d: aliases make the catalogue larger than %d MiB", line, maxSize>>20)
	}
	return target.value, nil
}

func (r *yamlReader) sequence(n *ast.SequenceNode) (*value, error) {
	v := &value{shape: sequence, line: lineOf(n)}
	for _, item := range n.Values {
		element, err := r.value(item)
		if err != nil {
			return nil, err
		}
		v.members = append(v.members, member{value: element})
	}
	return v, nil
}

func (r *yamlReader) mapping(n *ast.MappingNode) (*value, error) {
	var members []member
	written := map[string]int{} // the line of each key written here, as against merged in
	for _, pair := range n.Values {
		key, err := r.key(pair.Key)
		if err != nil {
			return nil, err
		}
		line := lineOf(pair.Key)
		if first, repeated := written[key]; repeated {
			return nil, fmt.Errorf("line %d: key %q is already on line %d", line, key, first)
		}
		v, err := r.value(pair.Value)
		if err != nil {
			return nil, err
		}
		written[key] = line
		members = append(members, member{key: key, line: line, value: v})
	}
	if i := slices.IndexFunc(n.Values, func(pair *ast.MappingValueNode) bool { return pair.Key.IsMergeKey() }); i >= 0 {
		merged, err := mergedMembers(members[i], written)
		if err != nil {
			return nil, err
		}
		members = slices.Replace(members, i, i+1, merged...)
	}
	return &value{shape: mapping, line: lineOf(n), members: members}, nil
}

// key returns a key as written, so that 007 and null are names like any other.
func (r *yamlReader) key(n ast.MapKeyNode) (string, error) {
	switch n.(type) {
	case *ast.MappingKeyNode, *ast.AnchorNode, *ast.AliasNode, *ast.TagNode:
		return "", fmt.Errorf("line %d: a key must be plain or quoted text", lineOf(n))
	}
	r.size += len(n.GetToken().Value)
	return n.GetToken().Value, nil
}

// mergedMembers returns what "<<" brings in: the members of its mappings whose keys are not yet taken.
func mergedMembers(merge member, taken map[string]int) ([]member, error) {
	sources := []member{merge}
	if merge.value.shape == sequence {
		sources = merge.value.members
	}
	var merged []member
	for _, source := range sources {
		if source.value.shape != mapping {
			return nil, fmt.Errorf("line %d: << takes a mapping or a list of mappings", merge.line)
		}
		for _, m := range source.value.members {
			if _, found := taken[m.key]; !found {
				taken[m.key], merged = m.line, append(merged, m)
			}
		}
	}
	return merged, nil
}
