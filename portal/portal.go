// Package portal serves the pages on which customers manage their webhooks, and operators watch over all of them.
package portal

import (
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/hookline/hookline"
)

// Options configures the portal. The zero value serves it at the root, with its own sessions.
type Options struct {
	// BasePath is where the portal is mounted, such as "/portal". Requests must arrive with it still in their path.
	BasePath string
	// Authenticate says who makes a request, in place of the portal's own links and sessions.
	// It gives [hookline.ErrUnauthenticated] for somebody who is not signed in.
	Authenticate func(*http.Request) (hookline.Actor, error)
}

// Link returns the address that signs in with a token from [hookline.Engine.CreateLink].
// The base URL is where people reach the portal, base path included: "https://example.com/portal".
func Link(baseURL, token string) string {
	return strings.TrimRight(baseURL, "/") + "/sign-in?token=" + url.QueryEscape(token)
}

type portal struct {
	root         *hookline.Engine // only for signing in; pages use their visit's
	base         string           // escaped, with no slash at the end
	authenticate func(*http.Request) (hookline.Actor, error)
	ownSessions  bool
	assetSum     string
	templates    *template.Template
	log          *slog.Logger
}

// New returns the portal's handler.
func New(engine *hookline.Engine, options Options) http.Handler {
	base := url.URL{Path: strings.TrimSuffix(path.Clean("/"+strings.TrimSpace(options.BasePath)), "/")}
	p := &portal{root: engine, base: base.EscapedPath(), authenticate: options.Authenticate, assetSum: assetSum(), log: engine.Config().Logger}
	p.templates = p.parseTemplates()

	mux := http.NewServeMux()
	if p.ownSessions = p.authenticate == nil; p.ownSessions {
		p.authenticate = p.sessionActor
		mux.Handle("GET "+p.base+"/sign-in", p.open((*visit).signIn))
		mux.Handle("POST "+p.base+"/sign-out", p.open((*visit).signOut))
		mux.Handle("GET "+p.base+"/signed-out", p.open((*visit).signedOut))
	}
	mux.HandleFunc("GET "+p.base+"/assets/{sum}/{name}", p.serveAsset)
	mux.Handle("GET "+p.base+"/{$}", p.open((*visit).home))
	mux.Handle(p.base+"/", p.open(func(*visit) error { return hookline.ErrNotFound }))
	for _, r := range routes() {
		mux.Handle(r.method+" "+p.base+r.path, p.guarded(r))
	}

	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(p.open(func(*visit) error { return errCrossSite }))
	return withPolicies(sameOrigin.Handler(mux))
}

// route is a page or a form's target. It is served only to an actor who may
// take the action, in the path's scope or, without one, across scopes.
type route struct {
	method, path string
	action       hookline.Action
	section      string // of the navigation
	serve        func(*visit) error
}

func routes() []route {
	const (
		get, post             = http.MethodGet, http.MethodPost
		read, manage, operate = hookline.ActionRead, hookline.ActionManage, hookline.ActionOperate
		scope                 = "/scopes/{scope}"
		one                   = scope + "/subscriptions/{id}"
	)
	return []route{
		{get, scope, read, "subscriptions", (*visit).subscriptions},
		{get, scope + "/new", manage, "subscriptions", (*visit).createForm},
		{post, scope + "/new", manage, "subscriptions", (*visit).create},
		{post, scope + "/preview", manage, "subscriptions", (*visit).preview},
		{get, one, read, "subscriptions", about((*visit).subscription)},
		{get, one + "/edit", manage, "subscriptions", about((*visit).editForm)},
		{post, one + "/edit", manage, "subscriptions", about((*visit).edit)},
		{get, one + "/test", manage, "subscriptions", about((*visit).test)},
		{post, one + "/test", manage, "subscriptions", about((*visit).test)},
		{post, one + "/verify", manage, "subscriptions", about((*visit).verify)},
		{post, one + "/pause", manage, "subscriptions", change((*hookline.Engine).PauseSubscription, "paused")},
		{post, one + "/resume", manage, "subscriptions", change((*hookline.Engine).ResumeSubscription, "resumed")},
		{get, one + "/disable", operate, "subscriptions", about((*visit).disableForm)},
		{post, one + "/disable", operate, "subscriptions", change((*hookline.Engine).DisableSubscription, "disabled")},
		{get, one + "/rotate", manage, "subscriptions", about((*visit).rotateForm)},
		{post, one + "/rotate", manage, "subscriptions", about((*visit).rotate)},
		{get, one + "/delete", manage, "subscriptions", about((*visit).deleteForm)},
		{post, one + "/delete", manage, "subscriptions", about((*visit).delete)},
		{get, one + "/replay", manage, "subscriptions", about((*visit).replay)},
		{post, one + "/replay", manage, "subscriptions", about((*visit).replay)},
		{get, one + "/replays/{replay}", read, "subscriptions", about((*visit).replayProgress)},
		{get, scope + "/deliveries/{id}", read, "subscriptions", (*visit).delivery},
		{post, scope + "/deliveries/{id}/resend", manage, "subscriptions", (*visit).resend},
		{get, scope + "/events", read, "events", (*visit).events},
		{get, scope + "/events/{id}", read, "events", (*visit).event},
		{post, scope + "/events/{id}/cancel", hookline.ActionPublish, "events", (*visit).cancelEvent},
		{get, scope + "/notices", read, "notices", (*visit).notices},
		{get, scope + "/catalogue", read, "catalogue", (*visit).catalogue},
		{get, scope + "/signatures", read, "signatures", (*visit).signatures},

		{get, "/overview", operate, "overview", (*visit).overview},
		{get, "/scopes", operate, "scopes", (*visit).scopes},
		{get, "/subscriptions", operate, "all-subscriptions", (*visit).allSubscriptions},
		{get, "/events", operate, "all-events", (*visit).allEvents},
		{get, "/replay", operate, "replay", (*visit).replayAll},
		{post, "/replay", operate, "replay", (*visit).replayAll},
		{get, "/replays/{replay}", operate, "replay", (*visit).replayAllProgress},
		{get, "/keys", operate, "keys", (*visit).keys},
		{post, "/keys", operate, "keys", (*visit).keys},
		{get, "/keys/{id}/revoke", operate, "keys", (*visit).revokeForm},
		{post, "/keys/{id}/revoke", operate, "keys", (*visit).revoke},
	}
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'"

func withPolicies(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		h.Set("Referrer-Policy", "no-referrer")
		if !overHTTPS(r) && r.Header.Get("Sec-Fetch-Site") == "" {
			// Over plain HTTP only Origin shows that a form is ours, and no-referrer would make it "null".
			h.Set("Referrer-Policy", "same-origin")
		}
		next.ServeHTTP(w, r)
	})
}

// at returns the path of a page, and in that of one in a scope.
func (p *portal) at(segments ...string) string {
	parts := []string{p.base}
	for _, segment := range segments {
		parts = append(parts, url.PathEscape(segment))
	}
	return strings.Join(parts, "/")
}

func (p *portal) in(scope string, segments ...string) string {
	return p.at(append([]string{"scopes", scope}, segments...)...)
}

func (p *portal) href(s hookline.Subscription, segments ...string) string {
	return p.in(s.Scope, append([]string{"subscriptions", s.ID}, segments...)...)
}
