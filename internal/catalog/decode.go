package catalog

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// The validator writes numbers out in full, so 1e999999 stalls it and 1e9999999
// makes it panic. Every float64 is well within this bound.
const maxDigits = 1000

// decode turns valid JSON into the values that the validator takes. Numbers stay
// exact, and strings share the text's memory.
func decode(value gjson.Result) (any, error) {
	switch {
	case value.IsObject():
		object := map[string]any{}
		for key, member := range value.ForEach {
			decoded, err := decode(member)
			if err != nil {
				return nil, err
			}
			object[key.Str] = decoded
		}
		return object, nil
	case value.IsArray():
		array := []any{}
		for _, element := range value.ForEach {
			decoded, err := decode(element)
			if err != nil {
				return nil, err
			}
			array = append(array, decoded)
		}
		return array, nil
	case value.Type != gjson.Number:
		return value.Value(), nil
	case isUnwieldy(value.Raw):
		return nil, fmt.Errorf("a number with more than %d digits, or an exponent beyond that, cannot be checked against a schema", maxDigits)
	}
	return json.Number(value.Raw), nil
}

func isUnwieldy(number string) bool {
	exponent := 0
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		exponent, _ = strconv.Atoi(number[i+1:]) // out of range gives the nearest int
	}
	return len(number) > maxDigits || exponent > maxDigits || exponent < -maxDigits
}
