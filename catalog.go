package hookline

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/catalog"
	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/render"
)

type (
	// Catalog lists the event types, in Events, and the filters, in Filters: each a name and a dotted path in the data.
	Catalog = catalog.Catalog
	// EventType has a Description, an Example and a JSON Schema, all optional.
	EventType = catalog.EventType
	// Filters holds, for each field, the values of which an event must have one.
	Filters = match.Filters
	// Values is a filter's value or list of values. Make it with [Is] or [OneOf], or decode it from JSON.
	Values = match.Values
)

// Is returns a filter's one value: a string, a number or a boolean.
func Is[T match.Scalar](value T) Values { return match.Is(value) }

// OneOf returns a filter's list of values.
func OneOf[T match.Scalar](values ...T) Values { return match.OneOf(values...) }

// ParseCatalog reads a catalogue from YAML or JSON.
func ParseCatalog(file []byte) (*Catalog, error) { return catalog.Parse(file) }

// Catalog returns the catalogue that governs a scope, or nil if there is none. It must not be changed.
func (e *Engine) Catalog(scope string) *Catalog {
	if scope == SystemScope {
		return dispatch.SystemCatalog()
	}
	return e.config.Catalog
}

// Preview is the body that a template makes of an example.
type Preview struct {
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
	Body json.RawMessage `json:"body"`
}

// PreviewTemplate renders the examples of the subscribed types or, without any, a stand-in
// value for each name that the template uses. It fails just as saving the template would.
func (e *Engine) PreviewTemplate(scope string, events []string, template string) ([]Preview, error) {
	if template = strings.TrimPrefix(template, byteOrderMark); len(template) > maxTemplate {
		return nil, refuse(ErrTooLarge, "template", "has %d bytes, and the limit is 64 KiB", len(template))
	}
	parsed, err := render.Parse(template)
	if err = cmp.Or(checkText("template", template, maxTemplate), inField("template", err)); err != nil {
		return nil, err
	}
	var standIn string
	examples := e.node.RulesFor(scope).Examples(events)
	if len(examples) == 0 {
		examples, standIn = []catalog.Example{{Type: dispatch.VerificationType, Data: parsed.StandIn()}}, "stand-in values"
	}
	previews, id := make([]Preview, len(examples)), e.node.Clock.NewID()
	for i, example := range examples {
		body, err := parsed.Append(nil, render.Event{
			Type: example.Type, ID: id.String(), DeliveryID: id.String(), CreatedAt: id.Time().Format(time.RFC3339Nano), Data: example.Data,
		})
		if err != nil {
			return nil, invalid("template", "rendered with %s: %v", cmp.Or(standIn, "the example of "+example.Type), err)
		}
		previews[i] = Preview{Type: example.Type, Data: example.Data, Body: body}
	}
	return previews, nil
}
