package render

import (
	"fmt"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/rawjson"
)

// Work is counted in bytes of data searched. A step, which is a node, a turn of
// a loop or a look into one object, counts as stepCost of them.
const (
	stepCost = 128
	maxWork  = 1_000_000 * stepCost
)

// stop is why an expansion ended early, and where in the template.
type stop struct {
	offset  int
	problem string
}

// expansion is one run of a template.
type expansion struct {
	scope
	position
	out      []byte
	limit    int // on len(out)
	valueEnd int // len(out) after the last tag that stood as a value
}

var expansions = sync.Pool{New: func() any { return new(expansion) }}

// expand appends at most room bytes of output to dst, without checking that they are JSON.
func expand(nodes []node, dst []byte, e Event, room int) ([]byte, *stop) {
	x, _ := expansions.Get().(*expansion)
	x.out, x.limit, x.valueEnd = dst, len(dst)+room, -1
	x.event, x.contexts = e, append(x.contexts, rawjson.Parse(e.Data))
	stopped := x.block(nodes)
	out := x.out
	*x = expansion{scope: x.emptied(), position: position{open: x.open[:0]}}
	expansions.Put(x)
	return out, stopped
}

func (x *expansion) block(nodes []node) *stop {
	for i := range nodes {
		if stopped := x.node(&nodes[i]); stopped != nil {
			return stopped
		}
	}
	return nil
}

func (x *expansion) node(n *node) *stop {
	if stopped := x.step(n); stopped != nil {
		return stopped
	}
	offset := n.offset
	switch n.kind {
	case section:
		return x.section(n, x.lookUp(n.keys))
	case inverted:
		if x.isTruthy(x.lookUp(n.keys)) {
			return nil
		}
		return x.block(n.children)
	case literal:
		offset += x.limit - len(x.out) // of the first byte that does not fit, if any
		x.out = append(x.out, n.text...)
		x.advance(n.text)
	default:
		if problem := x.tag(n, x.lookUp(n.keys)); problem != "" {
			return &stop{offset, problem}
		}
	}
	if len(x.out) > x.limit {
		return &stop{offset, fmt.Sprintf("the output is larger than %d MiB", maxOutputSize>>20)}
	}
	return nil
}

func (x *expansion) step(n *node) *stop {
	if x.work += stepCost; x.work > maxWork {
		return &stop{n.offset, "rendering takes too many steps: use fewer names or fewer sections inside lists"}
	}
	return nil
}

func (x *expansion) section(n *node, value gjson.Result) *stop {
	if !x.isTruthy(value) {
		return nil
	}
	if !value.IsArray() {
		return x.within(n, value)
	}
	x.work += len(value.Raw)
	for _, element := range value.ForEach {
		if stopped := x.within(n, element); stopped != nil {
			return stopped
		}
	}
	return nil
}

// within expands a section's children once, with context innermost.
func (x *expansion) within(n *node, context gjson.Result) *stop {
	if stopped := x.step(n); stopped != nil {
		return stopped
	}
	x.contexts = append(x.contexts, context)
	stopped := x.block(n.children)
	x.contexts = x.contexts[:len(x.contexts)-1]
	return stopped
}

// tag writes a value in the form that is safe where the tag stands, or says why none is.
func (x *expansion) tag(n *node, value gjson.Result) (problem string) {
	if n.kind == jsonTag && !value.Exists() {
		value.Raw = "null"
	}
	switch {
	case x.inKey:
		return "a tag stands where a key belongs: keys must be written in the template"
	case x.afterBackslash:
		return `a tag follows a backslash: write \\ for the backslash itself`
	case !x.inString:
		return x.value(n, value)
	case value.Type == gjson.String:
		x.out = append(x.out, value.Raw[1:len(value.Raw)-1]...) // escaped already
	case value.Type != gjson.Null || n.kind == jsonTag:
		x.out = rawjson.AppendEscaped(x.out, value.Raw)
	}
	return ""
}

func (x *expansion) value(n *node, value gjson.Result) (problem string) {
	if len(x.out) == x.valueEnd {
		return "two values follow each other without a comma: to write a whole list, use {{{list}}}"
	}
	text := value.Raw
	switch {
	case n.kind == jsonTag:
	case !value.Exists():
		return fmt.Sprintf("{{%s}} stands outside quotes and has no value: {{{%[1]s}}} would write null", n.text)
	case value.Str == "true" || value.Str == "false" || rawjson.IsNumber(value.Str):
		text = value.Str
	case value.Type == gjson.String || value.Type == gjson.JSON:
		return fmt.Sprintf(`{{%s}} stands outside quotes and is not a number or boolean: write "{{%[1]s}}" for text or {{{%[1]s}}} for JSON`, n.text)
	}
	x.out = append(x.out, text...)
	x.valueEnd = len(x.out)
	return ""
}
