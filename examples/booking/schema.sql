CREATE TABLE IF NOT EXISTS members (
    id           text PRIMARY KEY,
    organisation text NOT NULL,
    role         text NOT NULL CHECK (role IN ('owner', 'admin', 'member'))
);

-- A reschedule makes a new booking. Those that follow from one another share first_id.
CREATE TABLE IF NOT EXISTS bookings (
    id              text PRIMARY KEY,
    organisation    text NOT NULL,
    first_id        text NOT NULL,
    previous_id     text NOT NULL,
    status          text NOT NULL,
    source          text NOT NULL,
    starts_at       bigint NOT NULL, -- Unix seconds
    ends_at         bigint NOT NULL,
    guest_email     text NOT NULL,
    idempotency_key text,
    UNIQUE (organisation, idempotency_key)
);
CREATE INDEX IF NOT EXISTS bookings_by_first ON bookings (first_id);

-- An organisation to try things in.
INSERT INTO members VALUES ('owner-1', 'demo', 'owner'), ('admin-1', 'demo', 'admin'), ('member-1', 'demo', 'member')
ON CONFLICT DO NOTHING;
