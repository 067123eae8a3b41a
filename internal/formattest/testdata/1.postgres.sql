-- Written by: go test ./internal/formattest -update
CREATE SCHEMA hookline;
CREATE TABLE IF NOT EXISTS hookline.meta (name text PRIMARY KEY, value text NOT NULL);
-- Storage format 1. Times are microseconds since 1970, 0 for none; a row's id holds
-- the time at which it was made. SQLite stores a "clustered" table in its primary key.

-- version changes with every change to one of the scope's subscriptions.
CREATE TABLE hookline.scopes (
    name    text COLLATE "C" PRIMARY KEY,
    version bigint NOT NULL
) /* clustered */;

CREATE TABLE hookline.subscriptions (
    id              uuid PRIMARY KEY,
    scope           text COLLATE "C" NOT NULL,
    version         bigint NOT NULL,
    settled         bigint NOT NULL,  -- no attempt runs under a version below this
    status          text COLLATE "C" NOT NULL,
    reason          text NOT NULL,
    verified        boolean NOT NULL,
    sweep           boolean NOT NULL, -- deliveries that it no longer wants remain to be skipped
    url             text NOT NULL,    -- without the query
    settings        text NOT NULL,    -- JSON
    secrets         bytea,            -- sealed
    private         bytea,            -- sealed: the URL's query and the custom headers
    request_key     text NOT NULL,
    request_hash    text NOT NULL,
    updated_at      bigint NOT NULL,
    failing_since   bigint NOT NULL,
    last_failure_at bigint NOT NULL,
    auth_only       boolean NOT NULL,
    warned_at       bigint NOT NULL
);
CREATE INDEX hookline_subscriptions_by_scope ON hookline.subscriptions (scope, id);
CREATE INDEX hookline_subscriptions_by_status ON hookline.subscriptions (status, id);
CREATE INDEX hookline_subscriptions_failing ON hookline.subscriptions (id) WHERE failing_since <> 0;
CREATE INDEX hookline_subscriptions_unsettled ON hookline.subscriptions (id) WHERE settled < version;
CREATE INDEX hookline_subscriptions_unswept ON hookline.subscriptions (id) WHERE sweep;

CREATE TABLE hookline.events (
    id              uuid PRIMARY KEY,
    due_at          bigint NOT NULL, -- retention counts from here
    deliver_at      bigint NOT NULL, -- as the publisher gave it
    scope           text COLLATE "C" NOT NULL,
    type            text COLLATE "C" NOT NULL,
    subject         text COLLATE "C" NOT NULL,
    idempotency_key text COLLATE "C" NOT NULL,
    state           text COLLATE "C" NOT NULL,
    reason          text NOT NULL DEFAULT '',
    catalog         text NOT NULL DEFAULT '', -- the fingerprint of the one that rejected it
    trace           text NOT NULL,
    data            bytea NOT NULL
);
CREATE INDEX hookline_events_by_scope ON hookline.events (scope, id, due_at);
CREATE INDEX hookline_events_by_type ON hookline.events (scope, type, id);
CREATE INDEX hookline_events_by_due ON hookline.events (state, due_at);
CREATE INDEX hookline_events_by_subject ON hookline.events (scope, subject, id) WHERE subject <> '';
CREATE INDEX hookline_events_unrouted ON hookline.events (state, scope, id) WHERE state <> 'routed';
CREATE UNIQUE INDEX hookline_events_by_key ON hookline.events (scope, idempotency_key) WHERE idempotency_key <> '';

-- The delivery row is both the queue and the log.
CREATE TABLE hookline.deliveries (
    id              uuid PRIMARY KEY,
    subscription_id uuid NOT NULL,
    event_id        uuid NOT NULL,
    due_at          bigint NOT NULL DEFAULT 0,
    started_at      bigint NOT NULL DEFAULT 0, -- of an attempt whose outcome is not logged yet
    attempts        bigint NOT NULL DEFAULT 0,
    run_start       bigint NOT NULL DEFAULT 0, -- attempts made before the latest resend
    state           text COLLATE "C" NOT NULL,
    log             text NOT NULL DEFAULT '',  -- a line per attempt
    probe           text NOT NULL DEFAULT '',  -- a test or verification has no event, and carries its own
    probe_type      text,
    probe_data      bytea
) /* clustered */;
CREATE INDEX hookline_deliveries_by_state ON hookline.deliveries (state, subscription_id, id);
CREATE INDEX hookline_deliveries_by_due ON hookline.deliveries (state, subscription_id, due_at, id)
    WHERE state = 'waiting' OR state = 'probing';

-- Hides the events with lower ids until they are purged. No subject means the whole scope.
CREATE TABLE hookline.erasures (
    scope   text COLLATE "C" NOT NULL,
    subject text COLLATE "C" NOT NULL,
    id      uuid NOT NULL,
    PRIMARY KEY (scope, subject, id)
) /* clustered */;

CREATE TABLE hookline.replays (
    id              uuid NOT NULL,
    subscription_id uuid NOT NULL,
    scope           text COLLATE "C" NOT NULL,
    since           bigint NOT NULL,
    until           bigint NOT NULL,
    reached         uuid NOT NULL,   -- the last event looked at
    queued          bigint NOT NULL,
    done            boolean NOT NULL,
    touched_at      bigint NOT NULL,
    PRIMARY KEY (id, subscription_id)
) /* clustered */;
CREATE INDEX hookline_replays_by_subscription ON hookline.replays (subscription_id);
CREATE INDEX hookline_replays_by_turn ON hookline.replays (done, touched_at);

CREATE TABLE hookline.notices (
    id              uuid PRIMARY KEY,
    scope           text COLLATE "C" NOT NULL,
    subscription_id uuid NOT NULL,
    kind            text NOT NULL,
    reason          text NOT NULL,
    message         text NOT NULL,
    once            text NOT NULL UNIQUE, -- notices that share this are one
    mail_to         text NOT NULL,
    mail_at         bigint NOT NULL       -- when to try the mail next
);
CREATE INDEX hookline_notices_by_scope ON hookline.notices (scope, id);
CREATE INDEX hookline_notices_to_mail ON hookline.notices (mail_at) WHERE mail_at <> 0;

-- API keys, sign-in links and sessions. The last two end with the key that they came from.
CREATE TABLE hookline.keys (
    id         uuid PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    kind       text NOT NULL,
    role       text NOT NULL,
    scope      text COLLATE "C" NOT NULL,
    origin     uuid NOT NULL,
    expires_at bigint NOT NULL
);
CREATE INDEX hookline_keys_by_kind ON hookline.keys (kind, id);
CREATE INDEX hookline_keys_by_scope ON hookline.keys (scope);
CREATE INDEX hookline_keys_by_origin ON hookline.keys (origin);
CREATE INDEX hookline_keys_by_expiry ON hookline.keys (expires_at) WHERE expires_at <> 0;

-- A node takes a new id whenever its lease has lapsed, so the id is its fencing token.
CREATE TABLE hookline.nodes (
    id         uuid PRIMARY KEY,
    name       text NOT NULL,
    role       text NOT NULL,
    expires_at bigint NOT NULL
) /* clustered */;

CREATE TABLE hookline.shards (
    shard   bigint PRIMARY KEY,
    node    uuid,
    free_at bigint NOT NULL DEFAULT 0
) /* clustered */;
WITH RECURSIVE n(shard) AS (SELECT 0 UNION ALL SELECT shard + 1 FROM n WHERE shard < 63)
INSERT INTO hookline.shards (shard) SELECT shard FROM n;

-- What PostgreSQL adds to storage format 1: storage settings, and the functions for applications.

-- Compressing a payload costs more than writing it. Up to a page, it stays in its row.
ALTER TABLE hookline.events ALTER data SET STORAGE EXTERNAL,
    SET (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.05);
-- Room in the page lets a claim leave the indexes alone.
ALTER TABLE hookline.deliveries SET (fillfactor = 85, autovacuum_vacuum_scale_factor = 0.02);

CREATE FUNCTION hookline.now() RETURNS bigint LANGUAGE sql VOLATILE
RETURN (extract(epoch FROM clock_timestamp()) * 1000000)::bigint;

-- A version 7 UUID, laid out as the nodes make theirs.
CREATE FUNCTION hookline.new_id(at bigint) RETURNS uuid LANGUAGE sql VOLATILE
RETURN encode(int8send((at / 1000) << 16 | 28672 | (at % 1000 * 4096 / 1000)) || substring(uuid_send(gen_random_uuid()) FROM 9), 'hex')::uuid;

CREATE FUNCTION hookline.require(holds boolean, field text, rule text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = format('hookline: %s: %s', field, rule);
    END IF;
END $$;

CREATE FUNCTION hookline.outdated() RETURNS void LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    RAISE serialization_failure USING MESSAGE = 'hookline: a subscription or lease has just changed, so the node will repeat this transaction';
END $$;

CREATE FUNCTION hookline.check_scope(scope text) RETURNS void LANGUAGE sql
RETURN hookline.require(length(scope) <= 128 AND scope COLLATE "C" ~ '^[A-Za-z0-9_.:@-]+$' AND scope NOT IN ('.', '..', '_system'),
    'scope', 'must be 1 to 128 of A-Z a-z 0-9 _ . : @ - and not ".", ".." or "_system"');

CREATE FUNCTION hookline.check_data(data text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    nesting text;
    detail text;
BEGIN
    PERFORM hookline.require(coalesce(octet_length(data), 0) <= 1048576, 'data', 'is larger than 1 MiB');
    BEGIN
        PERFORM hookline.require(json_typeof(data::json) = 'object', 'data', 'must be a JSON object');
    EXCEPTION WHEN invalid_text_representation OR statement_too_complex THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        PERFORM hookline.require(false, 'data', concat('must be valid JSON, at most 100 levels deep. ', detail));
    END;
    IF octet_length(data) - octet_length(replace(replace(data, '{', ''), '[', '')) <= 100 THEN
        RETURN;
    END IF;
    -- Of the brackets outside strings, each pass removes the innermost level.
    nesting := regexp_replace(replace(replace(data COLLATE "C", E'\\\\', ''), E'\\"', ''), '"[^"]*"|[^][{}"]+', '', 'g');
    nesting := translate(nesting, '{}', '[]');
    FOR level IN 1..100 LOOP
        nesting := replace(nesting, '[]', '');
        EXIT WHEN nesting = '';
    END LOOP;
    PERFORM hookline.require(nesting = '', 'data', 'is more than 100 levels deep');
END $$;

CREATE FUNCTION hookline.erased(scope text, subject text, id uuid) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM hookline.erasures x WHERE x.scope = erased.scope AND x.subject IN ('', erased.subject) AND x.id > erased.id);

-- Returns the event's id: that of the first event on a repeat, and NULL while Hookline is switched off.
CREATE FUNCTION hookline.publish(scope text, type text, data text,
    subject text DEFAULT NULL, deliver_at timestamptz DEFAULT NULL, idempotency_key text DEFAULT NULL)
RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    at bigint := hookline.now();
    given hookline.events;
    first hookline.events;
BEGIN
    IF (SELECT value FROM hookline.meta WHERE name = 'enabled') = 'false' THEN
        RETURN NULL;
    END IF;
    publish.data := btrim(publish.data, E' \t\r\n');
    given.subject := coalesce(publish.subject, '');
    given.idempotency_key := coalesce(publish.idempotency_key, '');
    PERFORM hookline.check_scope(publish.scope),
        hookline.require(length(publish.type) <= 128 AND publish.type COLLATE "C" ~ '^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$',
            'type', 'must be dot-separated words of A-Z a-z 0-9 _ -, at most 128 characters'),
        hookline.require(octet_length(given.subject) <= 512, 'subject', 'is longer than 512 bytes'),
        hookline.require(octet_length(given.idempotency_key) <= 512, 'idempotency_key', 'is longer than 512 bytes'),
        hookline.require(publish.deliver_at IS NULL OR publish.deliver_at > 'epoch' AND publish.deliver_at < '10000-01-01Z',
            'deliver_at', 'must be between the years 1970 and 9999'),
        hookline.check_data(publish.data);
    given.data := convert_to(publish.data, 'UTF8');
    given.deliver_at := coalesce(extract(epoch FROM publish.deliver_at) * 1000000, 0);
    LOOP
        INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, trace, data)
        VALUES (hookline.new_id(at), greatest(at, given.deliver_at), given.deliver_at, publish.scope, publish.type, given.subject,
            given.idempotency_key, CASE WHEN given.deliver_at > at THEN 'scheduled' ELSE 'pending' END, '', given.data)
        ON CONFLICT (scope, idempotency_key) WHERE idempotency_key <> '' DO NOTHING
        RETURNING id INTO given.id;
        IF FOUND THEN
            RETURN given.id;
        END IF;
        SELECT * INTO first FROM hookline.events
        WHERE scope = publish.scope AND idempotency_key = given.idempotency_key AND idempotency_key <> '';
        CONTINUE WHEN NOT FOUND;
        IF hookline.erased(first.scope, first.subject, first.id)
            OR first.due_at < at - (SELECT value::bigint FROM hookline.meta WHERE name = 'retention') THEN
            UPDATE hookline.events SET idempotency_key = '' WHERE id = first.id;
        ELSIF (first.type, first.subject, first.deliver_at, first.data) = (publish.type, given.subject, given.deliver_at, given.data) THEN
            RETURN first.id;
        ELSE
            RAISE unique_violation USING MESSAGE = 'hookline: idempotency_key: was already used for an event with other content';
        END IF;
    END LOOP;
END $$;

-- Cancels scheduled events, by subject with an optional type or by id, and returns how many.
CREATE FUNCTION hookline.cancel(scope text, subject text DEFAULT NULL, type text DEFAULT NULL, id uuid DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    cancelled bigint;
BEGIN
    cancel.type := nullif(cancel.type, '');
    PERFORM hookline.check_scope(cancel.scope),
        hookline.require(coalesce(octet_length(cancel.subject), 0) <= 512, 'subject', 'is longer than 512 bytes'),
        hookline.require(coalesce(octet_length(cancel.type), 0) <= 512, 'type', 'is longer than 512 bytes'),
        hookline.require((nullif(cancel.subject, '') IS NULL) <> (cancel.id IS NULL), 'subject', 'give either a subject or an id'),
        hookline.require(cancel.id IS NULL OR cancel.type IS NULL, 'type', 'goes with a subject, not with an id');
    UPDATE hookline.events e SET state = 'cancelled', due_at = hookline.now()
    WHERE e.id = ANY (ARRAY(SELECT id FROM hookline.events WHERE scope = cancel.scope AND subject = cancel.subject AND subject <> '') || cancel.id)
        AND e.scope || '' = cancel.scope AND e.type = coalesce(cancel.type, e.type)
        AND e.state || '' IN ('scheduled', 'rejected') AND e.deliver_at <> 0 AND NOT hookline.erased(e.scope, e.subject, e.id);
    GET DIAGNOSTICS cancelled = ROW_COUNT;
    RETURN cancelled;
END $$;

-- Hides all that was published about a subject so far; the nodes then purge it.
CREATE FUNCTION hookline.erase(scope text, subject text)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM hookline.check_scope(erase.scope),
        hookline.require(octet_length(erase.subject) BETWEEN 1 AND 512, 'subject', 'must have 1 to 512 bytes');
    INSERT INTO hookline.erasures VALUES (erase.scope, erase.subject, hookline.new_id(hookline.now()));
END $$;

-- They run with the owner's rights, so a role gets them only by a GRANT, and needs none to the tables.
REVOKE EXECUTE ON FUNCTION hookline.publish, hookline.cancel, hookline.erase FROM PUBLIC;

DELETE FROM hookline.deliveries;
INSERT INTO hookline.deliveries (id, subscription_id, event_id, due_at, started_at, attempts, run_start, state, log, probe, probe_type, probe_data) VALUES
('019b8d62-7a9e-7808-a97e-5b7ebaee0871', '019b8d62-7a94-7168-9043-0eee2ecc81c0', '019b8d62-7a9e-7808-a97e-5590942289b1', '0', '0', '1', '1', 'requeued', '1767603600041115,0,200,
', '', NULL, NULL),
('019b8d62-7a9e-7808-a97e-7485e3d146f1', '019b8d62-7a90-7a31-aa5c-211577f3cf40', '019b8d62-7a9e-7808-a97e-5590942289b1', '0', '0', '1', '0', 'delivered', '1767603600041098,0,200,
', '', NULL, NULL),
('019b8d62-7a9e-7808-a97e-f5c16565b501', '019b8d62-7a95-7589-a6c2-a051f1473cb0', '019b8d62-7a9e-7808-a97e-5590942289b1', '0', '0', '1', '0', 'delivered', '1767603600041268,0,200,
', '', NULL, NULL),
('019b8d62-7aac-7999-8610-40fd52c0a4bb', '019b8d62-7a94-7168-9043-0eee2ecc81c0', '019b8d62-7aac-7999-8610-4e137c0c257b', '0', '0', '2', '0', 'failed', '1767603600045792,0,500,http_status
1767610800299146,0,500,http_status
', '', NULL, NULL),
('019b8d62-7aac-7999-8610-6f060bffea3b', '019b8d62-7a90-7a31-aa5c-211577f3cf40', '019b8d62-7aac-7999-8610-4e137c0c257b', '0', '0', '2', '0', 'failed', '1767603600045747,0,500,http_status
1767610800299138,0,500,http_status
', '', NULL, NULL),
('019b8d62-7aac-7999-8610-ee428d4b19cb', '019b8d62-7a95-7589-a6c2-a051f1473cb0', '019b8d62-7aac-7999-8610-4e137c0c257b', '0', '0', '2', '0', 'failed', '1767603600045694,0,500,http_status
1767610800299112,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58cb-7a9f-aff0-1a44f6e95ecb', '019b8d62-7a90-7a31-aa5c-211577f3cf40', '019b8dd0-58cb-7a9f-aff0-3b51811a918b', '1767614443151561', '0', '1', '0', 'waiting', '1767610800332605,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58cb-7a9f-aff0-35bfafd6104b', '019b8d62-7a94-7168-9043-0eee2ecc81c0', '019b8dd0-58cb-7a9f-aff0-3b51811a918b', '1767614714899170', '0', '1', '0', 'waiting', '1767610800332734,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58cb-7a9f-aff0-9b00705dad3b', '019b8d62-7a95-7589-a6c2-a051f1473cb0', '019b8dd0-58cb-7a9f-aff0-3b51811a918b', '1767614495485718', '0', '1', '0', 'waiting', '1767610800332563,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58cb-7a9f-aff0-a0ef1bbeccd3', '019b8dd0-58ca-7353-876c-9bbe9aa45d58', '019b8dd0-58cb-7a9f-aff0-3b51811a918b', '0', '0', '1', '0', 'skipped', '1767610800332570,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58cb-7a9f-aff0-ac64de4f6dbd', '019b8dd0-58ca-7b47-b485-97355f55fc36', '019b8dd0-58cb-7a9f-aff0-3b51811a918b', '0', '0', '1', '0', 'skipped', '1767610800332591,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58cb-7a9f-aff0-ad1bc95c93df', '019b8dd0-58cb-72b4-8681-964a48460254', '019b8dd0-58cb-7a9f-aff0-3b51811a918b', '1767614568149721', '0', '1', '0', 'waiting', '1767610800332475,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58dc-7266-8fba-582524179af8', '019b8dd0-58db-7b7c-a037-ff133f0e469b', '019b8dd0-58dc-7266-8fba-a7361b19dc63', '1767610801350624', '0', '1', '0', 'probing', '1767610800349303,0,500,http_status
', 'verification', 'webhook.verification', E'\\x7b22737562736372697074696f6e5f6964223a2230313962386464302d353864622d376237632d613033372d666631333366306534363962227d'),
('019b8dd0-58e2-73df-9472-05cff681a880', '019b8d62-7a94-7168-9043-0eee2ecc81c0', '019b8dd0-58e2-73df-9472-0b21d84d2940', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e2-73df-9472-2a34afbee600', '019b8d62-7a90-7a31-aa5c-211577f3cf40', '019b8dd0-58e2-73df-9472-0b21d84d2940', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e2-73df-9472-ab70290a15f0', '019b8d62-7a95-7589-a6c2-a051f1473cb0', '019b8dd0-58e2-73df-9472-0b21d84d2940', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e2-73df-9472-f432e7436fdb', '019b8dd0-58db-7b7c-a037-ff133f0e469b', '019b8dd0-58e2-73df-9472-0b21d84d2940', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e4-772b-aebd-04ac84b095a8', '019b8dd0-58db-7b7c-a037-ff133f0e469b', '019b8dd0-58e4-772b-aebd-fbbfbbbed333', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e4-772b-aebd-5bee4af9ef83', '019b8d62-7a95-7589-a6c2-a051f1473cb0', '019b8dd0-58e4-772b-aebd-fbbfbbbed333', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e4-772b-aebd-daaacc4d1c73', '019b8d62-7a90-7a31-aa5c-211577f3cf40', '019b8dd0-58e4-772b-aebd-fbbfbbbed333', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e4-772b-aebd-f551957252f3', '019b8d62-7a94-7168-9043-0eee2ecc81c0', '019b8dd0-58e4-772b-aebd-fbbfbbbed333', '0', '1767610800356446', '1', '0', 'queued', '', '', NULL, NULL);

DELETE FROM hookline.erasures;
INSERT INTO hookline.erasures (scope, subject, id) VALUES
('acme', 'erased', '019b8dd0-58e2-7a24-a840-40449f70d65a');

DELETE FROM hookline.events;
INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, reason, catalog, trace, data) VALUES
('019b8d62-7a8f-705a-99c3-92833f2492bd', '1767603600015023', '0', 'acme', 'booking.retired', 'rejected', 'rejected', 'rejected', 'the catalogue has no event type "booking.retired"; the choices are booking.created', '9a8787259a0a5b360fed9fa9f4caa77ef60dab089c603ed7422ef4d9e4c68d97', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7a9e-7808-a97e-5590942289b1', '1767603600030503', '0', 'acme', 'booking.created', 'delivered', 'delivered', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7aac-7999-8610-4e137c0c257b', '1767603600044601', '0', 'acme', 'booking.created', 'failed', 'failed', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58ab-74a3-b207-a238897d7f10', '1767610800299297', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139352d373538392d613663322d613035316631343733636230222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58ab-7efd-b1ad-a34b554d902d', '1767610800299944', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139342d373136382d393034332d306565653265636338316330222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58ab-7f26-b74f-66c555833d08', '1767610800299948', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139302d376133312d616135632d323131353737663363663430222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58cb-7a9f-aff0-3b51811a918b', '1767610800331665', '0', 'acme', 'booking.created', 'retrying', 'retrying', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58d8-7649-a7be-a44855e8b72c', '1767610800344398', '0', '_system', 'subscription.disabled', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386464302d353863612d376234372d623438352d393733353566353566633336222c22686f7374223a22686f6f6b732e746573743a3138303830222c22726561736f6e223a2261646d696e5f616374696f6e227d'),
('019b8dd0-58e0-7e62-a277-700b2636783b', '1767614400352895', '1767614400352895', 'acme', 'booking.created', 'scheduled', 'scheduled', 'scheduled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58e1-7656-9277-5f7cedb34468', '1767610800353686', '1767614400353395', 'acme', 'booking.created', 'cancelled', 'cancelled', 'cancelled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58e2-73df-9472-0b21d84d2940', '1767610800354243', '0', 'acme', 'booking.created', 'erased', 'erased', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58e3-7076-abf2-b7caaf4aa906', '1767610800355030', '0', 'acme', 'booking.created', 'unrouted', 'unrouted', 'pending', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58e4-772b-aebd-fbbfbbbed333', '1767610800356449', '0', 'acme', 'booking.created', 'queued', 'queued', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d');

DELETE FROM hookline.keys;
INSERT INTO hookline.keys (id, hash, kind, role, scope, origin, expires_at) VALUES
('019b8dd0-58e5-7326-8b43-e7dad9bb4d32', E'\\xa5eee36837b35231b6a07aecd065392ca0eff882befc5b452979c7c8ccbcfd96', 'key', 'admin', 'acme', '019b8dd0-58e5-7326-8b43-e7dad9bb4d32', '0'),
('019b8dd0-58e5-7ab0-a2f7-21bd0fb28b4b', E'\\x820e1b5ab82d543145316297766cc227deea40538845359c572868c04cc5d596', 'key', 'operator', '', '019b8dd0-58e5-7ab0-a2f7-21bd0fb28b4b', '0'),
('019b8dd0-58e5-7cdd-ba9d-d69047e0e88c', E'\\x24425295b5d35ef9a9ec8f9a5ea95660496accb062873c358edcf22e1aa4e868', 'key', 'publisher', '', '019b8dd0-58e5-7cdd-ba9d-d69047e0e88c', '0'),
('019b8dd0-58e5-7f0e-b989-73763bdc4e90', E'\\x1f247f078528c0245dc2de1b6ec41f158b725778abf28e2ab4ebb705de7225bb', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700357941'),
('019b8dd0-58e6-765a-9417-2b23d76705f0', E'\\xd3c64e66f8731ca5af5e8353557aa9bb367327dc6858dd63e5fc67a9b7801e09', 'session', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767639600358397'),
('019b8dd0-58e6-7c41-9412-7a7f9ed20408', E'\\x3cb58be0acaad8a2f54dd8fe66e0988f2f4337619d31f4f0e63ccbe636b4aa09', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700358766');

DELETE FROM hookline.meta;
INSERT INTO hookline.meta (name, value) VALUES
('enabled', 'true'),
('format', '1'),
('key_check', 'p7cpdezqnA0I/zSvpio/T+NAIqPNsAf4brCDbQ=='),
('retention', '2592000000000');

DELETE FROM hookline.nodes;

DELETE FROM hookline.notices;
INSERT INTO hookline.notices (id, scope, subscription_id, kind, reason, message, once, mail_to, mail_at) VALUES
('019b8d62-7aa2-7a62-8558-a70e6757aba6', 'acme', '00000000-0000-0000-0000-000000000000', 'event.rejected', '', 'Events of type booking.retired were rejected. They are tried again when the catalogue changes.', 'acme event.rejected booking.retired 2026-01-05
', '', '0'),
('019b8dd0-58ab-74a3-b207-a238897d7f10', 'acme', '019b8d62-7a95-7589-a6c2-a051f1473cb0', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58ab-74a3-b207-a238897d7f10', '', '0'),
('019b8dd0-58ab-7efd-b1ad-a34b554d902d', 'acme', '019b8d62-7a94-7168-9043-0eee2ecc81c0', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58ab-7efd-b1ad-a34b554d902d', '', '0'),
('019b8dd0-58ab-7f26-b74f-66c555833d08', 'acme', '019b8d62-7a90-7a31-aa5c-211577f3cf40', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58ab-7f26-b74f-66c555833d08', 'ops@example.com', '1767610800299000'),
('019b8dd0-58d8-7649-a7be-a44855e8b72c', 'acme', '019b8dd0-58ca-7b47-b485-97355f55fc36', 'subscription.disabled', 'admin_action', 'Webhooks to hooks.test:18080 were turned off because an operator disabled the subscription.', '019b8dd0-58d8-7649-a7be-a44855e8b72c', '', '0');

DELETE FROM hookline.replays;
INSERT INTO hookline.replays (id, subscription_id, scope, since, until, reached, queued, done, touched_at) VALUES
('019b8dd0-58e6-7f02-a740-d5792e0842e0', '019b8d62-7a90-7a31-aa5c-211577f3cf40', 'acme', '1767603600000000', '1767610800358939', '00000000-0000-0000-0000-000000000000', '0', 'false', '0');

DELETE FROM hookline.scopes;
INSERT INTO hookline.scopes (name, version) VALUES
('acme', '2521930805418943479');

DELETE FROM hookline.shards;
INSERT INTO hookline.shards (shard, node, free_at) VALUES
('0', NULL, '0'),
('1', NULL, '0'),
('10', NULL, '0'),
('11', NULL, '0'),
('12', NULL, '0'),
('13', NULL, '0'),
('14', NULL, '0'),
('15', NULL, '0'),
('16', NULL, '0'),
('17', NULL, '0'),
('18', NULL, '0'),
('19', NULL, '0'),
('2', NULL, '0'),
('20', NULL, '0'),
('21', NULL, '0'),
('22', NULL, '0'),
('23', NULL, '0'),
('24', NULL, '0'),
('25', NULL, '0'),
('26', NULL, '0'),
('27', NULL, '0'),
('28', NULL, '0'),
('29', NULL, '0'),
('3', NULL, '0'),
('30', NULL, '0'),
('31', NULL, '0'),
('32', NULL, '0'),
('33', NULL, '0'),
('34', NULL, '0'),
('35', NULL, '0'),
('36', NULL, '0'),
('37', NULL, '0'),
('38', NULL, '0'),
('39', NULL, '0'),
('4', NULL, '0'),
('40', NULL, '0'),
('41', NULL, '0'),
('42', NULL, '0'),
('43', NULL, '0'),
('44', NULL, '0'),
('45', NULL, '0'),
('46', NULL, '0'),
('47', NULL, '0'),
('48', NULL, '0'),
('49', NULL, '0'),
('5', NULL, '0'),
('50', NULL, '0'),
('51', NULL, '0'),
('52', NULL, '0'),
('53', NULL, '0'),
('54', NULL, '0'),
('55', NULL, '0'),
('56', NULL, '0'),
('57', NULL, '0'),
('58', NULL, '0'),
('59', NULL, '0'),
('6', NULL, '0'),
('60', NULL, '0'),
('61', NULL, '0'),
('62', NULL, '0'),
('63', NULL, '0'),
('7', NULL, '0'),
('8', NULL, '0'),
('9', NULL, '0');

DELETE FROM hookline.subscriptions;
INSERT INTO hookline.subscriptions (id, scope, version, settled, status, reason, verified, sweep, url, settings, secrets, private, request_key, request_hash, updated_at, failing_since, last_failure_at, auth_only, warned_at) VALUES
('019b8d62-7a90-7a31-aa5c-211577f3cf40', 'acme', '2', '2', 'active', '', 'true', 'false', 'http://hooks.test:18080/standard', '{"events":["booking.*"],"filters":{"inbox_ids":[7,8]},"filter_paths":{"inbox_ids":"inbox.id"},"format":"standard","signing":"both","public_key":"whpk_t1JL/E+qyumjeorBy9EbNPKGJU0OtMR7lN5gO+49EHY=","description":"Zürich''s CRM","has_query":true,"header_names":["Authorization"],"contact_email":"ops@example.com","limits":{"concurrency":20,"rate":50},"ceiling":{"concurrency":20,"rate":50}}', E'\\xa439fff6954b675acb313e9e9fc6a3a5be8416a47a3b95e7403051736aee5134861a190e6fb127f451075edb103b12d4712f7e33a39a5e225f01342647fab4651d79e79f119f2f9864c98b2b0f6d139c670413bbf24728cec9d715ecea918e89301b538f003ffefd51cd6d1b988de73e40b2e78ef760bd34f1c4c216e0f1b12d65ee05a681b091f861bcc701fa06d52db86f88814f0c78fafc9e875efd24fd964ccd7c98db8d8274d23c546178750afdb853c9270beab402dff2d2b45d4ab70ee0818999472bfd1b8c5ab81bdbb962d19fe40b2ba12183e0ec146283b1615c957bb81704b0b52b0b69d8aee7f62c8174fe1aba24b31fb4fe9c59b562105bbc2ced8061022ea80051d3ccbd3a52f832de85a5a2d2bd689767115b03953bf3218593e3e95668ccde6ae1562e842972f33414ec4eb9cf3fd8bf785b', E'\\x42f7a3655c25ff76c4a8313d742e07347f9f3c96eb6efbae28d42207d499852e6f86019ad7131dfdc7b175a9e420b731171d6885a46bbec66b10a258b9236d2a6134e770680f1b2e123880b1f993a6f1492e8046ab1085a26b1967243efb5c0d46a7f3f2f30b49d76cb22e898940', 'standard', 'f0f57155e4e1b1bd776beb24548c5d757a1ae9ce69cfb827db17c964a70460ac', '1767603600024473', '1767603600046730', '1767610800333883', 'false', '1767610800299935'),
('019b8d62-7a94-7168-9043-0eee2ecc81c0', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/hex', '{"events":["booking.*"],"format":"hex","signing":"hmac","public_key":"whpk_FSWR2WxllQwYq/1IXU96MstKPuh7zA16+9tAw+HOkIo=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x1042fb4ee6ae445029c0f7b77f6a3556ebe7c5f853c68001bef52b925103b019cc1c8e74ba52f8210d5eafc9f920de242629bd8a004daa6ef6079f2fa1532dde917f7368dad8f8cf0a940de007919326728e8d60f61648a21fbe7c3a2d7bbec8e177e08037b00d59ad88cd9f0a9e9cfb4855abb7433a30137a913073da27e0441c9b8445458b50966ce62577366aae574a66d89e2a6ad99cc9c5a4cf8d21', E'\\x9d3dd0c532fdf28b93fedd1c33c13513ed785b18ec8e7757bb90d72949bb55e455b08ddc29862dd3a38c923acbc3d55cbcff90acfd1672aac60b2e3ba67a6f43d6c7f8575804f8d47f5ff4511ac66a107962e3658a45f7e5d0162f00e9b45bde25632c60bfff997156b5d116dceb', 'hex', '289ee71dc12cbd59dabb69f29bc1c5aa3a5efc6b53e70102cd7ad8e8ef4d0059', '1767603600020000', '1767603600046730', '1767610800333883', 'false', '1767610800299935'),
('019b8d62-7a95-7589-a6c2-a051f1473cb0', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/x-webhook', E'{"events":["booking.*"],"template":"{\\"inbox\\":{{inbox.id}}}","format":"x-webhook","signing":"hmac","public_key":"whpk_guS38noIarqQhNYQgAudyF3qdQC/EYHfOz+HGbVn3cg=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x690502db1d53cd988fc9f0320a4b3daf7d186e765e07bf3628a7fd6d664b07de84de87f231aa0e45a065626466d627448bca977d93ba5580223c2c36379e9527a1dc3176ce800f21cdf8ed287a1c213f78948a78305f198c03ac741b11f25dc9e189ca8304ad5b605c590af6f5929642a3e749c40fb6ec649fb245bb6c495810e4db7fb72f93d668341eaa414a66ba11be1b0d23506a65fd022902e9592a', E'\\xc7a9d89d1c38936d173823f9ed6d4491e89cac773b09bee4fc3736fb949329e55ff7cf16835fa471db351e676869a8522c0c6c7ac3576939789d739213ea9a0a404f2585457f3cd128afb0e97cd31254ccc0120acf0ed1c9a3ed7247b215ebb72ee45f347b2201d2869caa5cae96', 'x-webhook', 'a57a3d581a95900650a517877b0cee7db0c7c452efc6455b362271b4114cca22', '1767603600021000', '1767603600045996', '1767610800333309', 'false', '1767610800299289'),
('019b8dd0-58ca-7353-876c-9bbe9aa45d58', 'acme', '2', '2', 'paused', '', 'true', 'false', 'http://hooks.test:18080/paused', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_+Cdx5oO6asnTVqZE5p2kIZCYoq8ZQCBPZrUC3pAzz6E=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x1ba4530dcaad0437152b9a5e8dd4bbbf38e71f1a9bafa100d7e1fcc68cd53e5ee40e5127ee4bc52ab180bd70844b1c6c7dd8460d6f58c8b42dbd2315a0b2d6542a8efa102b8257caac4901adffe87acc960f0cfabe7aec6c1e73177729b7aa9a962653dc397e738ca73bfc908f78151774a9137b8ae8663d721b69848e1b999f6b9ce41e1e790282781eba62c83d8db66909f06ea4746f3da0194f5682e36e', E'\\x514f2810622ee752c2738c62420e1b6297520e04a2d4cb4cc14300f004688e2e00f2ae16128f2928808ff465115fdc1460b557097a57906c33f513ae8bef6f79f0eee9ec3dcb3968b4f5480395c30546be1c0ce0203375a41773d480f8393ab15ecd14cf4442c04c0d1735471890', 'paused', '3488200e2ba617d2ed852a7a49beb5822585aba2b604b2018410e96de5f8f054', '1767610800336232', '1767610800333309', '1767610800333309', 'false', '0'),
('019b8dd0-58ca-7b47-b485-97355f55fc36', 'acme', '2', '2', 'disabled', 'admin_action', 'true', 'false', 'http://hooks.test:18080/disabled', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_2oFJjiBBO0etURrXNKiJcqCnHDFAsJWRsjGS/zFjcJQ=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x7103d3cf90f041998a13569c1773e41c3d8250db4690d210e195d27afb4ff56579f2c9a0b7ff4370e2c8dfda3a0de78efb0708336df54868fdb605ab5c7cd8f137ba4b3c8b0fac65075a31a4d853dbd6c0f128d9adb2633ffcbc90bac795afebd97dc34f301a9ef53834b9b48802ae04c3c0ffb6aa6eb89672180281fc6575fc4eec8af79cd69b6b464746b700568877b9591a2728f42e38e111e485e2cb6e', E'\\x2af45d6de4c5183489394a7f29eab28bec82675f849ae1ab5ca39ba74c4ac87a5c8300609471d5e61f09a9a794d1b5aa8946be38803409ceb3d1b4d00e5c8b2d3c55be8e1577ee9a3d9889a111728b9ef49f6bf7c08bcaecf642b1287adc1d209bc8d9f8af6315ed16aa0522f8d6', 'disabled', 'ceca734f5c19f6102b024f2713e28b633ca3d5882d09ce6ae8a5586bd2b71a33', '1767610800344207', '1767610800333883', '1767610800333883', 'false', '0'),
('019b8dd0-58cb-72b4-8681-964a48460254', 'acme', '2', '1', 'deleted', '', 'false', 'false', '', '{"events":null,"format":"","signing":"","limits":{"concurrency":0,"rate":0},"ceiling":{"concurrency":0,"rate":0}}', NULL, NULL, '', '', '1767610800351044', '0', '0', 'false', '0'),
('019b8dd0-58db-7b7c-a037-ff133f0e469b', 'acme', '1', '1', 'pending', '', 'false', 'false', 'http://hooks.test:18080/unverified', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_xNktJe8rmZwHKQ7Cq3Q8a+kTYIuvUlLrO9ZgGvYlF3E=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x7aef75fdfadd0f417db00acfb3b72248e560866e7dfa3c2d66f438ca1a2ec845ab7232c826ff897443260e13b8254f04b6c029427ed63834b6ae67fe8eeb2d35a82a18e6549c87ff72d1b8c41a1d092dd6f5be7521678b7ae99950a5d891132811b70d676ea9d5520bfd70b26db668abcc811c002cfcaab80c10e944111f29485438a66fb45ac84b4f0a59a27dc0f5e2f70920f15007dd8d353acd3b1975df', E'\\xa08c8957da8091d84fb2920c94f3708a5bb7efdcf87dd4b1bd25f460a9567cf29e4ff53a77c4fd16f2debda78230120c8daf341792251e503d9530ca2760914dceb464024a67c7b4b7d52b320845e511bb1a30da71eb1c76764f9146a8af43765ff79623da1e01fff6c7411c632a', 'unverified', 'fdb7c0b7bf89d4b0525b3ee882221df8557e2575b360d4172506325efc6c9842', '1767610800347000', '0', '0', 'false', '0');
