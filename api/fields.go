package api

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/rawjson"
)

// maxDepth is how deep any field may nest. It is the engine's limit for data.
const maxDepth = 100

// scanBody has scan pass the one value that a body holds.
func scanBody(text []byte, scan func(*rawjson.Scanner) error) error {
	if len(text) == 0 {
		return newProblem(http.StatusBadRequest, "body", "is empty; send a JSON object")
	}
	scanner := rawjson.NewScanner(text)
	err := scan(scanner)
	if err == nil {
		err = scanner.End()
	}
	if p, ok := errors.AsType[*problem](err); ok && p.Field != "" {
		return p
	}
	return blame("body", err)
}

// blame puts an error from scanning a field's value under the field's name.
func blame(field string, err error) error {
	if fault, ok := errors.AsType[*rawjson.Fault](err); ok {
		if fault.TooDeep {
			return invalid(field, "is %s", fault.Problem)
		}
		return newProblem(http.StatusBadRequest, field, fault.Error())
	}
	p, ok := errors.AsType[*problem](err)
	if !ok {
		return err
	}
	if p.Field != "" && p.Field[0] != '[' {
		field += "."
	}
	return newProblem(p.Status, field+p.Field, strings.TrimPrefix(p.Detail, p.Field+": "))
}

// wrongType refuses the next value: as malformed if it is, and else for not being what is wanted.
func wrongType(scanner *rawjson.Scanner, wanted string) error {
	_, err := scanner.Value(maxDepth)
	return cmp.Or[error](err, invalid("", "must be %s", wanted))
}

// scanFields passes an object that holds only known fields, each once. Parsers
// disagree on which of two counts, so a repeat could mean one thing to a proxy and another here.
func scanFields(scanner *rawjson.Scanner, known []string, scanValue func(field string) error) error {
	if scanner.Peek() != '{' {
		return wrongType(scanner, "a JSON object")
	}
	var seen uint64
	return scanner.Object(func(key []byte) error {
		name := rawjson.Unquote(key)
		i := slices.IndexFunc(known, func(field string) bool { return field == string(name) })
		switch {
		case i < 0 && len(known) == 0:
			return invalid(shorten(string(name)), "is an unknown field; this route takes none")
		case i < 0:
			return invalid(shorten(string(name)), "is an unknown field; use %s", strings.Join(known, ", "))
		case seen&(1<<i) != 0:
			return errRepeated(known[i])
		}
		seen |= 1 << i
		if err := scanValue(known[i]); err != nil {
			return blame(known[i], err)
		}
		return nil
	})
}

func errRepeated(field string) error { return invalid(shorten(field), "is given twice; give it once") }

// scanDecodable passes a value that decoding would not change.
func scanDecodable(scanner *rawjson.Scanner) ([]byte, error) {
	value, err := scanner.Value(maxDepth)
	if err == nil && rawjson.HasLoneSurrogate(value) {
		return nil, invalid("", `holds half of a \uD800-\uDFFF surrogate pair, which is not valid Unicode`)
	}
	return value, err
}

// scanString passes a string, or null for an empty one.
func scanString(scanner *rawjson.Scanner) (string, error) {
	first := scanner.Peek()
	if first != '"' && first != 'n' {
		return "", wrongType(scanner, "a string")
	}
	value, err := scanDecodable(scanner)
	if err != nil || first == 'n' {
		return "", err
	}
	return string(rawjson.Unquote(value)), nil
}

// checkFields refuses what encoding/json would let through changed: unknown,
// repeated or miscased fields, and text that is not Unicode.
func checkFields(text []byte, known []string) error {
	return scanBody(text, func(scanner *rawjson.Scanner) error {
		return scanFields(scanner, known, func(field string) error {
			if field == "data" { // never decoded
				_, err := scanner.Value(maxDepth)
				return err
			}
			value, err := scanDecodable(scanner)
			if err != nil || value[0] != '{' {
				return err
			}
			return checkDistinctKeys(value)
		})
	})
}

func checkDistinctKeys(object []byte) error {
	scanner, seen := rawjson.NewScanner(object), map[string]bool{}
	return scanner.Object(func(key []byte) error {
		name := string(rawjson.Unquote(key))
		if seen[name] {
			return errRepeated(name)
		}
		seen[name] = true
		_, err := scanner.Value(maxDepth)
		return err
	})
}
