package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookline/hookline"
)

// open opens a file, or standard input for "-".
func (p *Process) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(p.Stdin), nil
	}
	return os.Open(path)
}

// asText follows a byte order mark, and leaves other bytes as they are.
func asText(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// textOf returns a flag's value or, for @FILE and @-, what that holds.
func (p *Process) textOf(flag, value string) ([]byte, error) {
	path, indirect := strings.CutPrefix(value, "@")
	if !indirect {
		return []byte(value), nil
	}
	file, err := p.open(path)
	if err != nil {
		return nil, usage("%s: %w", flag, err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(asText(file), maxEventBytes+1))
	if err != nil {
		return nil, usage("%s: %w", flag, err)
	} else if len(text) > maxEventBytes {
		return nil, usage("%s: %w", flag, errTooLarge)
	}
	return bytes.TrimSpace(text), nil
}

// maxEventBytes leaves room round the largest data for an event's other fields.
const maxEventBytes = hookline.MaxDataBytes + 16<<10

var errTooLarge = fmt.Errorf("is larger than %s", humanize.IBytes(hookline.MaxDataBytes))

// jsonOf is textOf for a flag that must be JSON.
func (p *Process) jsonOf(flag, value string) (json.RawMessage, error) {
	text, err := p.textOf(flag, value)
	if err != nil {
		return nil, err
	}
	var data json.RawMessage
	if err := json.Unmarshal(text, &data); err != nil {
		return nil, usage("%s: is not JSON: %w", flag, err)
	}
	return data, nil
}

// duration is a flag such as 90s or 1d12h.
type duration struct{ time.Duration }

func (d *duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = parseDuration(tidy(string(text)))
	return err
}

// moment is a flag that gives a time outright, or as a distance from now.
type moment struct {
	at       time.Time
	distance time.Duration
}

func (m *moment) UnmarshalText(raw []byte) (err error) {
	text := tidy(string(raw))
	if m.distance, err = parseDuration(text); err == nil {
		return nil
	}
	if m.at, err = time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(text, " ", "T", 1))); err != nil {
		return errors.New("must be a time with its zone, such as 2027-01-02T15:04:05Z, or a duration such as 2h")
	}
	return nil
}

// ahead and ago return the time, which is zero if the flag was not given.
func (m moment) ahead() time.Time { return m.fromNow(m.distance) }
func (m moment) ago() time.Time   { return m.fromNow(-m.distance) }

func (m moment) fromNow(d time.Duration) time.Time {
	if d == 0 {
		return m.at
	}
	return time.Now().Add(d).UTC()
}
