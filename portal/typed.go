package portal

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// This file reads values as people type and paste them.

// blank also covers the invisible characters that come along with pasted text.
func blank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func tidy(text string) string { return strings.TrimFunc(text, blank) }

// words splits a list at commas, semicolons and white space.
func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || blank(r) })
}

// spelling returns the known name that differs from a typed one only in letter case, if just one does.
func spelling(typed string, known []string) string {
	alike := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !strings.EqualFold(name, typed) })
	if slices.Sort(alike); len(slices.Compact(alike)) == 1 {
		return alike[0]
	}
	return typed
}

var wholeNumber = regexp.MustCompile(`^(\d+|\d{1,3}([, _]\d{3})+)$`)

// parseLimit gives 0, which means the default, for an empty field.
func parseLimit(field, text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(strings.NewReplacer(",", "", " ", "", "_", "").Replace(text))
	if err != nil || n == 0 || !wholeNumber.MatchString(text) {
		return 0, refusal(field, "must be a whole number, 1 or more")
	}
	return n, nil
}

// parseHeaders reads a "Name: value" from each line. Its errors never quote a line, which may hold a credential.
func parseHeaders(text string) (map[string]string, error) {
	headers := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		if tidy(line) == "" {
			continue
		}
		name, value, found := strings.Cut(line, ":")
		if name = tidy(name); !found || name == "" {
			return nil, refusal("headers", fmt.Sprintf("line %d must be a name, a colon and a value", i+1))
		}
		if _, twice := headers[name]; twice {
			return nil, refusal("headers", fmt.Sprintf("line %d repeats the name of an earlier one", i+1))
		}
		headers[name] = tidy(value)
	}
	return headers, nil
}

// parseValues reads a filter's values, with commas between. One in double quotes may hold anything.
func parseValues(text string) (values []string, err error) {
	for text = tidy(text); text != ""; text = tidy(text) {
		value, rest, _ := strings.Cut(text, ",")
		if text[0] == '"' {
			quoted, err := strconv.QuotedPrefix(text)
			if rest = tidy(text[len(quoted):]); err != nil || rest != "" && rest[0] != ',' {
				return nil, errors.New("a quoted value must end with a quote, and a comma must come before the next")
			}
			value, _ = strconv.Unquote(quoted)
			values = append(values, value)
		} else if value = tidy(value); value != "" {
			values = append(values, value)
		}
		text = rest
	}
	return values, nil
}

// writeValues is the reverse of parseValues.
func writeValues(values []string) string {
	written := slices.Clone(values)
	for i, value := range values {
		if quoted := strconv.Quote(value); value == "" || value != tidy(value) || strings.Contains(value, ",") || quoted != `"`+value+`"` {
			written[i] = quoted
		}
	}
	return strings.Join(written, ", ")
}

var (
	timeAgo  = regexp.MustCompile(`^(?:LAST |-)?(\d{1,5}|AN? |) ?(S|SECS?|SECONDS?|M|MINS?|MINUTES?|H|HRS?|HOURS?|D|DAYS?|W|WEEKS?)(?: AGO)?$`)
	unixTime = regexp.MustCompile(`^\d{10}$`)
)

// parseTime reads a time ago, or a date with an optional time, in UTC unless it gives an offset.
// It refuses dates such as 01/02/2027, which two countries read differently.
func parseTime(field, text string, now time.Time) (time.Time, error) {
	text = strings.Join(words(strings.ToUpper(text)), " ")
	switch m := timeAgo.FindStringSubmatch(text); {
	case text == "NOW":
		return now, nil
	case text == "TODAY":
		return now.Truncate(day), nil
	case text == "YESTERDAY":
		return now.Truncate(day).Add(-day), nil
	case unixTime.MatchString(text):
		seconds, err := strconv.ParseInt(text, 10, 64)
		return time.Unix(seconds, 0).UTC(), err
	case m != nil:
		n, err := strconv.ParseInt(m[1], 10, 64)
		if err != nil { // "an hour ago", "last week"
			n = 1
		}
		return time.Unix(now.Unix()-n*map[byte]int64{'S': 1, 'M': 60, 'H': 3600, 'D': 86400, 'W': 7 * 86400}[m[2][0]], 0).UTC(), nil
	}
	text = tidy(strings.TrimSuffix(strings.TrimSuffix(text, "UTC"), "GMT"))
	for _, date := range []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006"} {
		for _, clock := range []string{"", "T15:04:05", "T15:04", " 15:04:05", " 15:04", " 3:04 PM", " 3:04PM", " 3 PM", " 3PM"} {
			for _, zone := range []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700", "Z07"} {
				if t, err := time.Parse(date+clock+zone, text); err == nil {
					return t.UTC(), nil
				}
			}
		}
	}
	return time.Time{}, refusal(field, "give a time such as “3 hours ago”, “yesterday” or “"+now.Format("2006-01-02 15:04")+"”, with the year first or the month by name")
}
