package catalog

import (
	"encoding/json"
	"fmt"
)

// Parse reads a catalogue file in YAML or JSON. Unknown and repeated keys are
// refused with their line. Examples and schemas become compact JSON with their
// keys in order and their numbers as written. [Compile] checks the rest.
func Parse(file []byte) (*Catalog, error) {
	root, err := readYAML(file)
	if err != nil {
		return nil, err
	}
	c := &Catalog{}
	err = root.eachMember("the catalogue", func(m member) (err error) {
		switch m.key {
		case "filters":
			c.Filters, err = parseFilters(m.value)
		case "events":
			c.Events, err = parseEvents(m.value)
		default:
			err = m.unknown("events", "filters")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

func parseFilters(v *value) (map[string]string, error) {
	filters := map[string]string{}
	return filters, v.eachMember("filters", func(m member) (err error) {
		filters[m.key], err = m.text()
		return err
	})
}

func parseEvents(v *value) (map[string]EventType, error) {
	events := map[string]EventType{}
	return events, v.eachMember("events", func(m member) (err error) {
		events[m.key], err = parseEventType(m)
		return err
	})
}

func parseEventType(event member) (EventType, error) {
	var t EventType
	err := event.value.eachMember(fmt.Sprintf("event %q", event.key), func(m member) (err error) {
		switch m.key {
		case "description":
			t.Description, err = m.text()
		case "example":
			t.Example = m.optionalJSON()
		case "schema":
			t.Schema = m.optionalJSON()
		default:
			err = m.unknown("description", "example", "schema")
		}
		return err
	})
	return t, err
}

// eachMember visits the members of a mapping. An empty value counts as one without any.
func (v *value) eachMember(what string, visit func(member) error) error {
	if v.shape != mapping && v.shape != null {
		return fmt.Errorf(`line %d: %s must be a mapping, with a "key: value" on each line`, v.line, what)
	}
	for _, m := range v.members {
		if err := visit(m); err != nil {
			return err
		}
	}
	return nil
}

func (m member) text() (string, error) {
	if m.value.shape == mapping || m.value.shape == sequence {
		return "", fmt.Errorf("line %d: %s must be text; put it in quotes", m.line, m.key)
	}
	return m.value.text, nil
}

func (m member) optionalJSON() json.RawMessage {
	if m.value.shape == null {
		return nil
	}
	return m.value.appendJSON(nil)
}

func (m member) unknown(valid ...string) error {
	return fmt.Errorf("line %d: unknown key %q; %s", m.line, m.key, suggest(m.key, valid))
}
