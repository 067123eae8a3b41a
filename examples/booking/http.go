package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/portal"
)

// refusal is an error that the caller can mend.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

type userKey struct{}

func userOf(r *http.Request) user {
	u, _ := r.Context().Value(userKey{}).(user)
	return u
}

func (a *app) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /bookings", withBody(func(r *http.Request, in bookingRequest) (booking, error) {
		return a.create(r.Context(), userOf(r).organisation, r.Header.Get("Idempotency-Key"), in)
	}))
	mux.Handle("POST /bookings/{id}/reschedule", withBody(func(r *http.Request, to slot) (booking, error) {
		return a.reschedule(r.Context(), userOf(r).organisation, r.PathValue("id"), to)
	}))
	mux.HandleFunc("POST /bookings/{id}/cancel", func(w http.ResponseWriter, r *http.Request) {
		b, err := a.cancel(r.Context(), userOf(r).organisation, r.PathValue("id"))
		answer(w, b, err)
	})
	mux.HandleFunc("DELETE /bookings/{id}", func(w http.ResponseWriter, r *http.Request) {
		answer(w, struct{}{}, a.delete(r.Context(), userOf(r).organisation, r.PathValue("id")))
	})
	type membership struct {
		Role string `json:"role"`
	}
	mux.Handle("PUT /members/{id}", withBody(func(r *http.Request, in membership) (membership, error) {
		return in, a.setRole(r.Context(), userOf(r), r.PathValue("id"), in.Role)
	}))

	// Hookline's own API and pages manage the subscriptions, as whoever is signed in here.
	actor := func(r *http.Request) (hookline.Actor, error) { return userOf(r).actor(), nil }
	mux.Handle("/v1/", api.New(a.webhooks, api.Options{Authenticate: actor}))
	mux.Handle("/webhooks/", portal.New(a.webhooks, portal.Options{BasePath: "/webhooks", Authenticate: actor}))

	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u, err := a.signIn(r)
		if err != nil {
			w.Header().Set("WWW-Authenticate", `Basic realm="booking"`)
			fail(w, err)
			return
		}
		mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, u)))
	}))
}

func withBody[In, Out any](do func(*http.Request, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4096))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil {
			fail(w, refusal{http.StatusBadRequest, "the body: " + err.Error()})
			return
		}
		out, err := do(r, in)
		answer(w, out, err)
	}
}

func answer[T any](w http.ResponseWriter, value T, err error) {
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(value); err != nil {
		slog.Warn("an answer was not sent", "error", err)
	}
}

func fail(w http.ResponseWriter, err error) {
	r, ok := errors.AsType[refusal](err)
	if !ok {
		slog.Error("a request failed", "error", err)
		r = refusal{http.StatusInternalServerError, "something went wrong; try again"}
	}
	http.Error(w, r.message, r.status)
}
