package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/hookline/hookline"
)

const (
	inScope        = "/v1/scopes/{scope}"
	atSubscription = inScope + "/subscriptions/{id}"
)

// What a route may need in place of the right to an action.
const (
	noKey  hookline.Action = "no key"
	anyKey hookline.Action = "any key"
)

// endpoint is what every route declares. One that needs nothing is for operators.
type endpoint struct {
	route, id, tag, summary, about string

	needs  hookline.Action
	status int // of success, unless 200 with a body or 204 without
}

func (e endpoint) describe(op huma.Operation) huma.Operation {
	op.Method, op.Path, _ = strings.Cut(e.route, " ")
	op.OperationID, op.Tags, op.Summary, op.Description, op.DefaultStatus = e.id, []string{e.tag}, e.summary, e.about, e.status
	op.Metadata = map[string]any{"needs": cmp.Or(e.needs, hookline.ActionOperate)}
	op.MaxBodyBytes, op.BodyReadTimeout = -1, -1 // readBody has done that by the time huma reads
	return op
}

func needs(op *huma.Operation) hookline.Action {
	action, _ := op.Metadata["needs"].(hookline.Action)
	return action
}

// rawHandler gets the engine as its caller may use it.
type rawHandler func(http.ResponseWriter, *http.Request, *hookline.Engine) error

// guard is the one way onto the mux, so no route reads a body before its caller is known and allowed.
func (s *server) guard(op *huma.Operation, handle rawHandler) {
	action := needs(op)
	s.mux.HandleFunc(op.Method+" "+op.Path, func(w http.ResponseWriter, r *http.Request) {
		engine, err := s.admit(r, action)
		if err == nil {
			err = handle(w, r, engine)
		}
		if err != nil {
			s.refuse(w, r, err)
		}
	})
}

func (s *server) admit(r *http.Request, action hookline.Action) (*hookline.Engine, error) {
	if action == noKey {
		return s.engine.As(hookline.Actor{}), nil
	}
	actor, err := s.Authenticate(r)
	if err != nil {
		return nil, err
	}
	scope := r.PathValue("scope")
	if action == anyKey {
		if scope, action = actor.Scope, hookline.ActionRead; actor.Role == hookline.RolePublisher {
			action = hookline.ActionPublish
		}
	}
	engine := s.engine.As(actor)
	return engine, engine.Can(r.Context(), scope, action)
}

// raw adds a route that reads and writes for itself, as op describes.
func (s *server) raw(e endpoint, op huma.Operation, handle rawHandler) {
	op = e.describe(op)
	s.api.OpenAPI().AddOperation(&op)
	s.guard(&op, handle)
}

func (s *server) send(w http.ResponseWriter, status int, body []byte) {
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// answers describes a raw route whose answers hold a T.
func answers[T any](s *server, statuses ...int) huma.Operation {
	op := huma.Operation{Responses: map[string]*huma.Response{}}
	for _, status := range statuses {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: content(schemaOf[T](s.schemas()))}
	}
	return op
}

func (s *server) schemas() huma.Registry { return s.api.OpenAPI().Components.Schemas }

func schemaOf[T any](r huma.Registry) *huma.Schema { return r.Schema(reflect.TypeFor[T](), true, "") }

func content(schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/json": {Schema: schema}}
}

// call is one request to a typed route.
type call struct {
	context.Context

	engine    *hookline.Engine // as the caller may use it
	request   *http.Request
	scope, id string
}

type callKey struct{}

// reply is an answer with nothing but a body.
type reply[T any] struct{ Body T }

// none is the input or the answer of a route that has none.
type none struct{}

// route adds a route whose input huma validates and whose schemas it derives.
func route[I, O any](s *server, e endpoint, handle func(call, *I) (*O, error)) {
	huma.Register(s.api, e.describe(huma.Operation{}), func(ctx context.Context, in *I) (*O, error) {
		c, _ := ctx.Value(callKey{}).(call)
		out, err := handle(c, in)
		if err != nil {
			p := s.explain(c.request, err)
			return nil, huma.ErrorWithHeaders(p, p.headers())
		}
		return out, nil
	})
}

// Handle makes the server huma's adapter. Whatever type a body claims, huma gets it as checked JSON.
func (s *server) Handle(op *huma.Operation, handle func(huma.Context)) {
	var known []string
	if op.RequestBody != nil {
		schema := s.schemas().SchemaFromRef(op.RequestBody.Content["application/json"].Schema.Ref)
		known = slices.Sorted(maps.Keys(schema.Properties))
	}
	s.guard(op, func(w http.ResponseWriter, r *http.Request, engine *hookline.Engine) error {
		body, err := s.readBody(r, bodyLimit)
		if err != nil {
			return err
		}
		defer body.release()
		text := body.text()
		if len(text) > 0 || op.RequestBody != nil && op.RequestBody.Required {
			if err := checkFields(text, known); err != nil {
				return err
			}
		}
		r = r.Clone(context.WithValue(r.Context(), callKey{}, call{r.Context(), engine, r, r.PathValue("scope"), r.PathValue("id")}))
		r.Body, r.Header["Content-Type"] = io.NopCloser(bytes.NewReader(text)), jsonType
		handle(humago.NewContext(op, r, w))
		return nil
	})
}

// humaConfig changes nothing that another user of huma in the process would see.
func (s *server) humaConfig() huma.Config {
	format := huma.Format{Marshal: encode, Unmarshal: decode}
	return huma.Config{
		OpenAPI:       newDocument(s.Version),
		Formats:       map[string]huma.Format{"application/json": format, "json": format},
		DefaultFormat: "application/json",
		Transformers: []huma.Transformer{func(ctx huma.Context, _ string, body any) (any, error) {
			_, w := humago.Unwrap(ctx)
			s.hurry(w)
			if refusal, ok := body.(huma.StatusError); ok {
				return reword(refusal), nil
			}
			return body, nil
		}},
		RejectUnknownQueryParameters: true,
	}
}

// encode reports no failure to write: a client that has gone is no fault, and huma would panic.
func encode(w io.Writer, value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	_, _ = text.WriteTo(w)
	return err
}

// decode rounds no number, and names no Go type in its errors.
func decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimPrefix(wrong.Field, "Settings.") // it names embedded structs too
		if wrong.Type.Kind() == reflect.Int {
			return invalid(field, "must be a whole number in range, with no fraction or exponent")
		}
		return invalid(field, "has the wrong type")
	}
	return err
}
