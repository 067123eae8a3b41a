package portal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/hookline/hookline"
)

const (
	day          = 24 * time.Hour
	momentLayout = "2 Jan 2006, 15:04:05 UTC"
)

func moment(t time.Time) string { return t.UTC().Format(momentLayout) }

func relative(t, now time.Time) string {
	switch d := now.Sub(t); {
	case d <= -time.Second:
		return "in " + span(-d)
	case d < 5*time.Second:
		return "just now"
	default:
		return span(d) + " ago"
	}
}

// span rounds a duration to its largest unit.
func span(d time.Duration) string {
	in := func(unit time.Duration, name string) string { return plural(int(d.Round(unit)/unit), name) }
	switch {
	case d >= 2*day:
		return in(day, "day")
	case d.Round(time.Minute) >= time.Hour:
		return in(time.Hour, "hour")
	case d.Round(time.Second) >= time.Minute:
		return in(time.Minute, "minute")
	}
	return in(time.Second, "second")
}

func millis(ms int64) string {
	switch {
	case ms == 0:
		return "<1 ms"
	case ms < 1000:
		return fmt.Sprint(ms, " ms")
	}
	return humanize.FtoaWithDigits(float64(ms)/1000, 1) + " s"
}

func number(n int) string { return humanize.Comma(int64(n)) }

// bounded writes a count that stops at [hookline.MaxCount].
func bounded(n int) string {
	if n >= hookline.MaxCount {
		return number(hookline.MaxCount) + "+"
	}
	return number(n)
}

func plural(n int, noun string) string {
	if stem, ok := strings.CutSuffix(noun, "ry"); n != 1 && ok {
		noun = stem + "ries"
	} else if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// percent rounds down, so that 100% means all.
func percent(part float64) string { return fmt.Sprint(float64(int(part*1000+1e-9))/10, "%") }

func successRate(t hookline.Tally) string {
	return percent(float64(t.Succeeded) / float64(max(t.Succeeded+t.Failed, 1)))
}

// shortURL leaves out the usual scheme, and the query, which may be a credential.
func shortURL(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return strings.TrimSuffix(strings.TrimPrefix(url, "https://"), "/")
}

// sentence makes one of the engine's messages stand alone.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

// token is a piece of JSON, and the class that colours it.
type token struct{ Class, Text string }

// maxHighlighted bounds the JSON that is indented and coloured, which can make it a hundred times as long.
const maxHighlighted = 32 << 10

var jsonToken = regexp.MustCompile(`("(?:[^"\\]|\\.)*")(:?)|[-\w.+]+|[^-\w"]+`)

// highlight indents JSON, and leaves its keys, numbers and escapes as they are.
func highlight(data json.RawMessage) (tokens []token) {
	var indented bytes.Buffer
	if len(data) > maxHighlighted || json.Indent(&indented, data, "", "  ") != nil {
		return []token{{Text: string(data)}}
	}
	for _, m := range jsonToken.FindAllStringSubmatch(strings.TrimSpace(indented.String()), -1) {
		switch {
		case m[2] != "":
			tokens = append(tokens, token{"key", m[1]}, token{Text: m[2]})
		case m[1] != "":
			tokens = append(tokens, token{"string", m[0]})
		case strings.ContainsAny(m[0][:1], "-0123456789tfn"):
			tokens = append(tokens, token{"literal", m[0]})
		default:
			tokens = append(tokens, token{Text: m[0]})
		}
	}
	return tokens
}
