package render

import (
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/rawjson"
)

// StandIn returns data with a value for each name that the template uses, for
// trying it where there is no example. Text is the name itself, {{x}} outside
// quotes is 1, and a section is entered once. Names inside sections sit at the
// top of the data, where they are found whatever the section turns out to be.
func (t *Template) StandIn() []byte {
	root := &standIn{}
	root.collect(t.nodes, root, &position{})
	return root.appendObject(nil)
}

// need is what a use of a name asks of its value. Each also meets the needs before it.
type need int

const (
	needsNothing need = iota
	needsTruth
	needsText
	needsNumber
)

type standIn struct {
	key     string
	need    need
	members []*standIn
}

// collect adds the names in nodes to the root s. current is what "." means there.
func (s *standIn) collect(nodes []node, current *standIn, at *position) {
	for _, n := range nodes {
		if n.kind == literal {
			at.advance(n.text)
			continue
		}
		named := current
		if n.text != "." {
			named = s.reach(n.text)
		}
		switch {
		case n.kind == section:
			named.need = max(named.need, needsTruth)
			s.collect(n.children, named, at)
		case n.kind == inverted: // the other branch: what follows does not go on from it
			s.collect(n.children, current, &position{inString: at.inString})
		case n.kind == textTag && !at.inString:
			named.need = needsNumber
		default:
			named.need = max(named.need, needsText)
		}
	}
}

// reach returns the stand-in for a dotted name, adding what is missing.
func (s *standIn) reach(name string) *standIn {
	keys := strings.Split(name, ".")
	if keys[0] == eventName {
		return &standIn{}
	}
	for _, key := range keys {
		i := slices.IndexFunc(s.members, func(member *standIn) bool { return member.key == key })
		if i < 0 {
			i, s.members = len(s.members), append(s.members, &standIn{key: key})
		}
		s = s.members[i]
	}
	return s
}

func (s *standIn) appendObject(dst []byte) []byte {
	dst = append(dst, '{')
	for i, member := range s.members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = member.appendValue(append(rawjson.AppendString(dst, member.key), ':'))
	}
	return append(dst, '}')
}

func (s *standIn) appendValue(dst []byte) []byte {
	switch {
	case len(s.members) > 0:
		return s.appendObject(dst)
	case s.need == needsNumber:
		return append(dst, '1')
	case s.need == needsText:
		return rawjson.AppendString(dst, s.key)
	case s.need == needsTruth:
		return append(dst, "true"...)
	}
	return append(dst, "false"...)
}
