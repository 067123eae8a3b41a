package portal

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/signature"
)

const (
	// maxPreviews bounds the examples shown beside a template. All of them are checked.
	maxPreviews = 3
	// maxListed bounds the event types and the filters read from a form. The engine's own limits are lower.
	maxListed = 200
)

// editor is the form for a subscription, with its fields as they were typed.
type editor struct {
	Saved hookline.Subscription // has no ID while it is being created

	URL, Description, ContactEmail string
	Picked                         []string
	Patterns                       string
	Filters                        []filterRow
	Template, Headers              string
	Format, Signing                string
	MaxConcurrency, RateLimit      string
	Version                        int64
	RequestKey                     string // makes a repeated submission add nothing

	Groups      []eventGroup
	FilterNames []string
	FixedURL    bool
	Preview     previewView
	Faults      faults
}

type filterRow struct{ Field, Values string }

type previewView struct {
	Examples []hookline.Preview
	Fault    string
}

func filterRows(filters hookline.Filters) (rows []filterRow) {
	for _, field := range slices.Sorted(maps.Keys(filters)) {
		rows = append(rows, filterRow{field, writeValues(filters[field].Texts())})
	}
	return rows
}

// Has reports whether a box of the picker is ticked.
func (e editor) Has(pattern string) bool { return slices.Contains(e.Picked, pattern) }

func (v *visit) newEditor(saved hookline.Subscription) editor {
	catalog := v.engine.Catalog(v.Scope)
	e := editor{Saved: saved, Groups: eventGroups(catalog), FixedURL: saved.ID != "" && v.engine.Config().ImmutableURLs}
	if catalog != nil {
		e.FilterNames = slices.Sorted(maps.Keys(catalog.Filters))
	}
	return e
}

func (v *visit) typedEditor(saved hookline.Subscription) editor {
	e, form := v.newEditor(saved), v.r.PostForm
	e.URL, e.Description, e.ContactEmail = v.field("url"), v.field("description"), v.field("contact_email")
	e.Picked, e.Patterns = form["events"][:min(len(form["events"]), maxListed)], v.field("patterns")
	e.Template, e.Headers = strings.ReplaceAll(form.Get("template"), "\r\n", "\n"), form.Get("headers")
	e.Format, e.Signing = strings.ToLower(v.field("format")), strings.ToLower(v.field("signing"))
	e.MaxConcurrency, e.RateLimit = v.field("max_concurrency"), v.field("rate_limit")
	e.Version, e.RequestKey = v.version(), v.field("request_key")
	for i := range min(len(form["filter_field"]), len(form["filter_values"])) {
		if row := (filterRow{tidy(form["filter_field"][i]), tidy(form["filter_values"][i])}); row != (filterRow{}) && len(e.Filters) < maxListed {
			e.Filters = append(e.Filters, row)
		}
	}
	return e
}

// events joins the ticked and the typed, once each.
func (e editor) events() (events []string) {
	known := offered(e.Groups)
	for _, pattern := range slices.Concat(e.Picked, words(e.Patterns)) {
		if len(events) == maxListed {
			break
		}
		if pattern = spelling(pattern, known); !slices.Contains(events, pattern) {
			events = append(events, pattern)
		}
	}
	return events
}

// filters leaves those that were not touched as they were saved, numbers as numbers.
func (e editor) filters() (hookline.Filters, error) {
	filters := hookline.Filters{}
	for _, row := range e.Filters {
		field := spelling(row.Field, e.FilterNames)
		values, err := parseValues(row.Values)
		_, twice := filters[field]
		switch saved, found := e.Saved.Filters[field]; {
		case err != nil:
			return nil, refusal("filters", err.Error())
		case field == "" || len(values) == 0:
			return nil, refusal("filters", "each filter needs a field and at least one value; empty both to remove it")
		case twice:
			return nil, refusal("filters", fmt.Sprintf("%q is there twice; give all its values in one row", field))
		case found && slices.Equal(saved.Texts(), values):
			filters[field] = saved
		case len(values) == 1:
			filters[field] = hookline.Is(values[0])
		default:
			filters[field] = hookline.OneOf(values...)
		}
	}
	return filters, nil
}

func (e editor) settings() (hookline.Settings, error) {
	s := hookline.Settings{
		URL: e.URL, Events: e.events(), Template: e.Template, Description: e.Description, ContactEmail: e.ContactEmail,
		Format: signature.Format(e.Format), Signing: hookline.Signing(e.Signing),
	}
	switch {
	case s.URL == "":
		return s, refusal("url", "give the address that should receive the events")
	case len(s.Events) == 0:
		return s, refusal("events", "choose at least one event")
	case !strings.Contains(s.URL, "://"):
		s.URL = "https://" + s.URL
	}
	var errs [4]error
	s.Filters, errs[0] = e.filters()
	s.Headers, errs[1] = parseHeaders(e.Headers)
	s.MaxConcurrency, errs[2] = parseLimit("max_concurrency", e.MaxConcurrency)
	s.RateLimit, errs[3] = parseLimit("rate_limit", e.RateLimit)
	return s, cmp.Or(errs[:]...)
}

// showEditor shows the form, with the reason why it was refused if it was.
func (v *visit) showEditor(e editor, refused error) (err error) {
	if errors.Is(refused, hookline.ErrStale) {
		e.Faults, e.Version = v.stale(), e.Saved.Version
	} else if e.Faults, err = v.blame(refused,
		"url", "description", "contact_email", "events", "filters", "template", "headers", "format", "signing", "max_concurrency", "rate_limit"); err != nil {
		return err
	}
	e.Filters, e.Preview = append(e.Filters, filterRow{}), v.previewOf(e)
	if e.Saved.ID == "" {
		return show(v, "editor", "Add a subscription", e)
	}
	return show(v, "editor", "Edit subscription", e)
}

func (v *visit) previewOf(e editor) previewView {
	if tidy(e.Template) == "" {
		return previewView{}
	}
	examples, err := v.engine.PreviewTemplate(v.Scope, e.events(), strings.TrimPrefix(e.Template, "\ufeff"))
	if err != nil {
		return previewView{Fault: sentence(strings.TrimPrefix(err.Error(), "template: "))}
	}
	return previewView{Examples: examples[:min(len(examples), maxPreviews)]}
}

// preview answers the script with the part of the form that shows what the template makes.
func (v *visit) preview() error {
	return send(v, "preview", v.previewOf(v.typedEditor(hookline.Subscription{})))
}

// wantsPreview reports whether the form was sent only to be shown again, as happens without the script.
func (v *visit) wantsPreview() bool { return v.field("intent") == "preview" }

func (v *visit) createForm() error {
	e := v.newEditor(hookline.Subscription{})
	e.Format, e.RequestKey = string(v.engine.Config().Format), rand.Text()
	return v.showEditor(e, nil)
}

func (v *visit) create() error {
	e := v.typedEditor(hookline.Subscription{})
	if v.wantsPreview() {
		return v.showEditor(e, nil)
	}
	settings, err := e.settings()
	if err != nil {
		return v.showEditor(e, err)
	}
	created, err := v.engine.CreateSubscription(v.ctx, v.Scope, settings, &hookline.CreateOptions{IdempotencyKey: e.RequestKey})
	if refused, ok := errors.AsType[*hookline.FieldError](err); ok && refused.Field == "idempotency_key" {
		// Somebody went back to the form, and made another subscription of it.
		created, err = v.engine.CreateSubscription(v.ctx, v.Scope, settings, nil)
	}
	switch {
	case err != nil:
		return v.showEditor(e, err)
	case created.Secret == "":
		return v.redirect(v.href(created.Subscription), "exists")
	}
	v.Address = v.href(created.Subscription)
	return show(v, "secret", "Subscription added", secretView{WithSecret: created})
}

func (v *visit) editForm(s hookline.Subscription) error {
	e := v.newEditor(s)
	e.URL, e.Description, e.ContactEmail, e.Filters = s.URL, s.Description, s.ContactEmail, filterRows(s.Filters)
	e.Template, e.Format, e.Signing, e.Version = s.Template, string(s.Format), string(s.Signing), s.Version
	e.MaxConcurrency, e.RateLimit = strconv.Itoa(s.MaxConcurrency), strconv.Itoa(s.RateLimit)
	boxes := offered(e.Groups)
	e.Picked = s.Events
	e.Patterns = strings.Join(slices.DeleteFunc(slices.Clone(s.Events), func(p string) bool { return slices.Contains(boxes, p) }), ", ")
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		e.Headers += name + ": " + hookline.Mask + "\n"
	}
	return v.showEditor(e, nil)
}

func (v *visit) edit(s hookline.Subscription) error {
	e := v.typedEditor(s)
	if v.wantsPreview() {
		return v.showEditor(e, nil)
	}
	settings, err := e.settings()
	if err == nil {
		_, err = v.engine.UpdateSubscription(v.ctx, v.Scope, s.ID, func(s *hookline.Subscription) error {
			s.Settings, s.Version = settings, e.Version
			return nil
		})
	}
	if err != nil {
		return v.showEditor(e, err)
	}
	return v.redirect(v.href(s), "saved")
}
