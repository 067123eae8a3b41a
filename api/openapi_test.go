package api_test

import (
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/signature"
)

// judge holds JSON to the schemas of an OpenAPI document.
type judge struct{ compiler *jsonschema.Compiler }

func newJudge(t *testing.T, document string) judge {
	t.Helper()
	parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("api:///openapi.json", parsed); err != nil {
		t.Fatal(err)
	}
	return judge{compiler}
}

func (j judge) validate(t *testing.T, text string, place ...string) error {
	t.Helper()
	pointer := "api:///openapi.json#"
	for _, key := range place {
		pointer += "/" + url.PathEscape(strings.ReplaceAll(key, "/", "~1"))
	}
	schema, err := j.compiler.Compile(pointer + "/schema")
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func (j judge) check(t *testing.T, route string, a answer) {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	status := strconv.Itoa(a.status)
	if a.status >= 400 {
		status = "default"
	}
	if a.body == "" {
		return
	}
	if err := j.validate(t, a.body, "paths", path, strings.ToLower(method), "responses", status, "content", a.header.Get("Content-Type")); err != nil {
		t.Errorf("%s: %v", route, err)
	}
}

func treeCatalog(t *testing.T) hookline.Config {
	t.Helper()
	catalog, err := hookline.ParseCatalog([]byte(`{"filters":{"size":"size"},"events":{
		"bare": {"description":"<script>alert(1)</script>"},
		"tree.grown": {"example":{"size":1},"schema":{
			"$id":"https://example.com/tree", "type":"object", "required":["size"],
			"properties":{
				"size":{"$ref":"#/$defs/a~1b"}, "kids":{"type":"array","items":{"$ref":"#"}}, "const":{"$ref":"#name"},
				"leaf":{"$ref":"leaf"}, "never":{"$ref":"#/$defs/no"}, "mark":{"const":{"$ref":"#"}}, "free":true},
			"$defs":{"a/b":{"type":"integer"}, "no":false, "name":{"$anchor":"name","type":"string"},
				"leaf":{"$id":"leaf","$ref":"#/$defs/no","$defs":{"no":{"type":"boolean"}}}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return hookline.Config{Catalog: catalog}
}

func TestWebhooksAreTypedByTheCatalogue(t *testing.T) {
	t.Parallel()
	for _, format := range []signature.Format{signature.Standard, signature.Hex, signature.XWebhook} {
		config := treeCatalog(t)
		config.Format = format
		c := start(t, config, api.Options{Version: "1.2.3"})
		document := newJudge(t, c.as("").do("GET /openapi.json", "").want(200, "openapi", "3.1.0", "info.version", "1.2.3", "servers.0.url", prefix).body)
		receiver, _ := c.subscribe(acme, "")
		const data = `{"size":1,"kids":[{"size":2}],"const":"oak","leaf":true,"mark":{"$ref":"#"}}`
		c.do("POST "+acme+"/events", `{"type":"tree.grown","data":`+data+`}`).want(202)
		body, place := string(receiver.Next(t).Body), []string{"webhooks", "tree.grown", "post", "requestBody", "content", "application/json"}
		if err := document.validate(t, body, place...); err != nil {
			t.Errorf("%s: %v", format, err)
		}
		for good, bad := range map[string]string{`"size":2`: `"size":"2"`, `"oak"`: "1", "true": "1", `"leaf"`: `"never"`, "tree.grown": "bare"} {
			if document.validate(t, strings.Replace(body, good, bad, 1), place...) == nil {
				t.Errorf("%s: the document allows %s for %s", format, bad, good)
			}
		}
	}
}

func TestEventTypes(t *testing.T) {
	t.Parallel()
	c := start(t, treeCatalog(t), api.Options{})
	c.do("GET /v1/event-types?limit=1", "").want(200, "items.#.type", `["bare"]`, "next_cursor", "bare", "filters.size", "size")
	c.do("GET /v1/event-types?limit=1&after=bare", "").want(200, "items.0.example", `{"size":1}`, "items.0.schema.type", "object", "next_cursor", "null")
	c.do("POST "+acme+"/events", `{"type":"other","data":{}}`).refused(422, "type", "other")
	c.do("POST "+acme+"/events", `{"type":"tree.grown","data":{}}`).refused(422, "data", "size")
}

func TestReferencePage(t *testing.T) {
	t.Parallel()
	page := start(t, treeCatalog(t), api.Options{}).as("").do("GET /docs", "").want(200)
	for _, r := range routes {
		if method, path, _ := strings.Cut(r.route, " "); !strings.Contains(page.body, method+"</span><code>"+path+"</code>") {
			t.Errorf("the page lacks %s", r.route)
		}
	}
	if !strings.Contains(page.body, "&lt;script&gt;alert(1)") || strings.Contains(page.body, "<script") || !strings.Contains(page.body, "<code>kids</code>") {
		t.Error("the page does not show the catalogue as text")
	}
	_, style, _ := strings.Cut(page.body, "<style>")
	style, _, _ = strings.Cut(style, "</style>")
	hash := sha256.Sum256([]byte(style))
	if policy := page.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])) {
		t.Errorf("the policy %q does not allow the page's style alone", policy)
	}
}
