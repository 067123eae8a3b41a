package portal

import (
	"errors"
	"net/http"

	"github.com/hookline/hookline"
)

// problem is an error with a page of its own.
type problem struct {
	Status            int
	Icon, Title, Text string
}

func (p *problem) Error() string { return p.Title }

var (
	errLinkExpired = &problem{http.StatusUnauthorized, "clock", "This link has expired",
		"Sign-in links last 15 minutes. Open the portal again from the application that sent you here, or ask for a new link."}
	errCrossSite = &problem{http.StatusForbidden, "shield", "That form came from another site",
		"Nothing was changed. Open the page in the portal and try again from there."}
	errNotWaiting = &problem{http.StatusConflict, "clock", "That event is not waiting",
		"It has fallen due or been cancelled already, so nothing was changed."}
	errUnreadable = &problem{http.StatusBadRequest, "alert", "That form could not be read",
		"It was cut short, malformed or larger than 1 MiB. Nothing was changed."}
)

func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*hookline.FieldError](err); ok {
		if errors.Is(err, hookline.ErrConflict) || errors.Is(err, hookline.ErrForbidden) {
			return &problem{http.StatusConflict, "alert", "That cannot be done now", sentence(refusal.Problem)}
		}
		return &problem{http.StatusBadRequest, "alert", "That was not accepted", sentence(refusal.Error())}
	}
	switch {
	case errors.Is(err, hookline.ErrUnauthenticated):
		return &problem{http.StatusUnauthorized, "clock", "You are not signed in",
			"Your session may have expired. Open the portal again from the application that sent you here, or ask for a new link."}
	case errors.Is(err, hookline.ErrForbidden):
		return &problem{http.StatusForbidden, "shield", "You do not have access to this", "Your sign-in does not cover this page or action."}
	case errors.Is(err, hookline.ErrNotFound):
		return &problem{http.StatusNotFound, "search", "Nothing is here", "It may have been deleted or have expired, or the address may be wrong."}
	case errors.Is(err, hookline.ErrOff):
		return &problem{http.StatusServiceUnavailable, "pause", "Webhooks are switched off", "Nothing can be sent until an operator switches them on."}
	case errors.Is(err, hookline.ErrUnavailable):
		return &problem{http.StatusServiceUnavailable, "clock", "The service is busy or unavailable", "Try again in a moment."}
	}
	return &problem{http.StatusInternalServerError, "alert", "Something went wrong", "The fault is ours, and it has been logged. Try again in a moment."}
}

// fail logs the route and not the address, which may hold a token.
func (v *visit) fail(err error) {
	p := problemOf(err)
	if p.Status == http.StatusInternalServerError && v.ctx.Err() == nil {
		v.log.ErrorContext(v.ctx, "a portal page failed", "route", v.r.Pattern, "error", err)
	}
	if p.Status == http.StatusUnauthorized {
		v.frame = frame{}
	}
	if v.showProblem(p) != nil {
		http.Error(v.w, p.Title, p.Status)
	}
}

func (v *visit) showProblem(p *problem) error {
	v.status, v.Done, v.Live = p.Status, "", false
	return show(v, "problem", p.Title, p)
}
