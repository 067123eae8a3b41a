package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hookline/hookline"
)

// The parsers here read values as people type them. None quotes a value in its error,
// since a key pasted into the wrong variable must not reach a log.

// tidy drops what env files leave round a value: white space, and a pair of quotes.
func tidy(text string) string {
	blank := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }
	text = strings.TrimFunc(text, blank)
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		text = strings.TrimFunc(text[1:n-1], blank)
	}
	return text
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func isOff(text string) bool {
	text = strings.ToLower(text)
	return text == "off" || text == "never" || text == "none"
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n <= 0 {
		return 0, errors.New("must be a whole number above zero")
	}
	return n, nil
}

// splitList returns the comma-separated entries that are not empty.
func splitList(text string) []string {
	entries := []string{}
	for entry := range strings.SplitSeq(text, ",") {
		if entry = tidy(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// parseList reads comma-separated entries, of which there must be one at least.
func parseList[T any](text string, parse func(string) (T, error)) (list []T, err error) {
	for _, entry := range splitList(text) {
		value, err := parse(entry)
		if err != nil {
			return nil, fmt.Errorf("entry %d of the comma-separated list %w", len(list)+1, err)
		}
		list = append(list, value)
	}
	if list == nil {
		return nil, errors.New("has commas but no entries")
	}
	return list, nil
}

func parsePorts(text string) ([]uint16, error) {
	return parseList(text, func(entry string) (uint16, error) {
		port, err := strconv.ParseUint(entry, 10, 16)
		if err != nil || port == 0 {
			return 0, errors.New("must be a port from 1 to 65535")
		}
		return uint16(port), nil
	})
}

const day = 24 * time.Hour

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*([a-z]+)\s*`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
		"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	}
)

// parseDuration reads "90s", "1d12h" and "5 days". Units must shrink, so that a list
// with its commas missing, such as "30s 2m", is not taken for one duration.
func parseDuration(text string) (time.Duration, error) {
	bad := errors.New("must be a duration above zero with its unit, such as 30s, 10m, 1d12h or 30d")
	total, last := 0.0, time.Duration(math.MaxInt64)
	for rest := strings.ToLower(text); rest != ""; {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, bad
		}
		n, err := strconv.ParseFloat(part[1], 64)
		unit := durationUnits[part[2]]
		if err != nil || unit == 0 || unit >= last {
			return 0, bad
		}
		total, last, rest = total+n*float64(unit), unit, rest[len(part[0]):]
	}
	if total < 1 {
		return 0, bad
	} else if total > float64(100*365*day) {
		return 0, errors.New("must be at most 100 years")
	}
	return time.Duration(math.Round(total)), nil
}

func parseDurationOrNever(text string) (time.Duration, error) {
	if isOff(text) {
		return hookline.Never, nil
	}
	d, err := parseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%w, or off", err)
	}
	return d, nil
}

func parseSchedule(text string) ([]time.Duration, error) {
	if isOff(text) {
		return []time.Duration{}, nil
	}
	return parseList(text, parseDuration)
}

// parseAddress reads host:port. A port alone is on loopback.
func parseAddress(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = "127.0.0.1:" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || strings.ContainsAny(host, "@/ ") {
		return "", errors.New("must be host:port, such as 127.0.0.1:8080, or 0.0.0.0:8080 for all interfaces")
	}
	return text, nil
}

// localURL is where this machine reaches a server that listens on an address.
func localURL(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	return "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}

// parseBaseURL reads a URL to which paths can be added.
func parseBaseURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New("must be an http or https URL with no login or query, such as https://hooks.example.com")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func parseLevel(text string) (level slog.Level, err error) {
	if level.UnmarshalText([]byte(strings.Replace(strings.ToLower(text), "warning", "warn", 1))) != nil {
		return 0, errors.New("must be debug, info, warn or error")
	}
	return level, nil
}

func readCatalog(path string) (*hookline.Catalog, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	catalog, err := hookline.ParseCatalog(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return catalog, nil
}
