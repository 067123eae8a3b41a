package catalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hookline/hookline/internal/match"
)

// Rules is a compiled catalogue. It is safe for concurrent use; callers must
// not change the bytes it returns.
type Rules struct {
	names       []string             // sorted
	types       map[string]typeRules // nil without a catalogue
	filters     map[string]string
	fingerprint string
}

// Example is the sample data of an event type.
type Example struct {
	Type string
	Data []byte
}

// CheckType reports an error unless eventType is well formed and in the catalogue.
func (r *Rules) CheckType(eventType string) error {
	if _, listed := r.types[eventType]; listed {
		return nil
	}
	if err := match.CheckType(eventType); err != nil || r.types == nil {
		return err
	}
	return fmt.Errorf("the catalogue has no event type %q; %s", eventType, suggest(eventType, r.names))
}

// CheckData reports an error if data, which passed [match.CheckData], breaks the
// schema of eventType. The error names keys in the data but never its values.
func (r *Rules) CheckData(eventType string, data []byte) error {
	if err := validate(r.types[eventType].schema, data); err != nil {
		return fmt.Errorf("the data breaks the schema of %s: %w", eventType, err)
	}
	return nil
}

// CheckPattern reports an error unless pattern is well formed and takes a type in the catalogue.
func (r *Rules) CheckPattern(pattern string) error {
	if err := match.CheckPattern(pattern); err != nil || r.types == nil {
		return err
	}
	if slices.ContainsFunc(r.names, func(name string) bool { return match.Type([]string{pattern}, name) }) {
		return nil
	}
	return fmt.Errorf("%q matches no event type in the catalogue; %s", pattern, suggest(pattern, r.names))
}

// FilterPath returns the dotted path that a filter's field stands for. Without a
// catalogue that is the field itself, which [match.Compile] checks.
func (r *Rules) FilterPath(field string) (string, error) {
	if r.types == nil {
		return field, nil
	}
	if path, listed := r.filters[field]; listed {
		return path, nil
	}
	if len(r.filters) == 0 {
		return "", fmt.Errorf("the catalogue has no filter %.64q, nor any other", field)
	}
	return "", fmt.Errorf("the catalogue has no filter %.64q; %s", field, suggest(field, slices.Sorted(maps.Keys(r.filters))))
}

// Examples returns the examples of the types that the patterns take, sorted by type.
func (r *Rules) Examples(patterns []string) []Example {
	var examples []Example
	for _, name := range r.names {
		if data := r.Example(name); data != nil && match.Type(patterns, name) {
			examples = append(examples, Example{Type: name, Data: data})
		}
	}
	return examples
}

// Example returns the example of eventType, or nil if there is none.
func (r *Rules) Example(eventType string) []byte { return r.types[eventType].example }

// Fingerprint changes when the catalogue's content does, and not with its
// layout or comments. It is empty without a catalogue.
func (r *Rules) Fingerprint() string { return r.fingerprint }
