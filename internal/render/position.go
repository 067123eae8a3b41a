package render

// position follows the template's own text through the JSON grammar, far enough
// to tell where a tag stands. It is exact for any prefix of valid JSON, and other
// output is refused afterwards. Tags never move it: each writes only the inside
// of a string or one whole value.
type position struct {
	inString       bool
	afterBackslash bool
	inKey          bool   // from '{', or an object's ',', to the next ':'
	open           []byte // the brackets not yet closed
}

func (p *position) advance(text string) {
	for i := range len(text) {
		switch c := text[i]; {
		case p.afterBackslash:
			p.afterBackslash = false
		case c == '"':
			p.inString = !p.inString
		case p.inString:
			p.afterBackslash = c == '\\'
		case c == '{' || c == '[':
			p.open, p.inKey = append(p.open, c), c == '{'
		case c == ':':
			p.inKey = false
		case len(p.open) == 0:
		case c == '}' || c == ']':
			p.open, p.inKey = p.open[:len(p.open)-1], false
		case c == ',':
			p.inKey = p.open[len(p.open)-1] == '{'
		}
	}
}
