package catalog

import "github.com/hookline/hookline/internal/rawjson"

// value is a JSON value that remembers its line and the order of its keys.
type value struct {
	shape   shape
	line    int
	text    string   // of a quoted or bare value
	members []member // of a mapping, or without keys of a sequence
}

type shape int

const (
	null   shape = iota
	quoted       // a string
	bare         // a number or boolean
	sequence
	mapping
)

type member struct {
	key   string
	line  int
	value *value
}

func (v *value) appendJSON(dst []byte) []byte {
	switch v.shape {
	case quoted:
		return rawjson.AppendString(dst, v.text)
	case bare:
		return append(dst, v.text...)
	case sequence:
		return append(v.appendMembers(append(dst, '[')), ']')
	case mapping:
		return append(v.appendMembers(append(dst, '{')), '}')
	default:
		return append(dst, "null"...)
	}
}

func (v *value) appendMembers(dst []byte) []byte {
	for i, m := range v.members {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.shape == mapping {
			dst = append(rawjson.AppendString(dst, m.key), ':')
		}
		dst = m.value.appendJSON(dst)
	}
	return dst
}
