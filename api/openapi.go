package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline"
)

const (
	schemaPrefix = "#/components/schemas/"

	tagEvents        = "Events"
	tagSubscriptions = "Subscriptions"
	tagDeliveries    = "Deliveries"
	tagReplays       = "Replays"
	tagAccess        = "Access"
	tagNode          = "Node"
	tagWebhooks      = "Webhooks"
)

const introduction = `Publish an event, and Hookline gets it to every URL that asked for it: signed, retried and logged.

Send an API key as "Authorization: Bearer KEY". An operator may do everything, an admin manages and inspects one scope, and a publisher only publishes and cancels. Anything in another scope answers 404.

Bodies are UTF-8 JSON, and unknown fields are refused. Ids are UUIDs and times are RFC 3339. Errors are RFC 9457 problem documents that name the field and the fix. After a 503, wait for Retry-After and try again.`

func newDocument(version string) *huma.OpenAPI {
	schemas := huma.NewMapRegistry(schemaPrefix, func(t reflect.Type, hint string) string {
		name := huma.DefaultSchemaNamer(t, hint)
		if item, ok := strings.CutPrefix(name, "List"); ok {
			return item + "List"
		}
		return name
	})
	schemas.RegisterTypeAlias(reflect.TypeFor[json.RawMessage](), reflect.TypeFor[jsonObject]())
	schemas.RegisterTypeAlias(reflect.TypeFor[hookline.Values](), reflect.TypeFor[filterValues]())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title: "Hookline API", Version: cmp.Or(version, "1"), Description: introduction,
			License: &huma.License{Name: "MIT", Identifier: "MIT"},
		},
		Tags: []*huma.Tag{
			{Name: tagEvents, Description: "An event is a type and a JSON object, published into a scope: one customer of your application."},
			{Name: tagSubscriptions, Description: "A subscription is a URL in a scope, with the events that it wants."},
			{Name: tagDeliveries, Description: "A delivery is one event owed to one subscription; an attempt is one request for it."},
			{Name: tagReplays, Description: "A replay queues past events again, behind fresh ones."},
			{Name: tagAccess, Description: "Keys, sign-in links for the portal, and the end of a scope."},
			{Name: tagNode, Description: "For load balancers and monitoring."},
			{Name: tagWebhooks, Description: "What receivers get, in this server's default format. A subscription's own format or template changes it."},
		},
		Security: []map[string][]string{{"bearer": {}}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer", Description: "An API key."}},
		},
		OnAddOperation: []huma.AddOpFunc{completeOperation},
	}
}

// jsonObject and filterValues stand in for types that cannot describe themselves.
type (
	jsonObject   struct{}
	filterValues struct{}
)

func (jsonObject) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

// Schema is hidden from huma's validator, since the engine's refusal says more.
func (filterValues) Schema(r huma.Registry) *huma.Schema {
	scalars := []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}, {Type: huma.TypeBoolean}}
	return component(r, "Values", &huma.Schema{
		Description: `One value, or a list of which any may match. Numbers compare exactly, and "7" matches 7.`,
		Extensions:  map[string]any{"oneOf": append(scalars, &huma.Schema{Type: huma.TypeArray, MinItems: new(1), Items: &huma.Schema{OneOf: scalars}})},
	})
}

// component names a schema, and returns a reference to it.
func component(r huma.Registry, name string, schema *huma.Schema) *huma.Schema {
	schema.PrecomputeMessages()
	r.Map()[name] = schema
	return &huma.Schema{Ref: schemaPrefix + name}
}

// enumOf adds the null that JSON Schema wants in the enum of a nullable field, and huma leaves out.
func enumOf(field *huma.Schema) []any {
	if field.Nullable && field.Enum != nil && !slices.Contains(field.Enum, nil) {
		return append(slices.Clone(field.Enum), nil)
	}
	return field.Enum
}

var (
	parameterHelp = map[string]string{
		"scope":           "One customer of your application: 1 to 128 of A-Z a-z 0-9 _ . : @ -. It needs no creating.",
		"id":              "The id of what the path names.",
		"limit":           "How many items a page holds: 50 by default, and at most 100.",
		"after":           "The next_cursor of the page before.",
		"If-Match":        "An ETag, a list of them, or *. If the subscription has changed since, the answer is 412.",
		idempotencyHeader: "Makes the request safe to repeat. The same key with other content gets 409.",
	}
	rolesFor = map[hookline.Action][]hookline.Role{
		hookline.ActionOperate: {hookline.RoleOperator},
		hookline.ActionRead:    {hookline.RoleOperator, hookline.RoleAdmin},
		hookline.ActionManage:  {hookline.RoleOperator, hookline.RoleAdmin},
		hookline.ActionPublish: {hookline.RoleOperator, hookline.RolePublisher},
		anyKey:                 {hookline.RoleOperator, hookline.RoleAdmin, hookline.RolePublisher},
	}
)

// completeOperation adds what all routes have in common.
func completeOperation(document *huma.OpenAPI, op *huma.Operation) {
	for _, name := range []string{"id", "scope"} {
		if strings.Contains(op.Path, "{"+name+"}") {
			op.Parameters = slices.Insert(op.Parameters, 0, &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
		}
	}
	for _, parameter := range op.Parameters {
		parameter.Description = cmp.Or(parameter.Description, parameterHelp[parameter.Name])
	}
	if roles := rolesFor[needs(op)]; roles != nil {
		op.Extensions = map[string]any{"x-roles": roles}
	} else {
		op.Security = []map[string][]string{}
	}
	op.Responses["default"] = &huma.Response{
		Description: "A problem",
		Content:     map[string]*huma.MediaType{problemType: {Schema: schemaOf[problem](document.Components.Schemas)}},
	}
}

// documentRoutes comes last. The documents are made on first use, since most nodes never serve them.
func (s *server) documentRoutes() {
	document := sync.OnceValues(s.writeDocument)
	s.guard(new(endpoint{route: "GET /openapi.json", needs: noKey}.describe(huma.Operation{})),
		func(w http.ResponseWriter, r *http.Request, _ *hookline.Engine) error {
			text, err := document()
			if err != nil {
				return err
			}
			s.hurry(w)
			servers, err := json.Marshal([]*huma.Server{{URL: cmp.Or(mountedAt(r), "/")}})
			s.send(w, http.StatusOK, slices.Concat([]byte(`{"servers":`), servers, []byte(",")))
			_, _ = w.Write(text[1:])
			return err
		})
	s.referenceRoute(document)
}

// mountedAt returns the prefix that was stripped from a request's path.
func mountedAt(r *http.Request) string {
	asked, err := url.ParseRequestURI(r.RequestURI)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(asked.EscapedPath(), r.URL.EscapedPath())
}

// writeDocument works on a copy, since requests are validated by the original meanwhile.
func (s *server) writeDocument() ([]byte, error) {
	document, components := *s.api.OpenAPI(), *s.api.OpenAPI().Components
	document.Components, components.Schemas = &components, huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer)
	for name, original := range s.schemas().Map() {
		if name == "ErrorModel" || name == "ErrorDetail" { // huma's own, which no answer uses
			continue
		}
		schema := *original
		schema.Properties = map[string]*huma.Schema{}
		for name, field := range original.Properties {
			schema.Properties[name] = new(*field)
			schema.Properties[name].Enum = enumOf(field)
		}
		components.Schemas.Map()[name] = &schema
	}
	if err := describeWebhooks(&document, s.engine); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err := encode(&text, &document)
	return text.Bytes(), err
}
