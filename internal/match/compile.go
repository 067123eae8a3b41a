package match

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/hookline/hookline/internal/rawjson"
)

const (
	maxFields      = 32
	maxValues      = 1000 // for one field
	maxValueLength = 512
	maxPathLength  = 256
	maxFilterSize  = 64 << 10 // of all values together, as JSON
)

// Compile checks filters and prepares them for matching. pathOf turns a field's
// name into a dotted path in the data; if it is nil, the name is the path.
// Without filters the result is nil, which matches everything.
func Compile(filters Filters, pathOf func(field string) (string, error)) (*Filter, error) {
	if len(filters) == 0 {
		return nil, nil //nolint:nilnil // a nil Filter is usable
	}
	if len(filters) > maxFields {
		return nil, fmt.Errorf("at most %d fields may be filtered on, not %d", maxFields, len(filters))
	}
	filter, size := &Filter{}, 0
	for _, field := range slices.Sorted(maps.Keys(filters)) {
		if size += len(filters[field].json); size > maxFilterSize {
			return nil, fmt.Errorf("the values of all filters may take at most %d KiB", maxFilterSize>>10)
		}
		path := field
		if pathOf != nil {
			var err error
			if path, err = pathOf(field); err != nil {
				return nil, err
			}
		}
		c, err := newCondition(path, filters[field])
		if err != nil {
			return nil, fmt.Errorf("filter %.64q: %w", field, err)
		}
		filter.conditions = append(filter.conditions, c)
	}
	return filter, nil
}

// CheckPath reports an error unless path is keys joined by dots.
func CheckPath(path string) error {
	_, err := splitPath(path)
	return err
}

func splitPath(path string) ([]string, error) {
	if len(path) > maxPathLength {
		return nil, fmt.Errorf("a path may have at most %d bytes", maxPathLength)
	}
	keys, ok := rawjson.SplitPath(path)
	if !ok || !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return nil, errors.New("a path is printable keys joined by single dots, such as inbox.id")
	}
	return keys, nil
}

func newCondition(path string, values Values) (condition, error) {
	keys, err := splitPath(path)
	if err != nil {
		return condition{}, err
	}
	list := values.list()
	if len(list) == 0 || len(list) > maxValues {
		return condition{}, fmt.Errorf("give a string, number or boolean, or a list of 1 to %d of them", maxValues)
	}
	c := condition{path: path, keys: keys, texts: map[string]bool{}, numbers: map[string]gjson.Type{}}
	for _, value := range list {
		if err := c.add(value); err != nil {
			return condition{}, err
		}
	}
	return c, nil
}

func (c *condition) add(value gjson.Result) error {
	text := textOf(value)
	switch {
	case value.Type == gjson.Null || value.Type == gjson.JSON:
		return errors.New("a value must be a string, number or boolean; to look inside an object, filter on a dotted path")
	case len(text) > maxValueLength || !utf8.ValidString(text):
		return fmt.Errorf("a value must be UTF-8 of at most %d bytes", maxValueLength)
	}
	c.texts[text] = true
	if !rawjson.IsNumber(text) {
		return nil
	}
	decimal, ok := appendDecimal(nil, text)
	if !ok && value.Type == gjson.Number {
		return errors.New("a number's exponent may have at most 18 digits")
	}
	if ok && c.numbers[string(decimal)] != gjson.Number {
		c.numbers[string(decimal)] = value.Type
	}
	return nil
}
