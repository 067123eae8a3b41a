package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/hookline/hookline"
)

type publishCmd struct {
	File           string `arg:"" optional:"" help:"Whole events, as JSON or JSON Lines. By default, standard input."`
	Type           string `short:"t" help:"Publish one event of this type."`
	Data           string `short:"d" placeholder:"JSON" help:"Its data: a JSON object, @FILE, or @- for standard input."`
	Subject        string `help:"What it is about, such as booking/42."`
	DeliverAt      moment `placeholder:"TIME" help:"Hold it until a time, or for a duration such as 2h."`
	IdempotencyKey string `placeholder:"KEY" help:"Makes a repeat return the first event."`
	To             scoped `embed:""`
}

func (*publishCmd) Help() string {
	return `A file stops at its first bad line, and all before that line is published. Examples:

	hookline publish -s acme -t booking.created -d '{"bookingId": "b_42"}'
	hookline publish -s acme -t booking.reminder -d @data.json --deliver-at 2h
	hookline publish -s acme events.jsonl
	tail -f events.jsonl | hookline publish -s acme`
}

func (c *publishCmd) Run(ctx context.Context, p *Process) error {
	fromFlags := cmp.Or(c.Type, c.Data, c.Subject, c.IdempotencyKey) != "" || c.DeliverAt != moment{}
	switch {
	case fromFlags && c.File != "":
		return usage("a file holds whole events, so it goes without --type and the like; for one event's data, write --data @%s", c.File)
	case fromFlags && (c.Type == "" || c.Data == ""):
		return usage("an event needs --type and --data; to read the data from standard input, write --data @-")
	case fromFlags:
		return c.publishOne(ctx, p)
	case c.File == "" && isTerminal(p.Stdin):
		return usage("give --type and --data, or a file of events")
	}
	r, err := c.To.connect(p)
	if err != nil {
		return err
	}
	file, err := p.open(cmp.Or(c.File, "-"))
	if err != nil {
		return usageError{err}
	}
	defer file.Close()
	return publishStream(ctx, r, file)
}

func (c *publishCmd) publishOne(ctx context.Context, p *Process) error {
	data, err := p.jsonOf("--data", c.Data)
	if err != nil {
		return err
	}
	// The data goes in after encoding, which would respace it.
	call := post("/events", hookline.NewEvent{Type: c.Type, Subject: c.Subject, DeliverAt: c.DeliverAt.ahead(), IdempotencyKey: c.IdempotencyKey})
	call.body = bytes.Replace(call.body, []byte(`"data":null`), slices.Concat([]byte(`"data":`), data), 1)
	return run(ctx, p, &c.To, call, showPublished)
}

func showPublished(p *Process, e hookline.Event) {
	when := ""
	if e.State == hookline.EventScheduled {
		when = ", to be sent at " + stamp(e.DeliverAt)
	}
	fmt.Fprintln(p.Stdout, harmless(fmt.Sprintf("Published %s as %s%s.", e.Type, e.ID, when), ""))
}

const (
	batchBytes = 4 << 20
	// batchWait is the longest that an event waits for others to join it, when the input is slow.
	batchWait = 200 * time.Millisecond
)

// stream publishes events in batches, in order.
type stream struct {
	*remote
	bar       *progressbar.ProgressBar
	published int
	lastLine  int // of those published
	lastEvent json.RawMessage
}

func publishStream(ctx context.Context, r *remote, input io.Reader) error {
	size := int64(-1)
	if file, ok := input.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			size = info.Size()
		}
	}
	s := &stream{remote: r, bar: r.progress(size)}
	err := s.publishAll(ctx, input)
	_ = s.bar.Clear()
	switch {
	case err != nil && s.published == 0:
		return fmt.Errorf("%w\npublished before that: nothing", err)
	case err != nil:
		return fmt.Errorf("%w\npublished before that: %s, up to line %d", err, count(s.published, "event"), s.lastLine)
	case r.json:
	case s.published == 1:
		var event hookline.Event
		err = json.Unmarshal(s.lastEvent, &event)
		showPublished(r.Process, event)
	default:
		fmt.Fprintf(r.Stdout, "Published %s.\n", count(s.published, "event"))
	}
	return err
}

func (s *stream) publishAll(ctx context.Context, input io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Reading goes on apart, since a pipe can block it for ever.
	lines := make(chan line)
	var bad error
	go func() {
		defer close(lines)
		for l, err := range readEvents(input) {
			if err != nil {
				bad = fmt.Errorf("line %d: %w", l.number, err)
				return
			}
			select {
			case lines <- l:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		batch, more := gather(ctx, lines)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		// A batch on its way is not interrupted, so that what was published is known.
		if err := s.publish(context.WithoutCancel(ctx), batch); err != nil {
			return err
		}
		if !more {
			return bad
		}
	}
}

// gather returns the next batch, and whether there may be another.
func gather(ctx context.Context, lines <-chan line) (batch []line, more bool) {
	var due <-chan time.Time
	for size := 0; len(batch) < hookline.MaxBatchEvents && size < batchBytes; {
		select {
		case l, ok := <-lines:
			if !ok {
				return batch, false
			}
			if batch, size = append(batch, l), size+len(l.event); due == nil {
				due = time.After(batchWait)
			}
		case <-due:
			return batch, true
		case <-ctx.Done():
			return batch, false
		}
	}
	return batch, true
}

// eventAtFault finds the index with which the API starts its complaint about one event of a batch.
var eventAtFault = regexp.MustCompile(`^events\[(\d+)\](?:\.|: )`)

// publish sends a batch. If one event is refused, it publishes those before it.
func (s *stream) publish(ctx context.Context, batch []line) error {
	if len(batch) == 0 {
		return nil
	}
	events := make([][]byte, len(batch))
	for i, l := range batch {
		events[i] = l.event
	}
	body := slices.Concat([]byte(`{"events":[`), bytes.Join(events, []byte(",")), []byte("]}"))
	answer, _, err := fetch[struct{ Events []json.RawMessage }](ctx, s.remote, request{method: http.MethodPost, path: "/events/batch", body: body})
	if err != nil {
		return s.explain(ctx, batch, err)
	}
	s.published, s.lastLine = s.published+len(batch), batch[len(batch)-1].number
	for _, s.lastEvent = range answer.Events {
		if s.json {
			s.printJSON(s.lastEvent)
		}
	}
	s.bar.Describe(count(s.published, "event"))
	_ = s.bar.Add(len(body)) // near enough to the bytes read
	return nil
}

func (s *stream) explain(ctx context.Context, batch []line, err error) error {
	refusal, answered := errors.AsType[*problem](err)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return err
	} else if !answered || refusal.status >= http.StatusInternalServerError {
		return fmt.Errorf("%w\nlines %d to %d were published either all or not at all; idempotency keys make it safe to repeat them", err, batch[0].number, batch[len(batch)-1].number)
	}
	if match := eventAtFault.FindStringSubmatch(refusal.Detail); match != nil {
		if i, err := strconv.Atoi(match[1]); err == nil && i < len(batch) {
			return cmp.Or(s.publish(ctx, batch[:i]), fmt.Errorf("line %d: %s", batch[i].number, refusal.Detail[len(match[0]):]))
		}
	}
	return fmt.Errorf("from line %d: %w", batch[0].number, err)
}
