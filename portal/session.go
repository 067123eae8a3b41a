package portal

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/hookline/hookline"
)

const sessionCookie = "hookline_session"

func (p *portal) sessionActor(r *http.Request) (hookline.Actor, error) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return hookline.Actor{}, hookline.ErrUnauthenticated
	}
	return p.root.AuthenticateSession(r.Context(), cookie.Value)
}

// overHTTPS believes a proxy's headers, since a false one can only make the cookie stricter.
func overHTTPS(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(strings.ToLower(r.Header.Get("X-Forwarded-Proto")), "https") ||
		strings.Contains(strings.ToLower(r.Header.Get("Forwarded")), "proto=https")
}

// setSession is Lax, because the link that signs in is followed from another site.
func (v *visit) setSession(token string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: sessionCookie, Value: token, Path: cmp.Or(v.base, "/"), MaxAge: seconds,
		HttpOnly: true, Secure: overHTTPS(v.r), SameSite: http.SameSiteLaxMode,
	})
}

// signIn redirects, so that the link's token leaves the address bar and the history.
func (v *visit) signIn() error {
	session, err := v.root.OpenSession(v.ctx, v.query("token"))
	if errors.Is(err, hookline.ErrUnauthenticated) {
		return errLinkExpired
	} else if err != nil {
		return err
	}
	v.setSession(session.Token, int(session.ExpiresAt.Sub(v.root.Now()).Seconds()))
	return v.redirect(v.base+"/", "")
}

func (v *visit) signOut() error {
	err := v.identify()
	if err == nil {
		err = v.engine.CloseSession(v.ctx)
	}
	if err != nil && !errors.Is(err, hookline.ErrUnauthenticated) {
		return err
	}
	v.setSession("", -1)
	return v.redirect(v.at("signed-out"), "")
}

func (v *visit) signedOut() error {
	return v.showProblem(&problem{http.StatusOK, "check", "You are signed out", "To come back, open the portal again from the application that sent you here."})
}

func (v *visit) home() error {
	if err := v.identify(); err != nil {
		return err
	}
	if scope := v.engine.Actor().Scope; scope != "" {
		return v.redirect(v.in(scope), "")
	}
	return v.redirect(v.at("overview"), "")
}
