package hookline_test

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/hookline/hookline"
)

// check and must end the rule that they are in.
func check(err error) {
	if err != nil {
		panic(fmt.Sprintf("%v\n%s", err, debug.Stack()))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

// blames checks that err names a field, and says each of the texts.
func blames(t *testing.T, err error, field string, texts ...string) {
	t.Helper()
	fault, ok := errors.AsType[*hookline.FieldError](err)
	if !ok || fault.Field != field {
		t.Errorf("got the error %v, want one about %s", err, field)
		return
	}
	says(t, fault.Problem, texts...)
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not say %q", text, part)
		}
	}
}

func between[T ~int | ~int64](t *testing.T, got, least, most T) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("got %v, want %v to %v", got, least, most)
	}
}
