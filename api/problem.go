package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline"
)

const problemType = "application/problem+json"

// problem is an RFC 9457 problem document. It never repeats a value from the request's body.
type problem struct {
	Type   string `json:"type" doc:"Always about:blank: the status says what kind of problem it is."`
	Title  string `json:"title" doc:"The name of the status."`
	Status int    `json:"status" doc:"The HTTP status."`
	Detail string `json:"detail" doc:"What is wrong, and how to put it right."`
	Field  string `json:"field,omitempty" doc:"The field, parameter or header to blame, such as events[2].type."`
}

func newProblem(status int, field, detail string) *problem {
	if field != "" {
		detail = field + ": " + detail
	}
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail, Field: field}
}

func invalid(field, format string, args ...any) *problem {
	return newProblem(http.StatusUnprocessableEntity, field, fmt.Sprintf(format, args...))
}

func (p *problem) Error() string             { return p.Detail }
func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemType }

func (p *problem) headers() http.Header {
	header := http.Header{}
	switch p.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="hookline"`)
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
	return header
}

func (s *server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	p := s.explain(r, err)
	maps.Copy(w.Header(), p.headers())
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = encode(w, p)
}

// explain turns an error into what a caller may be told. Only the log hears of the unexpected.
func (s *server) explain(r *http.Request, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	status, field, detail := http.StatusUnprocessableEntity, "", err.Error()
	if blamed, ok := errors.AsType[*hookline.FieldError](err); ok {
		field, detail = blamed.Field, blamed.Problem
	}
	switch {
	case errors.Is(err, hookline.ErrUnauthenticated):
		status = http.StatusUnauthorized
	case errors.Is(err, hookline.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, hookline.ErrNotFound):
		status, detail = http.StatusNotFound, "not found: check the scope and the id, and that the key is for this scope"
	case errors.Is(err, hookline.ErrConflict):
		status = http.StatusConflict
	case errors.Is(err, hookline.ErrTooLarge):
		status = http.StatusRequestEntityTooLarge
	case errors.Is(err, hookline.ErrStale):
		status, field, detail = http.StatusPreconditionFailed, "If-Match", detail+"; fetch it again and send the new ETag"
	case errors.Is(err, hookline.ErrOff):
		status, detail = http.StatusServiceUnavailable, detail+", so nothing was stored or sent"
	case errors.Is(err, hookline.ErrUnavailable), errors.Is(err, context.DeadlineExceeded), r.Context().Err() != nil:
		status, detail = http.StatusServiceUnavailable,
			"the server is overloaded, or its database or sending nodes are out of reach; try again, with an idempotency key if you publish"
	case field == "":
		s.log.ErrorContext(r.Context(), "api_request_failed", "route", r.Pattern, "error", err)
		status, detail = http.StatusInternalServerError, "the server failed; its log has the cause"
	}
	return newProblem(status, field, detail)
}

// reword makes a problem of one of huma's refusals, which repeat the values that they refuse.
func reword(refusal huma.StatusError) *problem {
	if p, ok := errors.AsType[*problem](refusal); ok {
		return p
	}
	model, ok := errors.AsType[*huma.ErrorModel](refusal)
	if !ok || len(model.Errors) == 0 {
		return newProblem(refusal.GetStatus(), "", "the request does not fit this route; see /openapi.json")
	}
	// A fault in one field says more than one in the whole.
	fault := model.Errors[max(0, slices.IndexFunc(model.Errors, func(e *huma.ErrorDetail) bool { return e.Location != "body" }))]
	_, field, _ := strings.Cut(fault.Location, ".")
	message := fault.Message
	if name, ok := strings.CutPrefix(message, "expected required property "); ok {
		field, message = strings.TrimSuffix(name, " to be present"), "is required"
	} else if field == "" {
		field, message, _ = strings.Cut(message, ": ") // from decode
	}
	return invalid(shorten(field), "%s", message)
}

// shorten bounds a name that the caller chose.
func shorten(name string) string { return fmt.Sprintf("%.64s", name) }
