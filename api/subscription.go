package api

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/signature"
)

type subscription struct {
	ID    string `json:"id" readOnly:"true" format:"uuid" doc:"The subscription's id."`
	Scope string `json:"scope" readOnly:"true" example:"acme" doc:"The scope that it belongs to."`

	URL            string            `json:"url" example:"https://example.com/webhooks" doc:"Where deliveries go; unique in the scope. Changing it verifies again, and a new host clears headers. Lists mask its query."`
	Events         []string          `json:"events" nullable:"false" example:"booking.*" doc:"1 to 32 types or patterns. booking.* takes every type that starts so, and * takes all."`
	Filters        hookline.Filters  `json:"filters" doc:"For each field, the values of which an event's data must have one."`
	Template       string            `json:"template" doc:"Mustache over the event's data that replaces the whole body. At most 64 KiB."`
	Format         signature.Format  `json:"format" enum:"standard,hex,x-webhook" doc:"The body, headers and signature on the wire. Fixed at creation."`
	Signing        hookline.Signing  `json:"signing" enum:"hmac,ed25519,both" doc:"Only the standard format has a choice. The default is hmac."`
	Description    string            `json:"description" doc:"At most 200 characters."`
	Headers        map[string]string `json:"headers" doc:"Extra request headers. Values are shown as a mask; sending the mask back keeps them."`
	ContactEmail   string            `json:"contact_email" doc:"Who is told when it is failing or disabled."`
	MaxConcurrency int               `json:"max_concurrency" example:"10" doc:"Requests at once; 10 by default. Only an operator can raise it."`
	RateLimit      int               `json:"rate_limit" example:"100" doc:"Requests a second; 100 by default. Only an operator can raise it."`
	Active         bool              `json:"active" doc:"True by default. False pauses, and marks queued deliveries skipped."`

	Status         hookline.Status          `json:"status" readOnly:"true" enum:"active,pending,paused,disabled" doc:"A pending subscription is not verified yet, and its events are held."`
	DisabledReason *hookline.DisabledReason `json:"disabled_reason" readOnly:"true" enum:"repeated_failure,signature_rejected,gone,verification_failed,admin_action" doc:"Why it is disabled, or null."`
	PublicKey      string                   `json:"public_key,omitempty" readOnly:"true" doc:"Verifies its Ed25519 signatures."`
	FailingSince   time.Time                `json:"failing_since,omitzero" readOnly:"true" doc:"Set while every attempt since then has failed."`
	CreatedAt      time.Time                `json:"created_at" readOnly:"true" doc:"When it was made."`
	UpdatedAt      time.Time                `json:"updated_at" readOnly:"true" doc:"When it was last edited."`
}

func showSubscription(s hookline.Subscription) subscription {
	shown := subscription{
		ID: s.ID, Scope: s.Scope, URL: s.URL, Events: s.Events, Filters: hookline.Filters{}, Template: s.Template,
		Format: s.Format, Signing: s.Signing, Description: s.Description, Headers: map[string]string{}, ContactEmail: s.ContactEmail,
		MaxConcurrency: s.MaxConcurrency, RateLimit: s.RateLimit, Active: s.Active, Status: s.Status,
		DisabledReason: orNull(s.DisabledReason), PublicKey: s.PublicKey, FailingSince: s.FailingSince, CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt,
	}
	maps.Copy(shown.Filters, s.Filters)
	maps.Copy(shown.Headers, s.Headers)
	return shown
}

// The bodies that write a subscription stay raw, to tell a field that is absent from one that is null.
type (
	fields              map[string]json.RawMessage
	newSubscription     fields
	subscriptionChanges fields
)

func (newSubscription) Schema(r huma.Registry) *huma.Schema {
	schema := writableSubscription(r)
	schema.Required = []string{"url", "events"}
	schema.Properties["secret"] = &huma.Schema{Type: huma.TypeString, Description: "For an operator who moves a receiver in: the secret that it holds already."}
	schema.Properties["verified"] = &huma.Schema{Type: huma.TypeBoolean, Description: "For an operator who moves a receiver in: skip verification."}
	return component(r, "NewSubscription", schema)
}

func (subscriptionChanges) Schema(r huma.Registry) *huma.Schema {
	return component(r, "SubscriptionChanges", writableSubscription(r))
}

// writableSubscription makes every field optional, and leaves its value for the engine to judge.
func writableSubscription(r huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeObject, AdditionalProperties: false, Properties: map[string]*huma.Schema{}}
	for name, shown := range r.Schema(reflect.TypeFor[subscription](), false, "").Properties {
		field := *shown
		field.Nullable = field.Nullable || !field.ReadOnly && name != "url" && name != "events"
		if field.Enum != nil {
			field.Extensions, field.Enum = map[string]any{"enum": enumOf(&field)}, nil
		}
		schema.Properties[name] = &field
	}
	return schema
}

// written is a subscription as a caller wants it.
type written struct {
	hookline.Settings
	Active   bool   `json:"active"`
	Secret   string `json:"secret"`
	Verified bool   `json:"verified"`
}

// over returns what the fields make of a base. Each replaces the base's whole, and null restores the default.
func (f fields) over(base fields) (written, error) {
	merged := fields{}
	maps.Copy(merged, base)
	maps.Copy(merged, f)
	result := written{Active: true}
	err := convert(merged, &result)
	return result, err
}

func fieldsOf(s hookline.Subscription) (f fields, err error) {
	err = convert(showSubscription(s), &f)
	return f, err
}

func convert[From, To any](from From, to *To) error {
	var text bytes.Buffer
	if err := encode(&text, from); err != nil {
		return err
	}
	return decode(text.Bytes(), to)
}

// checkReadOnly refuses to set a read-only field. A fetched object, known by its id,
// may be behind on those that change by themselves.
func (f fields) checkReadOnly(present fields) error {
	readOnly := []string{"id", "scope"}
	if f["id"] == nil {
		readOnly = append(readOnly, "status", "disabled_reason", "public_key", "failing_since", "created_at", "updated_at")
	}
	changed := slices.IndexFunc(readOnly, func(name string) bool {
		var given, stored string
		_, _ = json.Unmarshal(f[name], &given), json.Unmarshal(present[name], &stored) // absent is empty
		return given != "" && given != stored
	})
	switch {
	case changed < 0:
		return nil
	case readOnly[changed] == "status":
		return invalid("status", "is read-only; set active to pause or resume")
	}
	return invalid(readOnly[changed], "is read-only; leave it out")
}

// sameAs takes an empty map for a nil one, so that a bare pause reaches the engine as one.
func (w *written) sameAs(s *hookline.Subscription) bool {
	wanted := *s
	wanted.Settings = w.Settings
	return reflect.DeepEqual(showSubscription(wanted), showSubscription(*s))
}
