package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/binary"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

// ID is a version 7 UUID: ids sort by the time at which they were made.
type ID [16]byte

// tail is where the bytes start in which a delivery's id differs from its event's.
const tail = 10

// MaxID sorts after every id.
func MaxID() ID { return ID(uuid.Max) }

// ParseID reads an id as String writes it, in either letter case.
func ParseID(text string) (ID, error) {
	id, err := uuid.Parse(text)
	return ID(id), err
}

func (id ID) String() string { return uuid.UUID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return uuid.UUID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(text []byte) error { return (*uuid.UUID)(id).UnmarshalText(text) }

// Scan implements [database/sql.Scanner].
func (id *ID) Scan(src any) error { return (*uuid.UUID)(id).Scan(src) }

// Compare orders ids as both databases do.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// Time returns the millisecond in which the id was made.
func (id ID) Time() time.Time {
	return time.UnixMilli(int64(binary.BigEndian.Uint64(id[:]) >> 16)).UTC()
}

// DeliveryID names the delivery of an event to a subscription. It is derived, so
// no pair can have two, and an event's deliveries lie together in the primary key.
func DeliveryID(event, subscription ID) ID {
	subtle.XORBytes(event[tail:], event[tail:], subscription[tail:])
	return event
}

// firstDelivery and lastDelivery bound the ids of an event's deliveries.
func firstDelivery(event ID) ID { clear(event[tail:]); return event }
func lastDelivery(event ID) ID  { copy(event[tail:], uuid.Max[tail:]); return event }

// Clock tells the database's time without asking it, and makes ids from it.
type Clock struct {
	base   func() time.Time
	offset atomic.Int64 // the database's clock minus this machine's
	last   atomic.Int64 // the latest id's time, in 4096ths of a millisecond
}

// NewClock returns a clock that follows base, corrected by [Clock.Sync].
func NewClock(base func() time.Time) *Clock { return &Clock{base: base} }

// Now returns microseconds since 1970.
func (c *Clock) Now() int64 { return c.base().UnixMicro() + c.offset.Load() }

// Sync moves the clock just far enough to agree with the database's.
func (c *Clock) Sync(ctx context.Context, db Conn) error {
	before := time.Now().UnixMicro()
	theirs, err := one(ctx, db, scalar[int64], statement(`SELECT hookline.now()`))
	if err != nil {
		return err
	}
	least, most := theirs-time.Now().UnixMicro(), theirs+1-before
	if theirs%1000 == 0 { // SQLite counts whole milliseconds
		most += 1000
	}
	c.offset.Store(min(max(c.offset.Load(), least), most))
	return nil
}

// NewID returns an id above all that the clock made before.
func (c *Clock) NewID() ID {
	now := c.Now()
	ticks := now/1000<<12 | now%1000<<12/1000
	for {
		last := c.last.Load()
		if ticks = max(ticks, last+1); c.last.CompareAndSwap(last, ticks) {
			break
		}
	}
	var id ID
	binary.BigEndian.PutUint64(id[:], uint64(ticks>>12<<16|0x7000|ticks&0xfff))
	_, _ = rand.Read(id[8:]) // never fails
	id[8] = id[8]&0x3f | 0x80
	return id
}
