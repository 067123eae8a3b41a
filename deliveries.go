package hookline

import (
	"context"
	"errors"
	"time"

	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/store"
)

// DeliveryStatus says where a delivery is.
type DeliveryStatus string

// The statuses of a delivery.
const (
	DeliveryPending   DeliveryStatus = "pending"
	DeliveryDelivered                = DeliveryStatus(store.Delivered)
	DeliveryFailed                   = DeliveryStatus(store.Failed)  // out of attempts
	DeliverySkipped                  = DeliveryStatus(store.Skipped) // its subscription stopped wanting it
)

// ErrorCode says why an attempt failed. It is never more than one of these words.
type ErrorCode string

// The error codes.
const (
	ErrorTimeout           ErrorCode = egress.ErrorTimeout
	ErrorDNS               ErrorCode = egress.ErrorDNS
	ErrorConnection        ErrorCode = egress.ErrorConnection
	ErrorTLS               ErrorCode = egress.ErrorTLS
	ErrorBlocked           ErrorCode = egress.ErrorBlocked     // the destination is not allowed
	ErrorInterrupted       ErrorCode = egress.ErrorInterrupted // the node stopped or lost its lease
	ErrorHTTPStatus        ErrorCode = dispatch.ErrorHTTPStatus
	ErrorChallenge         ErrorCode = dispatch.ErrorChallenge
	ErrorTemplate          ErrorCode = dispatch.ErrorTemplate
	ErrorSecretUnavailable ErrorCode = dispatch.ErrorSecretUnavailable
)

// Delivery is one event owed to one subscription. Its id is the same on every attempt.
type Delivery struct {
	ID             string         `json:"id"`
	SubscriptionID string         `json:"subscription_id"`
	EventID        string         `json:"event_id"`
	EventType      string         `json:"event_type"`
	Subject        string         `json:"subject"`
	Status         DeliveryStatus `json:"status"`
	AttemptCount   int            `json:"attempt_count"` // a running attempt counts
	NextAttemptAt  time.Time      `json:"next_attempt_at,omitzero"`
	LastStatusCode int            `json:"last_status_code,omitempty"`
	LastError      ErrorCode      `json:"last_error,omitempty"`
	CreatedAt      time.Time      `json:"created_at"`
	// Attempts lists those that have ended. It is set by [Engine.GetDelivery] alone.
	Attempts []Attempt `json:"attempts,omitzero"`
}

// Result is how a receiver answered.
type Result struct {
	StatusCode int       `json:"status_code"` // 0 if there was no answer
	DurationMS int64     `json:"duration_ms"`
	Error      ErrorCode `json:"error"` // empty for a success
}

// Attempt is one HTTP request for a delivery.
type Attempt struct {
	Number int `json:"number"`
	Result
	At time.Time `json:"at"`
}

func showResult(a store.Attempt) Result {
	return Result{StatusCode: a.Status, DurationMS: a.DurationMS, Error: ErrorCode(a.Error)}
}

// attempts returns a delivery's log. One skipped during an attempt that nobody logged shows it as interrupted.
func attempts(row *store.Delivery) []store.Attempt {
	log := row.Log.Attempts()
	if row.State == store.Skipped && row.StartedAt != 0 {
		log = append(log, store.Attempt{At: row.StartedAt, Error: egress.ErrorInterrupted})
	}
	return log
}

func showDelivery(row *store.Delivery) (Delivery, store.ID) {
	d := Delivery{
		ID: row.ID.String(), SubscriptionID: row.Subscription.String(), EventID: row.Event.String(), EventType: row.Type,
		Subject: row.Subject, Status: DeliveryStatus(row.State), AttemptCount: row.Attempts, CreatedAt: timeOf(row.EventDueAt),
	}
	if row.State.Owed() {
		d.Status, d.NextAttemptAt = DeliveryPending, timeOf(max(row.DueAt, row.EventDueAt))
	}
	if log := attempts(row); len(log) > 0 {
		last := log[len(log)-1]
		d.LastStatusCode, d.LastError = last.Status, ErrorCode(last.Error)
	}
	return d, row.ID
}

// GetDelivery returns a delivery with its attempts.
func (e *Engine) GetDelivery(ctx context.Context, scope, id string) (Delivery, error) {
	key, err := e.allowID(ctx, scope, ActionRead, id)
	if err != nil {
		return Delivery{}, err
	}
	row, err := store.GetDelivery(ctx, e.node.DB, scope, key, e.node.KeptSince())
	if err != nil {
		return Delivery{}, err
	}
	d, _ := showDelivery(&row)
	d.Attempts = []Attempt{}
	for i, a := range attempts(&row) {
		d.Attempts = append(d.Attempts, Attempt{Number: i + 1, Result: showResult(a), At: timeOf(a.At)})
	}
	return d, nil
}

// ListDeliveries lists a subscription's deliveries: those with a status or, if it is empty, all.
func (e *Engine) ListDeliveries(ctx context.Context, scope, subscriptionID string, status DeliveryStatus, page Page) (List[Delivery], error) {
	subscription, err := e.subscription(ctx, scope, ActionRead, subscriptionID)
	if err != nil {
		return List[Delivery]{}, err
	}
	// In the order in which deliveries move on, so that none slips between two reads.
	states := []store.State{store.Queued, store.Requeued, store.Waiting, store.Skipped, store.Failed, store.Delivered}
	switch status {
	case "":
	case DeliveryPending:
		states = states[:3]
	case DeliveryDelivered, DeliveryFailed, DeliverySkipped:
		states = []store.State{store.State(status)}
	default:
		return List[Delivery]{}, invalid("status", "must be pending, delivered, failed or skipped")
	}
	return paged(page, func(p store.Page) ([]store.Delivery, error) {
		return store.ListDeliveries(ctx, e.node.DB, scope, subscription.ID, states, p, e.node.KeptSince())
	}, showDelivery)
}

// Resend gives a finished delivery a new run of attempts under the same id.
// A pending one, or one whose subscription is paused or disabled, gives [ErrConflict].
func (e *Engine) Resend(ctx context.Context, scope, id string) (Delivery, error) {
	key, err := e.allowID(ctx, scope, ActionManage, id)
	if err != nil {
		return Delivery{}, err
	}
	row, err := store.GetDelivery(ctx, e.node.DB, scope, key, e.node.KeptSince())
	if err != nil {
		return Delivery{}, err
	}
	err = e.enqueue(ctx, scope, row.Subscription, func(tx store.Tx) error {
		finished, err := store.Resend(ctx, tx, key)
		if err == nil && !finished {
			return refuse(ErrConflict, "status", "the delivery is still pending, and only a finished one can be resent")
		} else if err != nil {
			return err
		}
		row, err = store.GetDelivery(ctx, tx, scope, key, e.node.KeptSince())
		return err
	})
	if err != nil {
		return Delivery{}, err
	}
	e.node.Queued(store.Head{Scope: scope, Subscription: row.Subscription, State: store.Requeued, From: store.Position{ID: key}})
	d, _ := showDelivery(&row)
	return d, nil
}

// enqueue runs work that queues deliveries, while their subscription is held open to them.
func (e *Engine) enqueue(ctx context.Context, scope string, subscription store.ID, work func(store.Tx) error) error {
	if e.config.Off {
		return ErrOff
	}
	for {
		var row store.Subscription
		err := e.change(ctx, scope, ActionManage, func(tx store.Tx) (err error) {
			switch row, err = store.LockSubscription(ctx, tx, scope, subscription); {
			case err != nil:
				return err
			case !row.Status.Open():
				return refuse(ErrConflict, "active", "the subscription is %s; turn it on first", row.Status)
			case row.Sweep:
				return errRetry
			}
			return work(tx)
		})
		if !errors.Is(err, errRetry) {
			return err
		}
		if err := e.upkeep.Sweep(ctx, &row); err != nil {
			return err
		}
	}
}
