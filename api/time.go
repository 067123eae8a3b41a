package api

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// moment is a time as a caller wrote it.
type moment string

// Schema shows the format without having huma enforce it, since parse takes more.
func (moment) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Extensions: map[string]any{"format": "date-time"}}
}

// isoTime is ISO 8601 as languages and databases print it, with any zone name that follows an offset.
var isoTime = regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d)([.,]\d+)?)?)?` +
	` ?(?:(Z|UTC|GMT)|([+-]\d\d)(?::?(\d\d))?(?: [A-Z]+)?)?(?:\[[^\]]+\])?$`)

// parse takes the spellings that can mean only one instant. Empty text is the zero time.
func (m moment) parse(field string) (time.Time, error) {
	const example = "2030-01-31T09:00:00Z"
	text := strings.TrimSpace(string(m))
	if t, err := time.Parse(time.RFC3339, text); err == nil || text == "" {
		return t, nil
	}
	// Other zone names are left out: most of them stand for several zones.
	for _, layout := range []string{"Mon, 2 Jan 2006 15:04:05 GMT", "Mon, 2 Jan 2006 15:04:05 -0700"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	part := isoTime.FindStringSubmatch(strings.ToUpper(text))
	switch {
	case part == nil:
		return time.Time{}, invalid(field, "must be a date and time with Z or a numeric zone, such as %s", example)
	case part[4] == "":
		return time.Time{}, invalid(field, "has no time of day; write it like %s", example)
	case part[8] == "" && part[9] == "":
		return time.Time{}, invalid(field, "has no time zone; add Z for UTC, or an offset such as +01:00")
	}
	t, err := time.Parse("20060102150405-0700",
		strings.Join(part[1:6], "")+cmp.Or(part[6], "00")+part[7]+cmp.Or(part[9], "+00")+cmp.Or(part[10], "00"))
	if err != nil {
		return time.Time{}, invalid(field, "is not a real date and time: a part of it is out of range")
	}
	return t, nil
}
