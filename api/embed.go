package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// embedSchema adds a stand-alone JSON Schema to a document. Inside the document "#" means
// something else, and few tools follow $id, so whatever the schema refers to becomes a component.
func embedSchema(schemas huma.Registry, name string, text []byte) (*huma.Schema, error) {
	var root any
	if err := decode(text, &root); err != nil {
		return nil, err
	}
	e := embedding{nodes: map[string]any{}, places: map[string]string{"schema:///#": ""}}
	e.index(root, "", &url.URL{Scheme: "schema", Path: "/"})

	refs := map[string]string{}
	hoist := func(pointer, name string) string {
		if refs[pointer] == "" {
			for name = notInNames.ReplaceAllString(name, "_"); schemas.Map()[name] != nil; {
				name += "_"
			}
			keywords, _ := e.nodes[pointer].(map[string]any)
			if allowed, ok := e.nodes[pointer].(bool); ok && !allowed {
				keywords = map[string]any{"not": map[string]any{}}
			}
			refs[pointer] = component(schemas, name, &huma.Schema{Extensions: keywords}).Ref
		}
		return refs[pointer]
	}
	ref := hoist("", name)
	for _, link := range e.links {
		if pointer, ok := e.find(link.target); ok { // else it is a metaschema, which has a public address
			delete(link.from, link.keyword)
			link.from["$ref"] = hoist(pointer, name+"."+path.Base(pointer))
		}
	}
	return &huma.Schema{Ref: ref}, nil
}

var (
	notInNames    = regexp.MustCompile(`[^A-Za-z0-9._-]`)
	pointerEscape = strings.NewReplacer("~", "~0", "/", "~1")
)

type embedding struct {
	nodes  map[string]any    // every subschema, by JSON pointer
	places map[string]string // the pointer of every $id and anchor, by address
	links  []link
}

type link struct {
	from    map[string]any
	keyword string
	target  *url.URL
}

func address(u *url.URL, anchor string) string {
	resource := *u
	resource.Fragment = ""
	return resource.String() + "#" + anchor
}

func (e *embedding) find(target *url.URL) (pointer string, ok bool) {
	if !strings.HasPrefix(target.Fragment, "/") {
		pointer, ok = e.places[address(target, target.Fragment)]
		return pointer, ok
	}
	pointer, ok = e.places[address(target, "")]
	return pointer + target.Fragment, ok
}

// index notes the subschemas, names and references under a node, and strips the names.
func (e *embedding) index(node any, pointer string, base *url.URL) {
	e.nodes[pointer] = node
	if list, ok := node.([]any); ok {
		for i, item := range list {
			e.index(item, pointer+"/"+strconv.Itoa(i), base)
		}
	}
	keywords, _ := node.(map[string]any)
	if id, ok := keywords["$id"].(string); ok {
		named, _ := base.Parse(id)
		base = cmp.Or(named, base)
		e.places[address(base, base.Fragment)] = pointer
	}
	for _, keyword := range slices.Sorted(maps.Keys(keywords)) {
		value, inner := keywords[keyword], pointer+"/"+pointerEscape.Replace(keyword)
		switch keyword {
		case "const", "default", "enum", "examples": // data, however much it looks like a schema
		case "$anchor", "$dynamicAnchor":
			e.places[address(base, fmt.Sprint(value))] = pointer
		case "$ref", "$dynamicRef", "$recursiveRef":
			if target, err := base.Parse(fmt.Sprint(value)); err == nil {
				e.links = append(e.links, link{keywords, keyword, target})
			}
		case "$defs", "definitions", "properties", "patternProperties", "dependentSchemas", "dependencies":
			named, _ := value.(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(named)) {
				e.index(named[name], inner+"/"+pointerEscape.Replace(name), base)
			}
		default:
			e.index(value, inner, base)
		}
	}
	for _, keyword := range []string{"$id", "$anchor", "$dynamicAnchor", "$defs", "definitions"} {
		delete(keywords, keyword)
	}
}
