package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// line is an event, and the number of the line on which it starts.
type line struct {
	number int
	event  json.RawMessage
}

// readEvents reads JSON objects, one a line or spread over several, with memory for one at a time.
// It ends after the first error.
func readEvents(input io.Reader) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		source := &lineReader{input: bufio.NewReaderSize(asText(input), 64<<10), atStart: true}
		decoder := json.NewDecoder(source)
		for {
			source.taken = 0
			decoder.More() // skips blank lines
			l := line{number: source.number}
			err := decoder.Decode(&l.event)
			switch {
			case errors.Is(err, io.EOF):
				return
			case errors.Is(err, io.ErrUnexpectedEOF):
				err = errors.New("is not JSON: the input ends before the event does")
			case errors.As(err, new(*json.SyntaxError)):
				err = fmt.Errorf("is not JSON: %w", err)
			case (err == nil || errors.Is(err, errTooLarge)) && source.first == '[':
				err = errors.New("is a list; give one event a line, as jq -c '.[]' writes them")
			case err == nil && l.event[0] != '{':
				err = errors.New(`must be an object such as {"type": "booking.created", "data": {}}`)
			}
			if !yield(l, err) || err != nil {
				return
			}
		}
	}
}

// lineReader never reads past the end of a line, so it knows on which one its reader is.
type lineReader struct {
	input   *bufio.Reader
	rest    []byte // of the piece of a line that was read last
	atStart bool
	first   byte // of the input
	number  int
	taken   int // bytes, since the event began
}

func (r *lineReader) Read(buffer []byte) (int, error) {
	if r.taken > maxEventBytes {
		return 0, errTooLarge
	}
	if len(r.rest) == 0 {
		var err error
		if r.rest, err = r.input.ReadSlice('\n'); len(r.rest) == 0 {
			return 0, err
		}
		if r.number == 0 {
			r.first = r.rest[0]
		}
		if r.atStart {
			r.number++
		}
		r.atStart = r.rest[len(r.rest)-1] == '\n'
	}
	n := copy(buffer, r.rest)
	r.rest, r.taken = r.rest[n:], r.taken+n
	return n, nil
}
