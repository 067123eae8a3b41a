package portal

import (
	"bytes"
	"context"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/hookline/hookline"
)

const (
	maxFormBytes = 1 << 20
	pageSize     = 25
)

// visit is one request, and what is known of who made it.
type visit struct {
	*portal
	frame
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	engine *hookline.Engine // held to what the actor may do; nil until identify
	status int
}

// frame is what every page is told.
type frame struct {
	Title, Section, Scope      string
	SignedIn, Operator, Manage bool
	SignOut                    bool
	// Done is the outcome of the form that led here.
	Done string
	// Live makes the page keep itself up to date.
	Live bool
	// Address replaces that of a form's answer, so that reloading repeats nothing.
	Address string
}

// open serves a page to anybody.
func (p *portal) open(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{portal: p, ctx: r.Context(), w: w, r: r, status: http.StatusOK}
		if err := serve(v); err != nil {
			v.fail(err)
		}
	})
}

func (p *portal) guarded(r route) http.Handler {
	return p.open(func(v *visit) error {
		if err := v.identify(); err != nil {
			return err
		}
		scope := v.r.PathValue("scope")
		if err := v.engine.Can(v.ctx, scope, r.action); err != nil {
			return err
		}
		v.Scope, v.Section, v.Done = scope, r.section, outcome(v.query("done"))
		v.Manage = v.engine.Can(v.ctx, scope, hookline.ActionManage) == nil
		if v.posted() {
			v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
			if v.r.ParseForm() != nil {
				return errUnreadable
			}
		}
		return r.serve(v)
	})
}

func (v *visit) identify() error {
	actor, err := v.authenticate(v.r)
	if err != nil {
		return err
	}
	v.engine, v.SignedIn, v.SignOut, v.Scope = v.root.As(actor), true, v.ownSessions, actor.Scope
	v.Operator = v.engine.Can(v.ctx, "", hookline.ActionOperate) == nil
	return nil
}

// about serves a page about the subscription in the path.
func about(serve func(*visit, hookline.Subscription) error) func(*visit) error {
	return func(v *visit) error {
		s, err := v.engine.GetSubscription(v.ctx, v.Scope, v.id())
		if err != nil {
			return err
		}
		return serve(v, s)
	}
}

func (v *visit) id() string               { return v.r.PathValue("id") }
func (v *visit) posted() bool             { return v.r.Method == http.MethodPost }
func (v *visit) query(name string) string { return tidy(v.r.URL.Query().Get(name)) }
func (v *visit) field(name string) string { return tidy(v.r.PostForm.Get(name)) }

// redirect names the outcome by a fixed word, so that no link can put its own text on a page.
func (v *visit) redirect(to, done string) error {
	if done != "" {
		to += "?done=" + done
	}
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// page is what a template is given.
type page[V any] struct {
	frame
	View V
}

// show answers with the named template, in the layout.
func show[V any](v *visit, name, title string, view V) error {
	v.Title = title
	var body strings.Builder
	if err := v.templates.ExecuteTemplate(&body, name, page[V]{v.frame, view}); err != nil {
		return err
	}
	return send(v, "layout", page[template.HTML]{v.frame, template.HTML(body.String())})
}

// send writes nothing unless all of the template works.
func send[V any](v *visit, name string, view V) error {
	var out bytes.Buffer
	if err := v.templates.ExecuteTemplate(&out, name, view); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = out.WriteTo(v.w) // the reader has left
	return nil
}

// link is a tab or a step through a list.
type link struct {
	Text, Href string
	Current    bool
}

// with returns this page's address with one parameter changed, at the start of its list.
func (v *visit) with(name, value string) string {
	query := v.r.URL.Query()
	query.Del("done")
	query.Del("after")
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return (&url.URL{Path: v.r.URL.Path, RawQuery: query.Encode()}).String()
}

// choice is one value of a parameter.
type choice struct{ Value, Text string }

// tabs returns a link for each choice of a parameter, and the value chosen: the fallback, unless another is asked for.
func (v *visit) tabs(name, fallback string, choices ...choice) (tabs []link, chosen string) {
	chosen = fallback
	for _, c := range choices {
		if asked := v.query(name); asked != "" && strings.EqualFold(asked, c.Value) {
			chosen = c.Value
		}
	}
	for _, c := range choices {
		tabs = append(tabs, link{c.Text, v.with(name, c.Value), c.Value == chosen})
	}
	return tabs, chosen
}

// listing is a page of a list, with the addresses of the first page and the next where those are others.
type listing[T any] struct {
	Items       []T
	First, Next string
}

func (v *visit) page() hookline.Page { return hookline.Page{After: v.query("after"), Limit: pageSize} }

func listed[T any](v *visit, list hookline.List[T]) listing[T] {
	l := listing[T]{Items: list.Items}
	if v.query("after") != "" {
		l.First = v.with("after", "")
	}
	if list.NextCursor != "" {
		l.Next = v.with("after", list.NextCursor)
	}
	return l
}

// faults holds a message for each field of a form that was refused, and under "form" one for the whole.
type faults map[string]string

// blame puts a refusal beside the field that it names or, if the form has no such field, above the form.
// It returns the errors that a form cannot show.
func (v *visit) blame(err error, fields ...string) (faults, error) {
	refusal, ok := errors.AsType[*hookline.FieldError](err)
	switch {
	case ok:
		v.status = http.StatusUnprocessableEntity
		for _, field := range fields {
			if field == refusal.Field {
				return faults{field: sentence(refusal.Problem)}, nil
			}
		}
		return faults{"form": sentence(refusal.Problem)}, nil
	case errors.Is(err, hookline.ErrUnavailable), errors.Is(err, hookline.ErrOff):
		p := problemOf(err)
		v.status = p.Status
		return faults{"form": p.Title + ". " + p.Text}, nil
	}
	return nil, err
}

// refusal is the portal's own objection to what was typed.
func refusal(field, problem string) error {
	return &hookline.FieldError{Field: field, Problem: problem}
}
