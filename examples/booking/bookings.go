package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/http"
	"net/mail"
	"time"
)

// The statuses of a booking.
const (
	confirmed   = "confirmed"
	rescheduled = "rescheduled" // another booking took its place
	cancelled   = "cancelled"
)

type slot struct {
	StartsAt time.Time `json:"startsAt"`
	EndsAt   time.Time `json:"endsAt"`
}

// summary is all of a booking that goes into a webhook: nothing personal.
type summary struct {
	ID         string `json:"bookingId"`
	PreviousID string `json:"previousBookingId,omitempty"`
	Status     string `json:"status"`
	Source     string `json:"source"`
	slot
}

type booking struct {
	summary
	GuestEmail string `json:"guestEmail"`

	organisation, firstID string
}

type bookingRequest struct {
	slot
	Source     string `json:"source"`
	GuestEmail string `json:"guestEmail"`
}

func slotOf(starts, ends int64) slot {
	return slot{time.Unix(starts, 0).UTC(), time.Unix(ends, 0).UTC()}
}

// checked returns the slot as it is stored: in UTC, to the second.
func (s slot) checked() (slot, error) {
	if s = slotOf(s.StartsAt.Unix(), s.EndsAt.Unix()); s.StartsAt.Year() < 2000 || !s.EndsAt.After(s.StartsAt) || s.EndsAt.Year() > 9999 {
		return s, refusal{http.StatusBadRequest, "startsAt and a later endsAt are required, in the years 2000 to 9999"}
	}
	return s, nil
}

// create makes a booking. A repeat with the same key returns the first, and publishes nothing.
func (a *app) create(ctx context.Context, organisation, key string, in bookingRequest) (b booking, err error) {
	b = booking{summary: summary{ID: rand.Text(), Status: confirmed, Source: cmp.Or(in.Source, "api")}, organisation: organisation}
	if b.slot, err = in.checked(); err != nil {
		return b, err
	}
	guest, err := mail.ParseAddress(in.GuestEmail)
	if err != nil {
		return b, refusal{http.StatusBadRequest, "guestEmail must be an address"}
	}
	if b.Source != "api" && b.Source != "web" {
		return b, refusal{http.StatusBadRequest, "source must be api or web"}
	}
	b.firstID, b.GuestEmail = b.ID, guest.Address
	err = a.db.inTx(ctx, func(tx *sql.Tx) error {
		if err := insert(ctx, tx, b, key); err == nil {
			return a.announce(ctx, tx, eventCreated, b)
		} else if !errors.Is(err, errKeyTaken) {
			return err
		}
		first, err := find(ctx, tx, `organisation = $1 AND idempotency_key = $2`, organisation, key)
		if err == nil && (first.slot != b.slot || first.Source != b.Source || first.GuestEmail != b.GuestEmail) {
			return refusal{http.StatusConflict, "the Idempotency-Key was used for another booking"}
		}
		b = first
		return err
	})
	return b, err
}

// reschedule replaces a booking with a new one, which names it.
func (a *app) reschedule(ctx context.Context, organisation, id string, to slot) (next booking, err error) {
	if to, err = to.checked(); err != nil {
		return next, err
	}
	err = a.db.inTx(ctx, func(tx *sql.Tx) error {
		if next, err = end(ctx, tx, organisation, id, rescheduled); err != nil {
			return err
		}
		next.ID, next.PreviousID, next.Status, next.slot = rand.Text(), id, confirmed, to
		if err := insert(ctx, tx, next, ""); err != nil {
			return err
		}
		return a.announce(ctx, tx, eventRescheduled, next)
	})
	return next, err
}

func (a *app) cancel(ctx context.Context, organisation, id string) (b booking, err error) {
	err = a.db.inTx(ctx, func(tx *sql.Tx) error {
		if b, err = end(ctx, tx, organisation, id, cancelled); err != nil {
			return err
		}
		return a.announce(ctx, tx, eventCancelled, b)
	})
	return b, err
}

// delete removes a booking, those before and after it, and all their events.
func (a *app) delete(ctx context.Context, organisation, id string) error {
	return a.db.inTx(ctx, func(tx *sql.Tx) error {
		b, err := lock(ctx, tx, organisation, id)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM bookings WHERE first_id = $1`, b.firstID); err != nil {
			return err
		}
		return a.webhooks.EraseTx(ctx, tx, organisation, b.subject())
	})
}

// end gives a confirmed booking its last status.
func end(ctx context.Context, tx *sql.Tx, organisation, id, status string) (booking, error) {
	b, err := lock(ctx, tx, organisation, id)
	if err != nil {
		return b, err
	}
	if b.Status != confirmed {
		return b, refusal{http.StatusConflict, "the booking is already " + b.Status}
	}
	b.Status = status
	_, err = tx.ExecContext(ctx, `UPDATE bookings SET status = $1 WHERE id = $2`, status, id)
	return b, err
}

// lock reads a booking while it holds the first of its line, so changes to one line take turns.
func lock(ctx context.Context, tx *sql.Tx, organisation, id string) (booking, error) {
	const which = `organisation = $1 AND id = $2`
	if _, err := tx.ExecContext(ctx, `UPDATE bookings SET status = status WHERE id = (SELECT first_id FROM bookings WHERE `+which+`)`, organisation, id); err != nil {
		return booking{}, err
	}
	return find(ctx, tx, which, organisation, id)
}

const columns = `id, organisation, first_id, previous_id, status, source, starts_at, ends_at, guest_email`

func find(ctx context.Context, tx *sql.Tx, condition, organisation, value string) (b booking, err error) {
	var starts, ends int64
	err = tx.QueryRowContext(ctx, `SELECT `+columns+` FROM bookings WHERE `+condition, organisation, value).
		Scan(&b.ID, &b.organisation, &b.firstID, &b.PreviousID, &b.Status, &b.Source, &starts, &ends, &b.GuestEmail)
	if errors.Is(err, sql.ErrNoRows) {
		err = refusal{http.StatusNotFound, "no such booking"}
	}
	b.slot = slotOf(starts, ends)
	return b, err
}

var errKeyTaken = errors.New("the idempotency key is taken")

func insert(ctx context.Context, tx *sql.Tx, b booking, key string) error {
	err := tx.QueryRowContext(ctx, `INSERT INTO bookings (`+columns+`, idempotency_key) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, NULLIF($10, ''))
		ON CONFLICT (organisation, idempotency_key) DO NOTHING RETURNING id`,
		b.ID, b.organisation, b.firstID, b.PreviousID, b.Status, b.Source, b.StartsAt.Unix(), b.EndsAt.Unix(), b.GuestEmail, key).Scan(&b.ID)
	if errors.Is(err, sql.ErrNoRows) {
		return errKeyTaken
	}
	return err
}
