package main

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline"
)

const (
	eventType  = "order.created"
	maxEvents  = 2_000_000
	maxBacklog = 5_000 // deliveries accepted but not yet received; keeps the run in a steady state
)

// deliver publishes, and counts distinct deliveries from the first publish to the last arrival.
func (r *run) deliver(ctx context.Context) error {
	in, err := r.Way(ctx, r)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := errors.Join(r.publish(ctx, in.send, start), in.close()); err != nil {
		return err
	}
	want, drain, mayMiss := r.events*r.Fanout, r.lab.drain, r.baseline() && r.Hung > 0
	if mayMiss {
		drain = r.lab.patience
	}
	for limit := time.Now().Add(drain); r.receiver.count() < want && time.Now().Before(limit); {
		if err := sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
	if r.Hung+r.Neighbours > 0 {
		if err := await(ctx, "a request to hang", func() bool { return r.receiver.total().hung > 0 }); err != nil {
			return err
		}
	}

	t := r.receiver.total()
	n := len(t.latencies)
	r.figures[missing], r.figures[duplicates], r.figures[hungRequests] = float64(want-n), float64(t.duplicates), float64(t.hung)
	switch {
	case n < want && mayMiss:
		return nil // the latency of the lucky ones would flatter it
	case n != want:
		return fmt.Errorf("%d of %d deliveries are missing after %v", want-n, want, drain)
	case t.strays > 0:
		return fmt.Errorf("%d deliveries went to subscriptions that they do not match", t.strays)
	}
	slices.Sort(t.latencies)
	r.figures[rate] = float64(n) / t.last.Sub(start).Seconds()
	r.figures[p50], r.figures[p99] = milliseconds(t.latencies[n/2]), milliseconds(t.latencies[n*99/100])
	return nil
}

// publish sends events for the case's duration, and notes how many were accepted.
func (r *run) publish(ctx context.Context, send sendFunc, start time.Time) error {
	fields, end := sampleFields(r.DataBytes)+r.Tail, start.Add(r.AtLeast)
	var calls, accepted, calling atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for publisher := range r.Publishers {
		group.Go(func() error {
			events := slices.Repeat([]hookline.NewEvent{{Type: eventType}}, r.Batch)
			for ctx.Err() == nil && (time.Now().Before(end) || calls.Load() == 0) {
				if r.Rate == 0 && int(accepted.Load())*r.Fanout-r.receiver.count() > maxBacklog {
					time.Sleep(2 * time.Millisecond)
					continue
				}
				call := int(calls.Add(1))
				last := call * r.Batch // the sequence number of the call's last event
				if last > maxEvents {
					break
				}
				if r.Rate > 0 {
					time.Sleep(time.Until(start.Add(time.Duration(last) * time.Second / time.Duration(r.Rate))))
				}
				for i := range events {
					if events[i].Data = appendData(events[i].Data[:0], last-r.Batch+i+1, fields); r.Keys {
						events[i].IdempotencyKey = cryptorand.Text()
					}
				}
				began := time.Now()
				if err := send(ctx, publisher, r.scope(call%r.Scopes), events); err != nil {
					return err
				}
				calling.Add(int64(time.Since(began)))
				accepted.Add(int64(r.Batch))
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	r.events = int(accepted.Load())
	r.figures[intake] = float64(r.events*r.Publishers) / time.Duration(calling.Load()).Seconds()
	return err
}

func appendData(data []byte, sequence int, fields string) []byte {
	data = fmt.Appendf(data, `{"probe":"%s%d:%d"`, probeMark, sequence, time.Now().UnixNano())
	return append(append(data, fields...), '}')
}

// sampleFields returns about size bytes of JSON object members, each preceded
// by a comma. The values are random, so they compress no better than real ids.
func sampleFields(size int) string {
	var b strings.Builder
	for i := 0; b.Len() < size-48; i++ {
		fmt.Fprintf(&b, `,"field_%d":"%016x%08x"`, i, rand.Uint64(), rand.Uint32())
	}
	return b.String()
}
