package match_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hookline/hookline/internal/match"
)

// TestMain fixes the seed of the property tests; -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

const numberSyntax = `-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?`

var (
	isNumber = regexp.MustCompile("^" + numberSyntax + "$").MatchString

	// Few digits, so that differently written numbers are often equal.
	numbers = rapid.StringMatching(`-?(0|1[01]{0,2})(\.[01]{1,3})?([eE][+-]?0?[012])?`)
	scalars = rapid.OneOf(
		rapid.Map(numbers, func(n string) any { return json.Number(n) }),
		numbers.AsAny(),
		rapid.SampledFrom([]any{true, false, "true", "", "a", "01", "\"<é>\\"}),
	)
	keys = rapid.OneOf(rapid.Just("a"), rapid.StringMatching(`[a0*?#@|\\!{\[(":é<% ]{1,2}`))
)

// equal is the rule for one value, by exact fractions.
func equal(want, got any) bool {
	a, b := fmt.Sprint(want), fmt.Sprint(got)
	_, wantsNumber := want.(json.Number)
	_, gotNumber := got.(json.Number)
	if (wantsNumber || gotNumber) && isNumber(a) && isNumber(b) {
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		return x.Cmp(y) == 0
	}
	return a == b
}

// reaches is the rule for one field, on decoded data.
func reaches(data any, path []string, wanted []any) bool {
	switch data := data.(type) {
	case nil:
		return false
	case []any:
		return slices.ContainsFunc(data, func(element any) bool { return reaches(element, path, wanted) })
	case map[string]any:
		return len(path) > 0 && reaches(data[path[0]], path[1:], wanted)
	}
	return len(path) == 0 && slices.ContainsFunc(wanted, func(want any) bool { return equal(want, data) })
}

func drawValue(t *rapid.T, names, leaves *rapid.Generator[any], depth int) any {
	switch shape := rapid.IntRange(0, 2).Draw(t, "shape"); {
	case depth > 0 && shape == 0:
		return drawObject(t, names, leaves, depth-1)
	case depth > 0 && shape == 1:
		return []any{drawValue(t, names, leaves, depth-1), drawValue(t, names, leaves, depth-1)}
	}
	return leaves.Draw(t, "leaf")
}

func drawObject(t *rapid.T, names, leaves *rapid.Generator[any], depth int) map[string]any {
	object := map[string]any{}
	for range 3 {
		object[fmt.Sprint(names.Draw(t, "key"))] = drawValue(t, names, leaves, depth)
	}
	return object
}

func encode(t *rapid.T, value any) []byte {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestFiltersAgreeWithModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		// Data and filters draw on the same few keys and values, so that they often meet.
		names := rapid.SampledFrom(rapid.SliceOfN(keys, 2, 2).Draw(t, "names"))
		leaves := rapid.SampledFrom(rapid.SliceOfN(scalars, 3, 3).Draw(t, "leaves"))
		data := drawObject(t, names.AsAny(), rapid.OneOf(leaves, scalars, rapid.Just[any](nil)), 3)
		text := encode(t, data)
		scan := match.NewScan(text)
		for range 6 {
			paths := rapid.Map(rapid.SliceOfN(names, 1, 3), func(keys []string) string { return strings.Join(keys, ".") })
			fields := rapid.MapOfN(paths, rapid.SliceOfN(leaves, 1, 3), 1, 2).Draw(t, "fields")
			want := true
			for path, wanted := range fields {
				want = want && reaches(data, strings.Split(path, "."), wanted)
			}
			filter, err := compile(string(encode(t, fields)))
			if err != nil || filter.Match(text) != want || scan.Match(filter) != want {
				t.Fatalf("%v on %s: want %t; error %v", fields, text, want, err)
			}
		}
	})
}

func TestNumbersAgreeWithFractions(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		want := json.Number(numbers.Draw(t, "filter"))
		filter, err := match.Compile(match.Filters{"n": match.Is(want)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, got := range rapid.SliceOfN(numbers, 10, 10).Draw(t, "data") {
			if filter.Match([]byte(`{"n":`+got+`}`)) != equal(want, json.Number(got)) {
				t.Fatalf("wrong on %s and %s", want, got)
			}
		}
	})
}
