package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/rawjson"
)

// These types only describe publishing, which is the hottest path and so decodes nothing.
type (
	newEvent struct {
		Type           string          `json:"type" maxLength:"128" example:"booking.created" doc:"Dot-separated words of letters, digits, _ and -."`
		Data           json.RawMessage `json:"data" doc:"At most 1 MiB and 100 levels deep. Receivers get these very bytes."`
		Subject        string          `json:"subject,omitempty" example:"booking/42" doc:"What the event is about, in at most 512 bytes: the handle for cancelling and erasing."`
		DeliverAt      moment          `json:"deliver_at,omitempty" doc:"If in the future, the event waits, and goes to the subscriptions that match then. Needs a time zone."`
		IdempotencyKey string          `json:"idempotency_key,omitempty" doc:"At most 512 bytes. A repeat returns the first event; the same key with other content gets 409."`
	}
	newBatch struct {
		Events []newEvent `json:"events" nullable:"false" minItems:"1" maxItems:"1000" doc:"At most 1,000 events, with 16 MiB of data together."`
	}
	batch struct {
		Events []event `json:"events" nullable:"false" doc:"The events, in the order given."`
	}
)

var (
	eventFields = []string{"type", "data", "subject", "deliver_at", "idempotency_key"}
	batchFields = []string{"events"}
)

const idempotencyHeader = "Idempotency-Key"

func (s *server) publishRoutes() {
	s.raw(endpoint{
		route: "POST " + inScope + "/events", id: "publishEvent", tag: tagEvents, needs: hookline.ActionPublish, summary: "Publish an event",
		about: "Answers 202 once the event and its deliveries are on disk, or 200 with the first event if the idempotency key is a repeat.",
	}, publishing[newEvent, event](s), s.publish)
	s.raw(endpoint{
		route: "POST " + inScope + "/events/batch", id: "publishBatch", tag: tagEvents, needs: hookline.ActionPublish, summary: "Publish a batch",
		about: "Stores all of the events or none, and answers 200 if all are repeats. " +
			"With an Idempotency-Key, each event that has no key of its own gets KEY/0, KEY/1 and so on.",
	}, publishing[newBatch, batch](s), s.publishBatch)
}

func publishing[I, O any](s *server) huma.Operation {
	op := answers[O](s, http.StatusAccepted, http.StatusOK)
	op.RequestBody = &huma.RequestBody{Required: true, Content: content(schemaOf[I](s.schemas()))}
	op.Parameters = []*huma.Param{{Name: idempotencyHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString}}}
	return op
}

// publish leaves the one pass over the data to the engine, which checks it anyway. If anything
// is refused, a strict scan has the first word, since the data's end was only a guess.
func (s *server) publish(w http.ResponseWriter, r *http.Request, engine *hookline.Engine) error {
	body, err := s.readBody(r, bodyLimit)
	if err != nil {
		return err
	}
	defer body.release()
	in, err := parseEvent(body.text(), (*rawjson.Scanner).LastObject)
	if err != nil {
		if in, err = parseEvent(body.text(), checkedData); err != nil {
			return err
		}
	}
	if key := r.Header.Get(idempotencyHeader); key != "" {
		if in.IdempotencyKey != "" && in.IdempotencyKey != key {
			return invalid("idempotency_key", "differs from the %s header; send one of them", idempotencyHeader)
		}
		in.IdempotencyKey = key
	}
	published, err := engine.Publish(r.Context(), r.PathValue("scope"), in)
	if err != nil {
		if _, refused := errors.AsType[*hookline.FieldError](err); refused {
			if _, malformed := parseEvent(body.text(), checkedData); malformed != nil {
				return malformed
			}
		}
		return err
	}
	s.send(w, publishedStatus(published.Repeat), append(appendEvent(body.reuse(), &published), '\n'))
	return nil
}

func (s *server) publishBatch(w http.ResponseWriter, r *http.Request, engine *hookline.Engine) error {
	body, err := s.readBody(r, batchLimit)
	if err != nil {
		return err
	}
	defer body.release()
	events, err := parseBatch(body.text())
	if err != nil {
		return err
	}
	if key := r.Header.Get(idempotencyHeader); key != "" {
		for i := range events {
			if events[i].IdempotencyKey == "" {
				events[i].IdempotencyKey = key + "/" + strconv.Itoa(i)
			}
		}
	}
	published, err := engine.PublishBatch(r.Context(), r.PathValue("scope"), events)
	if err != nil {
		return err
	}
	answer, repeat := body.reuse(), true
	answer = append(answer, `{"events":[`...)
	for i := range published {
		answer, repeat = append(appendEvent(answer, &published[i]), ','), repeat && published[i].Repeat
	}
	s.hurry(w)
	s.send(w, publishedStatus(repeat), append(answer[:len(answer)-1], "]}\n"...))
	return nil
}

func publishedStatus(repeat bool) int {
	if repeat {
		return http.StatusOK
	}
	return http.StatusAccepted
}

// dataScan passes an event's data, and returns it in the body's own memory.
type dataScan func(*rawjson.Scanner) ([]byte, error)

func checkedData(scanner *rawjson.Scanner) ([]byte, error) { return scanner.Value(maxDepth) }

func parseEvent(text []byte, scanData dataScan) (event hookline.NewEvent, err error) {
	err = scanBody(text, func(scanner *rawjson.Scanner) error { return scanEvent(scanner, &event, scanData) })
	return event, err
}

func parseBatch(text []byte) (events []hookline.NewEvent, err error) {
	err = scanBody(text, func(scanner *rawjson.Scanner) error {
		return scanFields(scanner, batchFields, func(string) error {
			if scanner.Peek() != '[' {
				return wrongType(scanner, "a list of events")
			}
			return scanner.Array(func() error {
				i := len(events)
				if i == hookline.MaxBatchEvents {
					return newProblem(http.StatusRequestEntityTooLarge, "", "holds more than 1,000 events; split the batch")
				}
				events = append(events, hookline.NewEvent{})
				if err := scanEvent(scanner, &events[i], checkedData); err != nil {
					return blame(fmt.Sprintf("[%d]", i), err)
				}
				return nil
			})
		})
	})
	return events, err
}

func scanEvent(scanner *rawjson.Scanner, event *hookline.NewEvent, scanData dataScan) error {
	err := scanFields(scanner, eventFields, func(field string) (err error) {
		switch field {
		case "data":
			event.Data, err = scanData(scanner)
		case "type":
			event.Type, err = scanString(scanner)
		case "subject":
			event.Subject, err = scanString(scanner)
		case "idempotency_key":
			event.IdempotencyKey, err = scanString(scanner)
		case "deliver_at":
			var text string
			if text, err = scanString(scanner); err == nil {
				event.DeliverAt, err = moment(text).parse("")
			}
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(event.Type) == "":
		return invalid("type", "is required, such as booking.created")
	case event.Data == nil:
		return invalid("data", "is required; send {} if there is none")
	}
	return nil
}

// appendEvent writes what encoding [showEvent] would, for an event without its data and deliveries.
func appendEvent(b []byte, e *hookline.Event) []byte {
	b = rawjson.AppendString(append(b, `{"id":`...), e.ID)
	for _, field := range [...]struct{ name, text string }{
		{`,"scope":`, e.Scope}, {`,"type":`, e.Type}, {`,"subject":`, e.Subject}, {`,"state":`, string(e.State)},
		{`,"reason":`, e.Reason}, {`,"idempotency_key":`, e.IdempotencyKey},
	} {
		if field.text != "" {
			b = rawjson.AppendString(append(b, field.name...), field.text)
		}
	}
	if !e.DeliverAt.IsZero() {
		b = append(e.DeliverAt.AppendFormat(append(b, `,"deliver_at":"`...), time.RFC3339Nano), '"')
	}
	return append(e.CreatedAt.AppendFormat(append(b, `,"created_at":"`...), time.RFC3339Nano), `"}`...)
}
