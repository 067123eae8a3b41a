package portal

import (
	"maps"
	"slices"
	"strings"

	"github.com/hookline/hookline"
)

// eventGroup is the catalogue's types that share their first word.
type eventGroup struct {
	Name    string
	Pattern string // takes them all; empty for the types of one word
	Types   []eventType
}

type eventType struct {
	Name string
	hookline.EventType
}

func eventGroups(catalog *hookline.Catalog) (groups []eventGroup) {
	if catalog == nil {
		return nil
	}
	other := eventGroup{Name: "other"}
	for _, name := range slices.Sorted(maps.Keys(catalog.Events)) {
		group := &other
		if word, _, dotted := strings.Cut(name, "."); dotted {
			if len(groups) == 0 || groups[len(groups)-1].Name != word {
				groups = append(groups, eventGroup{Name: word, Pattern: word + ".*"})
			}
			group = &groups[len(groups)-1]
		}
		group.Types = append(group.Types, eventType{name, catalog.Events[name]})
	}
	if len(other.Types) > 0 {
		groups = append(groups, other)
	}
	return groups
}

// offered lists the types and patterns that have a box in the picker.
func offered(groups []eventGroup) []string {
	names := []string{"*"}
	for _, group := range groups {
		if group.Pattern != "" {
			names = append(names, group.Pattern)
		}
		for _, t := range group.Types {
			names = append(names, t.Name)
		}
	}
	return names
}

// sampleType picks a type that the patterns take, from the catalogue's if there are any.
func sampleType(patterns, types []string) string {
	for _, pattern := range patterns {
		prefix, wild := strings.CutSuffix(pattern, "*")
		for _, name := range types {
			if name == pattern || wild && strings.HasPrefix(name, prefix) {
				return name
			}
		}
	}
	if len(types) > 0 {
		return types[0]
	}
	if patterns[0] == "*" {
		return "webhook.test"
	}
	return strings.Replace(patterns[0], "*", "test", 1)
}
