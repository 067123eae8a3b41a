package match

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// Filters holds, for each field, the values that an event must have there.
type Filters map[string]Values

// Values is one string, number or boolean, or a list of them. Build it with
// [Is] or [OneOf], or decode it from JSON, whose literals it keeps as written.
// [Compile] refuses anything else, since only it can name the field.
//
// Values written the same way are equal under ==.
type Values struct {
	json string
}

// Scalar is a Go type that a filter can compare. [json.Number] is one, for
// numbers that no other type holds exactly.
type Scalar interface {
	~string | ~bool | ~float32 | ~float64 |
		~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint16 | ~uint32 | ~uint64
}

// Is returns Values that match value.
func Is[T Scalar](value T) Values { return encodeValues(value) }

// OneOf returns Values that match any of the values.
func OneOf[T Scalar](values ...T) Values { return encodeValues(values) }

func encodeValues[T any](value T) Values {
	text, err := json.Marshal(value)
	if err != nil {
		return Values{} // NaN and the like, left for Compile to refuse
	}
	return Values{string(text)}
}

// String returns v as JSON.
func (v Values) String() string {
	if v.json == "" {
		return "null"
	}
	return v.json
}

// Texts returns each value as a person would type it: strings without quotes.
func (v Values) Texts() []string {
	var texts []string
	for _, value := range v.list() {
		texts = append(texts, textOf(value))
	}
	return texts
}

// MarshalJSON writes a single value as a scalar and a list as an array.
func (v Values) MarshalJSON() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalJSON keeps the JSON, less its white space.
func (v *Values) UnmarshalJSON(data []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return err
	}
	v.json = compact.String()
	return nil
}

func (v Values) list() []gjson.Result { return gjson.Parse(v.json).Array() }

func textOf(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}
