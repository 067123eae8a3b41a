// Package api serves an engine's HTTP API, with its OpenAPI document at
// /openapi.json and a reference at /docs.
//
// To mount it under a prefix:
//
//	mux.Handle("/hooks/", http.StripPrefix("/hooks", api.New(engine, api.Options{})))
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/semaphore"

	"github.com/hookline/hookline"
)

// Options are the choices of [New]. The zero value works.
type Options struct {
	// Authenticate says who makes a request, or refuses with [hookline.ErrUnauthenticated].
	// The default takes the engine's API keys as bearer tokens. One that reads cookies
	// needs [http.CrossOriginProtection] around the handler.
	Authenticate func(*http.Request) (hookline.Actor, error)
	// PortalLink makes the URL that signs in with a token. Without it, no links are given out.
	PortalLink func(r *http.Request, token string) string
	// Metrics is served to operators at /metrics.
	Metrics http.Handler
	// Version is shown in the OpenAPI document.
	Version string

	// BodyTimeout is how long a client has to send a body, or to take a long answer. The default is 30 seconds.
	BodyTimeout time.Duration
	// BodyMemory is the most bytes held for all request bodies over 8 KiB together.
	// The default is 128 MiB; a full batch needs about 40 MiB.
	BodyMemory int64
}

// New returns the whole API. Every call is held to the role of whoever makes it.
func New(engine *hookline.Engine, options Options) http.Handler {
	s := newServer(engine, options)
	s.publishRoutes()
	s.eventRoutes()
	s.subscriptionRoutes()
	s.deliveryRoutes()
	s.accessRoutes()
	s.healthRoutes()
	s.documentRoutes()
	return s
}

// Health returns only /healthz, /readyz and /metrics, for a node that serves no API.
func Health(engine *hookline.Engine, options Options) http.Handler {
	s := newServer(engine, options)
	s.healthRoutes()
	return s
}

type server struct {
	Options
	engine *hookline.Engine
	log    *slog.Logger
	mux    *http.ServeMux
	api    huma.API
	memory *semaphore.Weighted
}

func newServer(engine *hookline.Engine, options Options) *server {
	s := &server{Options: options, engine: engine, log: engine.Config().Logger, mux: http.NewServeMux()}
	if s.Authenticate == nil {
		s.Authenticate = s.bearer
	}
	s.BodyTimeout = cmp.Or(s.BodyTimeout, 30*time.Second)
	s.memory = semaphore.NewWeighted(cmp.Or(s.BodyMemory, 128<<20))
	s.api = huma.NewAPI(s.humaConfig(), s)
	s.mux.HandleFunc("/", s.noRoute)
	return s
}

// Header values that every answer shares, to save making them.
var (
	noStore  = []string{"no-store"}
	noSniff  = []string{"nosniff"}
	jsonType = []string{"application/json"}
)

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()["Cache-Control"], w.Header()["X-Content-Type-Options"] = noStore, noSniff
	if r.ContentLength != 0 {
		// Set before any refusal, since net/http drains a body that nobody read.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.BodyTimeout))
	}
	// The mux would redirect these, to a place outside the prefix.
	if p := r.URL.EscapedPath(); path.Clean(p) != p || p[0] != '/' {
		s.refuse(w, r, errNoRoute)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// hurry keeps a client that does not read from holding an answer in memory.
func (s *server) hurry(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.BodyTimeout))
}

var errNoRoute = newProblem(http.StatusNotFound, "", "there is no such route; /openapi.json lists them")

func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		s.refuse(w, r, errNoRoute)
		return
	}
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	s.refuse(w, r, newProblem(http.StatusMethodNotAllowed, "", "this route takes only "+methods))
}

var errNoKey = newProblem(http.StatusUnauthorized, "Authorization", `send an API key as "Authorization: Bearer KEY"`)

func (s *server) bearer(r *http.Request) (hookline.Actor, error) {
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if key = strings.TrimSpace(key); key == "" || !strings.EqualFold(scheme, "Bearer") {
		return hookline.Actor{}, errNoKey
	}
	return s.engine.Authenticate(r.Context(), key)
}

func (s *server) healthRoutes() {
	ok := []byte(`{"status":"ok"}` + "\n")
	s.raw(endpoint{
		route: "GET /healthz", id: "getHealth", tag: tagNode, needs: noKey, summary: "Check that the node runs",
		about: "Answers 200 for as long as the process serves requests, even without its database.",
	}, answers[health](s, http.StatusOK), func(w http.ResponseWriter, _ *http.Request, _ *hookline.Engine) error {
		s.send(w, http.StatusOK, ok)
		return nil
	})
	s.raw(endpoint{
		route: "GET /readyz", id: "getReadiness", tag: tagNode, needs: noKey, summary: "Check that the node can work",
		about: "Answers 503 while the node is stopping or cannot reach its database.",
	}, answers[health](s, http.StatusOK), func(w http.ResponseWriter, r *http.Request, _ *hookline.Engine) error {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		if s.engine.Ready(ctx) != nil {
			return newProblem(http.StatusServiceUnavailable, "", "the node is stopping or cannot reach its database")
		}
		s.send(w, http.StatusOK, ok)
		return nil
	})
	s.raw(endpoint{
		route: "GET /metrics", id: "getMetrics", tag: tagNode, needs: hookline.ActionOperate, summary: "Scrape metrics",
		about: "This node's metrics in the Prometheus text format.",
	}, huma.Operation{Responses: map[string]*huma.Response{
		"200": {Description: "OK", Content: map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}},
	}}, func(w http.ResponseWriter, r *http.Request, _ *hookline.Engine) error {
		if s.Metrics == nil {
			return newProblem(http.StatusNotFound, "", "this node keeps no metrics")
		}
		s.Metrics.ServeHTTP(w, r)
		return nil
	})
}

type health struct {
	Status string `json:"status" enum:"ok" doc:"Always ok: a fault is a problem document."`
}
