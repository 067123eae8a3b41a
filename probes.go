package hookline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

// senderWait is how long a test waits for any node to be sending, and turnWait for its turn on that node.
const (
	senderWait = 3 * time.Second
	turnWait   = 20 * time.Second
)

// VerifySubscription makes one verification attempt now, and returns how it went and the subscription after it.
func (e *Engine) VerifySubscription(ctx context.Context, scope, id string) (Subscription, Result, error) {
	row, err := e.subscription(ctx, scope, ActionManage, id)
	if err != nil {
		return Subscription{}, Result{}, err
	}
	result, err := e.verify(ctx, &row)
	if err == nil {
		row, err = store.GetSubscription(ctx, e.node.DB, scope, row.ID)
	}
	if err != nil {
		return Subscription{}, Result{}, err
	}
	return e.showWhole(&row), result, nil
}

// SendTest posts the catalogue's example of a type, else data, else a small sample, and reports
// how the receiver answered. It is never retried, is not logged, and never counts towards
// disabling. A subscription that is not verified is verified first; if that fails, that is the result.
func (e *Engine) SendTest(ctx context.Context, scope, id, eventType string, data json.RawMessage) (Result, error) {
	row, err := e.subscription(ctx, scope, ActionManage, id)
	if err != nil {
		return Result{}, err
	}
	rules := e.node.RulesFor(scope)
	if example := rules.Example(eventType); example != nil {
		data = example
	}
	event := &store.Event{Type: eventType, Data: []byte(`{"test":true}`)}
	if len(data) > 0 {
		event, err = e.eventRow(scope, &NewEvent{Type: eventType, Data: data}, "")
	} else if err = inField("type", rules.CheckType(eventType)); err == nil && row.Settings.Template != "" {
		var previews []Preview
		if previews, err = e.PreviewTemplate(scope, nil, row.Settings.Template); err == nil {
			event.Data = previews[0].Data
		}
	}
	if err != nil {
		return Result{}, err
	}
	if !row.Verified {
		if result, err := e.verify(ctx, &row); err != nil || result.Error != "" {
			return result, err
		}
	}
	return e.probe(ctx, store.Test, &row, event)
}

// verificationEvent is what verification sends. A receiver behind a template may take nothing but its rendering.
func (e *Engine) verificationEvent(row *store.Subscription) *store.Event {
	if s := &row.Settings; s.Template != "" {
		if previews, err := e.PreviewTemplate(row.Scope, s.Events, s.Template); err == nil {
			return &store.Event{Type: previews[0].Type, Data: previews[0].Data}
		}
	}
	return &store.Event{Type: dispatch.VerificationType, Data: dispatch.VerificationData(row.ID, "")}
}

func (e *Engine) newProbe(kind store.Probe, row *store.Subscription, event *store.Event) (store.Statement, store.Head) {
	event.ID, event.DueAt = e.node.Clock.NewID(), e.node.Clock.Now()
	at := store.Position{DueAt: event.DueAt, ID: store.DeliveryID(event.ID, row.ID)}
	return store.InsertProbe(kind, row.ID, event), store.Head{Scope: row.Scope, Subscription: row.ID, State: store.Probing, From: at}
}

// startVerification queues the repeating verification of a pending subscription.
func (e *Engine) startVerification(tx store.Tx, row *store.Subscription) []store.Head {
	if row.Status != store.Pending {
		return nil
	}
	insert, head := e.newProbe(store.Verification, row, e.verificationEvent(row))
	tx.Defer(insert)
	return []store.Head{head}
}

func (e *Engine) verify(ctx context.Context, row *store.Subscription) (Result, error) {
	return e.probe(ctx, store.VerifyNow, row, e.verificationEvent(row))
}

// probe has the subscription's sender, on whichever node, make one request within its limits, and waits for the result.
func (e *Engine) probe(ctx context.Context, kind store.Probe, row *store.Subscription, event *store.Event) (Result, error) {
	switch {
	case e.config.Off:
		return Result{}, ErrOff
	case row.Reason == store.AdminAction:
		return Result{}, refuse(ErrConflict, "active", "an operator disabled this subscription, so nothing is sent to it")
	}
	if row.Sweep { // or a verification that succeeds would revive what disabling dropped
		if err := e.upkeep.Sweep(ctx, row); err != nil {
			return Result{}, err
		}
	}
	insert, head := e.newProbe(kind, row, event)
	if err := e.change(ctx, row.Scope, ActionManage, deferring(insert)); err != nil {
		return Result{}, err
	}
	e.node.Queued(head)
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), store.LockWait)
		defer cancel()
		_ = e.node.Write(ctx, store.DeleteProbe(head.From.ID)) // else it is purged
	}()

	var log store.Log
	began := time.Now()
	err := loop.Until(ctx, func() (done bool, err error) {
		if log, done, err = store.ProbeLog(ctx, e.node.DB, head.From.ID); done || err != nil || time.Since(began) < senderWait {
			return done, err
		}
		if time.Since(began) > turnWait+2*e.config.Timeout {
			return false, fmt.Errorf("the request did not get its turn, %w", ErrUnavailable)
		}
		nodes, err := store.LiveNodes(ctx, e.node.DB)
		if !slices.ContainsFunc(nodes, func(n store.Node) bool { return n.Role == store.NodeSending || n.Shards > 0 }) {
			return false, cmp.Or(err, fmt.Errorf("no node is sending, %w", ErrUnavailable))
		}
		return false, nil
	})
	attempts := log.Attempts()
	if err != nil || len(attempts) == 0 {
		return Result{}, cmp.Or(err, refuse(ErrConflict, "active", "the subscription was disabled or deleted before the request was sent"))
	}
	return showResult(attempts[0]), nil
}
