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
-- An index that starts with the scope has a commit write a page for each scope in it, so only one holds every event.
CREATE INDEX hookline_events_by_scope ON hookline.events (scope, id, due_at, type);
CREATE INDEX hookline_events_by_type ON hookline.events (type, id, scope);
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

-- At its default pace autovacuum frees less than a busy node writes, and the tables would never stop growing.
ALTER TABLE hookline.events SET (autovacuum_vacuum_cost_limit = 4000);
ALTER TABLE hookline.deliveries SET (autovacuum_vacuum_cost_limit = 4000);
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
('019b8d62-7a97-7b0e-95db-47e0f8a9ae4a', '019b8d62-7a92-709f-bc3e-1c885a46c1e4', '019b8d62-7a97-7b0e-95db-5b68a2ef6fae', '0', '0', '1', '1', 'requeued', '1767603600039292,0,200,
', '', NULL, NULL),
('019b8d62-7a97-7b0e-95db-e0be1491e550', '019b8d62-7a92-73f7-8c4b-bbd6b67e8afe', '019b8d62-7a97-7b0e-95db-5b68a2ef6fae', '0', '0', '1', '0', 'delivered', '1767603600039329,0,200,
', '', NULL, NULL),
('019b8d62-7a97-7b0e-95db-ec8416370af3', '019b8d62-7a90-748f-a295-b7ecb4d8655d', '019b8d62-7a97-7b0e-95db-5b68a2ef6fae', '0', '0', '1', '0', 'delivered', '1767603600039081,1,200,
', '', NULL, NULL),
('019b8d62-7aac-7449-8416-2de21dce8bc7', '019b8d62-7a92-709f-bc3e-1c885a46c1e4', '019b8d62-7aac-7449-8416-316a47884a23', '0', '0', '2', '0', 'failed', '1767603600045140,0,500,http_status
1767610800298400,0,500,http_status
', '', NULL, NULL),
('019b8d62-7aac-7449-8416-8686f3502f7e', '019b8d62-7a90-748f-a295-b7ecb4d8655d', '019b8d62-7aac-7449-8416-316a47884a23', '0', '0', '2', '0', 'failed', '1767603600045122,0,500,http_status
1767610800298315,0,500,http_status
', '', NULL, NULL),
('019b8d62-7aac-7449-8416-8abcf1f6c0dd', '019b8d62-7a92-73f7-8c4b-bbd6b67e8afe', '019b8d62-7aac-7449-8416-316a47884a23', '0', '0', '2', '0', 'failed', '1767603600045084,0,500,http_status
1767610800298408,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58b9-7897-ad35-444e2bd3ad28', '019b8dd0-58b9-7200-aafd-39783bf8d8ce', '019b8dd0-58b9-7897-ad35-7d36102b75e6', '1767614423127297', '0', '1', '0', 'waiting', '1767610800314060,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58b9-7897-ad35-61be4a6db402', '019b8d62-7a92-709f-bc3e-1c885a46c1e4', '019b8dd0-58b9-7897-ad35-7d36102b75e6', '1767614466861000', '0', '1', '0', 'waiting', '1767610800314084,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58b9-7897-ad35-783496087a47', '019b8dd0-58b8-7b6c-92ac-050286230fa1', '019b8dd0-58b9-7897-ad35-7d36102b75e6', '0', '0', '1', '0', 'skipped', '1767610800314226,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58b9-7897-ad35-c6e0a655ff18', '019b8d62-7a92-73f7-8c4b-bbd6b67e8afe', '019b8dd0-58b9-7897-ad35-7d36102b75e6', '1767614430016598', '0', '1', '0', 'waiting', '1767610800314120,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58b9-7897-ad35-cadaa4f310bb', '019b8d62-7a90-748f-a295-b7ecb4d8655d', '019b8dd0-58b9-7897-ad35-7d36102b75e6', '1767614468429445', '0', '1', '0', 'waiting', '1767610800314164,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58b9-7897-ad35-ea35b651ca51', '019b8dd0-58b7-7d6c-889c-9703a67abfb7', '019b8dd0-58b9-7897-ad35-7d36102b75e6', '0', '0', '1', '0', 'skipped', '1767610800314140,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58c6-7bc6-8e58-899d73b09bda', '019b8dd0-58c6-77c6-b8a0-78fa0cfc1e43', '019b8dd0-58c6-7bc6-8e58-f1677f4c8599', '1767610801401723', '0', '1', '0', 'probing', '1767610800329734,0,500,http_status
', 'verification', 'webhook.verification', E'\\x7b22737562736372697074696f6e5f6964223a2230313962386464302d353863362d373763362d623861302d373866613063666331653433227d'),
('019b8dd0-58d1-784d-a5b5-41eda019a01a', '019b8d62-7a92-73f7-8c4b-bbd6b67e8afe', '019b8dd0-58d1-784d-a5b5-fa3b16672ae4', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58d1-784d-a5b5-4dd7a2bf4fb9', '019b8d62-7a90-748f-a295-b7ecb4d8655d', '019b8dd0-58d1-784d-a5b5-fa3b16672ae4', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58d1-784d-a5b5-82c11a9b34a7', '019b8dd0-58c6-77c6-b8a0-78fa0cfc1e43', '019b8dd0-58d1-784d-a5b5-fa3b16672ae4', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58d1-784d-a5b5-e6b34c21eb00', '019b8d62-7a92-709f-bc3e-1c885a46c1e4', '019b8dd0-58d1-784d-a5b5-fa3b16672ae4', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58d3-7ac0-a9d2-0fdf7f8e3a0f', '019b8d62-7a92-709f-bc3e-1c885a46c1e4', '019b8dd0-58d3-7ac0-a9d2-135725c8fbeb', '0', '1767610800339669', '1', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58d3-7ac0-a9d2-6bad2934e5a8', '019b8dd0-58c6-77c6-b8a0-78fa0cfc1e43', '019b8dd0-58d3-7ac0-a9d2-135725c8fbeb', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58d3-7ac0-a9d2-a4bb91109eb6', '019b8d62-7a90-748f-a295-b7ecb4d8655d', '019b8dd0-58d3-7ac0-a9d2-135725c8fbeb', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58d3-7ac0-a9d2-a88193b67115', '019b8d62-7a92-73f7-8c4b-bbd6b67e8afe', '019b8dd0-58d3-7ac0-a9d2-135725c8fbeb', '0', '0', '0', '0', 'queued', '', '', NULL, NULL);

DELETE FROM hookline.erasures;
INSERT INTO hookline.erasures (scope, subject, id) VALUES
('acme', 'erased', '019b8dd0-58d2-70c4-af61-80ff57013167');

DELETE FROM hookline.events;
INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, reason, catalog, trace, data) VALUES
('019b8d62-7a8e-7ae5-89e2-c1e520e00327', '1767603600014682', '0', 'acme', 'booking.retired', 'rejected', 'rejected', 'rejected', 'the catalogue has no event type "booking.retired"; the choices are booking.created', '9a8787259a0a5b360fed9fa9f4caa77ef60dab089c603ed7422ef4d9e4c68d97', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7a97-7b0e-95db-5b68a2ef6fae', '1767603600023691', '0', 'acme', 'booking.created', 'delivered', 'delivered', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7aac-7449-8416-316a47884a23', '1767603600044282', '0', 'acme', 'booking.created', 'failed', 'failed', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58aa-7a93-9205-b1e3653216a5', '1767610800298669', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139322d373039662d626333652d316338383561343663316534222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58aa-7abc-8a16-b8f036c38233', '1767610800298672', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139322d373366372d386334622d626264366236376538616665222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58aa-7ac8-9e11-62cace1acc70', '1767610800298675', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139302d373438662d613239352d623765636234643836353564222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58b9-7897-ad35-7d36102b75e6', '1767610800313537', '0', 'acme', 'booking.created', 'retrying', 'retrying', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58c3-79ce-9d5b-1415156fae88', '1767610800323616', '0', '_system', 'subscription.disabled', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386464302d353862382d376236632d393261632d303530323836323330666131222c22686f7374223a22686f6f6b732e746573743a3138303830222c22726561736f6e223a2261646d696e5f616374696f6e227d'),
('019b8dd0-58cf-79a1-8da0-5e4c0d09ee82', '1767614400335599', '1767614400335599', 'acme', 'booking.created', 'scheduled', 'scheduled', 'scheduled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58d0-7953-9349-cfe2664506f2', '1767610800336896', '1767614400336581', 'acme', 'booking.created', 'cancelled', 'cancelled', 'cancelled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58d1-784d-a5b5-fa3b16672ae4', '1767610800337520', '0', 'acme', 'booking.created', 'erased', 'erased', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58d2-761c-a725-a4733da94f27', '1767610800338382', '0', 'acme', 'booking.created', 'unrouted', 'unrouted', 'pending', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58d3-7ac0-a9d2-135725c8fbeb', '1767610800339672', '0', 'acme', 'booking.created', 'queued', 'queued', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d');

DELETE FROM hookline.keys;
INSERT INTO hookline.keys (id, hash, kind, role, scope, origin, expires_at) VALUES
('019b8dd0-58d4-771a-982f-791f0ead53cc', E'\\x0d33788bd22502890bda1ed95677ba9de74afeb81a28c5fbf9ddf5024716958f', 'key', 'admin', 'acme', '019b8dd0-58d4-771a-982f-791f0ead53cc', '0'),
('019b8dd0-58d4-7e18-9ec6-5c2ea5b3ea06', E'\\x670d1b911e77de4c0b972c3c78aeddd83e66ac7d2a6d249f7a773de978447a07', 'key', 'operator', '', '019b8dd0-58d4-7e18-9ec6-5c2ea5b3ea06', '0'),
('019b8dd0-58d5-7014-8e44-5008ba4c8d5f', E'\\x9f621eef1ae74979433999320c8cef97aca1c00a9f20fb7c472df78844d12162', 'key', 'publisher', '', '019b8dd0-58d5-7014-8e44-5008ba4c8d5f', '0'),
('019b8dd0-58d5-7147-8219-3e3271a2fd7d', E'\\x39ea403a081318c661e8ba2ab70df8216579589f9795011c22a919979a7a558f', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700341080'),
('019b8dd0-58d5-76d9-bdb9-282b73d203bf', E'\\xfe523db08108e0df1ca71d12620f28e37016fa35f423d3da95e68da30f102174', 'session', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767639600341428'),
('019b8dd0-58d5-7b33-966e-6704495e0bbb', E'\\x28971f406c52339f094ca6f559ebbb691965ccf440a27bd7a17755866a62815e', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700341700');

DELETE FROM hookline.meta;
INSERT INTO hookline.meta (name, value) VALUES
('enabled', 'true'),
('format', '1'),
('key_check', 'CG4hfs/EqUfFzfzRCQ9NYAb6SSR+g2sXqcy3FA=='),
('retention', '2592000000000');

DELETE FROM hookline.nodes;

DELETE FROM hookline.notices;
INSERT INTO hookline.notices (id, scope, subscription_id, kind, reason, message, once, mail_to, mail_at) VALUES
('019b8d62-7aa2-7624-84bb-2de2dbefda8e', 'acme', '00000000-0000-0000-0000-000000000000', 'event.rejected', '', 'Events of type booking.retired were rejected. They are tried again when the catalogue changes.', 'acme event.rejected booking.retired 2026-01-05
', '', '0'),
('019b8dd0-58aa-7a93-9205-b1e3653216a5', 'acme', '019b8d62-7a92-709f-bc3e-1c885a46c1e4', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58aa-7a93-9205-b1e3653216a5', '', '0'),
('019b8dd0-58aa-7abc-8a16-b8f036c38233', 'acme', '019b8d62-7a92-73f7-8c4b-bbd6b67e8afe', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58aa-7abc-8a16-b8f036c38233', '', '0'),
('019b8dd0-58aa-7ac8-9e11-62cace1acc70', 'acme', '019b8d62-7a90-748f-a295-b7ecb4d8655d', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58aa-7ac8-9e11-62cace1acc70', 'ops@example.com', '1767610800298000'),
('019b8dd0-58c3-79ce-9d5b-1415156fae88', 'acme', '019b8dd0-58b8-7b6c-92ac-050286230fa1', 'subscription.disabled', 'admin_action', 'Webhooks to hooks.test:18080 were turned off because an operator disabled the subscription.', '019b8dd0-58c3-79ce-9d5b-1415156fae88', '', '0');

DELETE FROM hookline.replays;
INSERT INTO hookline.replays (id, subscription_id, scope, since, until, reached, queued, done, touched_at) VALUES
('019b8dd0-58d5-7e76-b150-8f3d66e594fb', '019b8d62-7a90-748f-a295-b7ecb4d8655d', 'acme', '1767603600000000', '1767610800341904', '00000000-0000-0000-0000-000000000000', '0', 'false', '0');

DELETE FROM hookline.scopes;
INSERT INTO hookline.scopes (name, version) VALUES
('acme', '6483224798362686601');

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
('019b8d62-7a90-748f-a295-b7ecb4d8655d', 'acme', '2', '2', 'active', '', 'true', 'false', 'http://hooks.test:18080/standard', '{"events":["booking.*"],"filters":{"inbox_ids":[7,8]},"filter_paths":{"inbox_ids":"inbox.id"},"format":"standard","signing":"both","public_key":"whpk_IWEuAS8APs8TE0tCPEAY3Wzc3DWh1APsszulVrWDGLo=","description":"Zürich''s CRM","has_query":true,"header_names":["Authorization"],"contact_email":"ops@example.com","limits":{"concurrency":20,"rate":50},"ceiling":{"concurrency":20,"rate":50}}', E'\\xf2a55696336dd9e9987e425c806ab10f23f27bd6a1d01eeb808efeb34f33380b56958cc2c106de47348823865e3cc9e63789ea16fe15804af630a9205b0fdb7c92d68bcc6e904640704789649f6d95d0123744c5cce9abcc0693f684d31237946730df67b61088b48e9d6cd2a36c1537b2f688323994c7a9d62dc585a8edf272ba224ede4434ef4c9287410c6a40c8f4140f186630627d377e6cf1191545fcc52904dffa70c80b325c2cd097091616b26f92b87c31ff362b79690520db6a59b65e75411468c0501de6bcdf4184662db63878a3680e585f83c185c343fd5c909aacbfb25c808e2a39a7a425abe3b9591db585c683470ffc928ad9487cf43318dd8a0e1bde65267d3b74979ebf05e3035b6474ea270bdd0bff8d5659c2843a2546651da80300ca0765241200b11907d7a05f4031392984f3ed2707', E'\\xe79bd9a2ff527c70a7a5cbf8a47c18ad8b743e99dcf2e37d53971b724e44cf2d44619fab15f8edb046166ba60fe5f2dba8cc74b8362e313a3d77a95a6f1b38c8ab97d0fd570807cd992f61b6d3afc9856b38aad183c590d1eeaee3eb2072dd6a26cb307c2dd67331d70d3b09cfb0', 'standard', 'f0f57155e4e1b1bd776beb24548c5d757a1ae9ce69cfb827db17c964a70460ac', '1767603600018732', '1767603600046784', '1767610800315391', 'false', '1767610800298658'),
('019b8d62-7a92-709f-bc3e-1c885a46c1e4', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/hex', '{"events":["booking.*"],"format":"hex","signing":"hmac","public_key":"whpk_eUE3NJju5vJ1dWD1TpYrwkfQyif1r2XhoNbavC3qSCU=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xa78a67adf0af045af19b633d058f68d0d32492809f0901cce8c9bbe0db6f5cb7a08b4a86fa905d6a14e924738cc4fc984ccf153239e0522c5e5d38a100d016c9ea99fa852ba6d1f48580ab48d35022c6b2e0813a16885712428ce4a732189174e7d4e54611d78eecfec0e2e50f88c20f4d9333b4e69c8aaaeb4103ec87de463494633d6da28a775960225c268ab3328eb5f5299c9c01316253d607f72f82', E'\\x1a2fd2747150a3f6ef55e5f922cc630b9aade5bcffe634d80030e15b54a994e2d1d8c37a399e68da2da5746d3759579f4e5085eb223625c896f0663bd111709cdf4b4234eac34b4ff99ccea1b91027ab126a1423f8d9d94584e591e0135fd61c559d202cf7b48d2e2676301cdec3', 'hex', '289ee71dc12cbd59dabb69f29bc1c5aa3a5efc6b53e70102cd7ad8e8ef4d0059', '1767603600018000', '1767603600045932', '1767610800315060', 'false', '1767610800298658'),
('019b8d62-7a92-73f7-8c4b-bbd6b67e8afe', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/x-webhook', E'{"events":["booking.*"],"template":"{\\"inbox\\":{{inbox.id}}}","format":"x-webhook","signing":"hmac","public_key":"whpk_lyfdqV/cD9pkfzOIRayd/vxdDYEaL68hkoJFa1qJ9K8=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xbbcb998a2b025eff959bfa81f0c17dc4a8d6d40c8f3f605ffdc676621f326fa4eaa8d55ddcaa56bd80ca393fd95d82c49ee44f1cd0c631a0a2bed507a229a7b8ae7c530fe4fefc11c83dcd503dc5debb85eabfd5a4c915a754b4828a7fe8d4164d23ab24bf49e5ec812f83601f5f327b0ffb4a5863f763049f5104b94631f95b323f5fd853eb1ee3dfd5cb584f4369ddfcf8a5522a03f5503b8fc4f0eb23', E'\\xe607253ae44f27b90d2864e9595b654b2ec71b2ae41dc635263e0020b1fd1dc142556988e5acd91db09f2199e6173fc794335ee3ae0667fc49cd329ef80ccb71e2b061bf2581aa7ffad7fd6640eb785148961710effbf6658d6cbf842387d6b9f33a897be696f1b47446180315e3', 'x-webhook', 'a57a3d581a95900650a517877b0cee7db0c7c452efc6455b362271b4114cca22', '1767603600018000', '1767603600045932', '1767610800315060', 'false', '1767610800298658'),
('019b8dd0-58b7-7d6c-889c-9703a67abfb7', 'acme', '2', '2', 'paused', '', 'true', 'false', 'http://hooks.test:18080/paused', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_91IRnRavSbKqQENhNdPloGwSSst87zk6/PlOSEZUdeo=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x8933fab7b6ce118a204a33fd8e4423f503e1b5ec084cec27349eba9947bcdda6f20184b7f128605869300721aef8af3ceffadab52be78010c8d6a3b029d1718f2f6a86ee067c245bf8d1b27d60bb9f228c79e9792d3ea12ce65c303d5bf21fef4c47864f355616eccefcf2061a1e539d7d9c7107daaf0ac914cb1211522fda5491d3ce89f4acb6a3f1bc8bb5a448d60ddb58581573bb120158439198d3a7bb', E'\\xe8abd3f0a1bc1dd963bb16c9e3028b42037576932fb8fd03a811af93e83aaff2b57d5989fd7ae5073f3e3d5f871b2e73be95937a4e15870b5382206ceb9bf4d799d829eaf6750704608cf0fba8f6c794288b805cbd26def87923107ae81e09b2ca4a876b37ee054d4fbbeb994122', 'paused', '3488200e2ba617d2ed852a7a49beb5822585aba2b604b2018410e96de5f8f054', '1767610800317697', '1767610800315391', '1767610800315391', 'false', '0'),
('019b8dd0-58b8-7b6c-92ac-050286230fa1', 'acme', '2', '2', 'disabled', 'admin_action', 'true', 'false', 'http://hooks.test:18080/disabled', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_6KobQ1Oo9iPW0sAXMNdTwIrEpRWQNOkWl71UFHf1uZw=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xbd03e3bb21b70923dac5535f7a6d2c48a78a63d9eafc0735a29dee6e0ed0a0a0b60995d6cd1073a644ed8953ad64660eba9a556548802ad73dd2b4ed72661a32991d54364851be9704be2e02c70f58f7b41da6a9032ff464d85359a4370cf0c083275d918fd68aa10a4ec6f181aa25482613486e1bf3ddbe8329f26bfe3bb5ac119c34f1bd5363dbfe64a69a1390ab971ef11c77b8ab2b5709d25afd55b42b', E'\\x454a700a1a4080a0aae01b6d30a8858ffa901fb598a58b656dce81fd28d2ce566b90012a6d4502e74c9e8a83d9ccaa954440134e2468c52a10252be7df5ead00f62a3109f1e02e3b7d13f790459ff148315b2621f0ddc01473d79e425668cb1c32cfb6550c7ef14346763ba1c93b', 'disabled', 'ceca734f5c19f6102b024f2713e28b633ca3d5882d09ce6ae8a5586bd2b71a33', '1767610800323421', '1767610800315391', '1767610800315391', 'false', '0'),
('019b8dd0-58b9-7200-aafd-39783bf8d8ce', 'acme', '2', '1', 'deleted', '', 'false', 'false', '', '{"events":null,"format":"","signing":"","limits":{"concurrency":0,"rate":0},"ceiling":{"concurrency":0,"rate":0}}', NULL, NULL, '', '', '1767610800333070', '0', '0', 'false', '0'),
('019b8dd0-58c6-77c6-b8a0-78fa0cfc1e43', 'acme', '1', '1', 'pending', '', 'false', 'false', 'http://hooks.test:18080/unverified', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_XjzW9VZEXiP/f4YhzVXOa7x8tjsdWgxLUdVMXYaGrwg=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x4d95723f99fe1b01e4d7fb91feb0688cd8c7d28afe1a4f8364098b47347a6c47467f353f3358da405cf6e380ed332edda3a0aad6ef0b548e9a7f49164cdff9a99ee11134e6c6b5401ad4bb8ca3685cf102f983e967912fc9f23b2d5a788347cacc95d81aa1c0e1ad90c0491ecc1d75c88d76f1bf017493b4e2e1899edf06c69e936a779675dee269d3bae4c8e20a6c89d0f162c53eebe1a29821338d6ab013', E'\\x842321075a1b58d0d888e2c68a40083308e0849dda321fcc217fe9ed3dfa3fe7fa6348aa22cffd7a87422317985d0f703d02b2414ff6a5d45bdb4f2f9ae981b6ebae21b1d3ac3f1b1f60a58a64ce5c14cbc6d8a66a08588b5ff8d45f7a799f0b11f17ceeb9adc59f454ebd99da7c', 'unverified', 'fdb7c0b7bf89d4b0525b3ee882221df8557e2575b360d4172506325efc6c9842', '1767610800326000', '0', '0', 'false', '0');
