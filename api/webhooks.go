package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/signature"
)

// anyType stands for every event where there is no catalogue.
const anyType = "event"

// describeWebhooks adds the request that receivers get for each type of event.
func describeWebhooks(document *huma.OpenAPI, engine *hookline.Engine) error {
	types := map[string]hookline.EventType{"webhook.verification": {
		Description: "Asks whether the URL's owner wants the traffic. Answer 2xx and, if data holds a challenge, send that back as the body.",
		Schema:      json.RawMessage(`{"type":"object","required":["subscription_id"],"properties":{"subscription_id":{"type":"string"},"challenge":{"type":"string"}}}`),
	}}
	for name, t := range engine.Catalog(hookline.SystemScope).Events {
		t.Description += " Sent only in the scope " + hookline.SystemScope + "."
		types[name] = t
	}
	catalog := engine.Catalog("")
	if catalog != nil {
		maps.Copy(types, catalog.Events)
	} else {
		types[anyType] = hookline.EventType{Description: "Any event. With a catalogue, each type is described here."}
	}

	document.Webhooks = map[string]*huma.PathItem{}
	format, schemas := engine.Config().Format, document.Components.Schemas
	for _, name := range slices.Sorted(maps.Keys(types)) {
		t, typeField := types[name], &huma.Schema{Type: huma.TypeString, Description: "The event's type."}
		if catalog != nil || name != anyType {
			typeField.Const = name
		}
		data := jsonObject{}.Schema(schemas)
		if len(t.Schema) > 0 {
			var err error
			if data, err = embedSchema(schemas, "data."+name, t.Schema); err != nil {
				return err
			}
		}
		if data.Description = "The data as it was published."; len(t.Example) > 0 {
			data.Examples = []any{t.Example}
		}
		document.Webhooks[name] = &huma.PathItem{Post: &huma.Operation{
			OperationID: "webhook." + name, Tags: []string{tagWebhooks}, Summary: name,
			Description: cmp.Or(t.Description, "An event of this type was published."),
			Security:    []map[string][]string{},
			Parameters:  webhookHeaders(format),
			RequestBody: &huma.RequestBody{Required: true, Content: content(envelope(format, typeField, data))},
			Responses:   map[string]*huma.Response{"2XX": {Description: "Taken. Anything else is retried."}},
		}}
	}
	return nil
}

func webhookHeaders(format signature.Format) (headers []*huma.Param) {
	names := format.Headers()
	for _, header := range [][2]string{
		{names.ID, "The delivery's id, the same on every attempt."},
		{names.EventID, "The event's id."},
		{names.Timestamp, "When this attempt was signed, in Unix seconds. Refuse it if it is more than 5 minutes off."},
		{names.Signature, "One or more signatures, separated by spaces. Check them against the raw body."},
	} {
		if header[0] != "" {
			headers = append(headers, &huma.Param{Name: header[0], In: "header", Required: true, Description: header[1], Schema: &huma.Schema{Type: huma.TypeString}})
		}
	}
	return headers
}

func envelope(format signature.Format, eventType, data *huma.Schema) *huma.Schema {
	id := func(of string) *huma.Schema {
		return &huma.Schema{Type: huma.TypeString, Format: "uuid", Description: "The " + of + "'s id."}
	}
	created := &huma.Schema{Type: huma.TypeString, Format: "date-time", Description: "When the event was published."}
	var fields map[string]*huma.Schema
	switch format {
	case signature.Standard:
		fields = map[string]*huma.Schema{"id": id("delivery"), "event": eventType, "created_at": created, "data": data}
	case signature.Hex:
		fields = map[string]*huma.Schema{"id": id("event"), "type": eventType, "occurredAt": created, "data": data}
	case signature.XWebhook:
		fields = map[string]*huma.Schema{
			"id": id("delivery"), "subscriptionId": id("subscription"), "type": eventType, "occurredAt": created, "data": data,
			"attempt": {Type: huma.TypeInteger, Description: "The attempt's number, from 1."},
		}
	}
	return &huma.Schema{Type: huma.TypeObject, Properties: fields, Required: slices.Sorted(maps.Keys(fields))}
}
