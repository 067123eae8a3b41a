package hookline

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/store"
)

// Test for these with [errors.Is].
var (
	// ErrNotFound is also the answer for anything in a scope that the actor has no part in.
	ErrNotFound = store.ErrNotFound
	// ErrUnavailable is overload or a database outage. A write that fails so may have taken
	// effect; an idempotency key makes it safe to repeat.
	ErrUnavailable = store.ErrTemporary

	ErrUnauthenticated = errors.New("the key or sign-in is unknown, expired or revoked")
	ErrForbidden       = errors.New("not allowed")
	ErrConflict        = errors.New("conflict")
	ErrTooLarge        = errors.New("too large")
	ErrStale           = errors.New("the subscription has changed since it was read")
	ErrOff             = errors.New("webhooks are switched off")
)

// FieldError names an input or a setting, as the HTTP API spells it, and what is wrong with it.
// It may wrap [ErrConflict], [ErrTooLarge] or [ErrForbidden].
type FieldError struct {
	Field, Problem string
	kind           error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Problem }
func (e *FieldError) Unwrap() error { return e.kind }

func refuse(kind error, field, format string, args ...any) error {
	return &FieldError{Field: field, Problem: fmt.Sprintf(format, args...), kind: kind}
}

func invalid(field, format string, args ...any) error { return refuse(nil, field, format, args...) }

// inField blames a field for err, if there is one.
func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	return invalid(field, "%v", err)
}

// checkText accepts what both databases store unchanged.
func checkText(field, text string, maxBytes int) error {
	switch {
	case len(text) > maxBytes:
		return invalid(field, "is longer than %d bytes", maxBytes)
	case !utf8.ValidString(text):
		return invalid(field, "is not valid UTF-8")
	case strings.ContainsRune(text, 0):
		return invalid(field, "holds a NUL character")
	}
	return nil
}

// parseID treats a malformed id as one that does not exist.
func parseID(text string) (store.ID, error) {
	id, err := store.ParseID(strings.TrimSpace(text))
	if err != nil {
		return id, fmt.Errorf("%w: ids are UUIDs", ErrNotFound)
	}
	return id, nil
}
