package store

import "context"

// Probe is the kind of a delivery that has no event. It takes the same path as the
// others, under the same limits, but is no part of the log.
type Probe string

// The kinds of probe.
const (
	NoProbe      Probe = ""
	Test         Probe = "test"         // one attempt, for a caller that waits
	VerifyNow    Probe = "verify"       // one attempt, for a caller that waits
	Verification Probe = "verification" // retried until the schedule runs out
)

// InsertProbe queues a probe that carries the id, type and data of e, due at e.DueAt.
func InsertProbe(kind Probe, subscription ID, e *Event) Statement {
	return statement(`INSERT INTO hookline.deliveries (id, subscription_id, event_id, due_at, state, probe, probe_type, probe_data)
		VALUES ($1, $2, $3, $4, 'probing', $5, $6, $7)`, DeliveryID(e.ID, subscription), subscription, e.ID, e.DueAt, kind, e.Type, e.Data)
}

// StopVerification drops a subscription's repeating verification.
func StopVerification(subscription ID) Statement {
	return statement(`DELETE FROM hookline.deliveries WHERE state = 'probing' AND subscription_id = $1 AND probe = 'verification'`, subscription)
}

// ProbeLog returns a probe's log, and whether the probe has finished.
func ProbeLog(ctx context.Context, c Conn, id ID) (Log, bool, error) {
	d, err := one(ctx, c, func(d *Delivery) []any { return []any{&d.State, &d.Log} },
		statement(`SELECT state, log FROM hookline.deliveries WHERE id = $1`, id))
	return d.Log, d.State == Probed, err
}

// DeleteProbe drops a probe, finished or not.
func DeleteProbe(id ID) Statement {
	return statement(`DELETE FROM hookline.deliveries WHERE id = $1`, id)
}
