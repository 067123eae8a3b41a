// Package catalog reads an application's list of event types and holds events
// and subscriptions to it.
package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hookline/hookline/internal/match"
)

// Catalog lists the event types that may be published and the fields that
// subscriptions may filter on.
type Catalog struct {
	// Filters maps a filter's name to a dotted path in an event's data.
	Filters map[string]string `json:"filters,omitempty"`
	// Events maps each type, such as "booking.created", to its description.
	Events map[string]EventType `json:"events"`
}

// EventType describes one type of event. Every field is optional.
type EventType struct {
	Description string `json:"description,omitempty"`
	// Example is a JSON object, used for test sends and to try templates.
	Example json.RawMessage `json:"example,omitempty"`
	// Schema is a JSON Schema that the data of every such event must meet.
	Schema json.RawMessage `json:"schema,omitempty"`
}

// Compile checks a catalogue and returns its rules, which later changes to c do
// not affect. The error lists every fault. A nil catalogue gives rules that
// accept every well-formed type, pattern and path.
func Compile(c *Catalog) (*Rules, error) {
	if c == nil {
		return &Rules{}, nil
	}
	if len(c.Events) == 0 {
		return nil, errors.New("the catalogue lists no events, so nothing could be published: add them under events, or use no catalogue")
	}
	r := &Rules{
		names:   slices.Sorted(maps.Keys(c.Events)),
		types:   make(map[string]typeRules, len(c.Events)),
		filters: maps.Clone(c.Filters),
	}
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(c.Filters)) {
		if err := errors.Join(match.CheckPath(name), match.CheckPath(c.Filters[name])); err != nil {
			faults = append(faults, fmt.Errorf("filter %q: %w", name, err))
		}
	}
	for _, name := range r.names {
		rules, err := compileType(name, c.Events[name])
		if err != nil {
			faults = append(faults, fmt.Errorf("event %q: %w", name, err))
		}
		r.types[name] = rules
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}

	canonical, err := json.Marshal(c) // sorts the maps and drops white space
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(canonical)
	r.fingerprint = hex.EncodeToString(sum[:])
	return r, nil
}

type typeRules struct {
	example []byte
	schema  *jsonschema.Schema
}

func compileType(name string, t EventType) (rules typeRules, err error) {
	if err = match.CheckType(name); err != nil {
		return typeRules{}, err
	}
	if len(t.Schema) > 0 {
		if rules.schema, err = compileSchema(t.Schema); err != nil {
			return typeRules{}, fmt.Errorf("schema: %w", err)
		}
	}
	if len(t.Example) == 0 {
		return rules, nil
	}
	rules.example = bytes.Clone(t.Example)
	if err = match.CheckData(rules.example); err != nil {
		return typeRules{}, fmt.Errorf("example: %w", err)
	}
	if err = validate(rules.schema, rules.example); err != nil {
		return typeRules{}, fmt.Errorf("the example breaks the schema: %w", err)
	}
	return rules, nil
}
