package store

import (
	"strconv"
	"strings"
)

// Attempt is one line of a delivery's log.
type Attempt struct {
	At         int64
	DurationMS int64
	Status     int
	Error      string // a fixed code; empty for a success
}

// Log holds a line "at,duration,status,error" for each attempt of a delivery, oldest first.
type Log string

func (a Attempt) line() string {
	line := make([]byte, 0, 48)
	for _, n := range []int64{a.At, a.DurationMS, int64(a.Status)} {
		line = append(strconv.AppendInt(line, n, 10), ',')
	}
	return string(append(append(line, a.Error...), '\n'))
}

// Attempts reads the log.
func (l Log) Attempts() (attempts []Attempt) {
	for line := range strings.Lines(string(l)) {
		var numbers [3]int64
		for i := range numbers {
			var field string
			field, line, _ = strings.Cut(line, ",")
			numbers[i], _ = strconv.ParseInt(field, 10, 64) // only line writes here
		}
		attempts = append(attempts, Attempt{numbers[0], numbers[1], int(numbers[2]), strings.TrimSuffix(line, "\n")})
	}
	return attempts
}

// Has reports whether an attempt after the first skip ended with the error code.
func (l Log) Has(code string, skip int64) bool {
	for line := range strings.Lines(string(l)) {
		if skip--; skip < 0 && strings.HasSuffix(line, ","+code+"\n") {
			return true
		}
	}
	return false
}
