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
CREATE INDEX hookline_events_by_scope ON hookline.events (scope, id, type, due_at);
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
('019b8d62-7b5b-78f5-8c1a-001c7b45a362', '019b8d62-7b1e-7a45-88dc-6b9cd058659f', '019b8d62-7b5b-78f5-8c1a-6b80ab1dc6fd', '0', '0', '1', '0', 'delivered', '1767603600229228,6,200,
', '', NULL, NULL),
('019b8d62-7b5b-78f5-8c1a-94f7cbbc1a2f', '019b8d62-7b0f-7e31-83eb-ff7760a1dcd2', '019b8d62-7b5b-78f5-8c1a-6b80ab1dc6fd', '0', '0', '1', '1', 'requeued', '1767603600226198,1,200,
', '', NULL, NULL),
('019b8d62-7b5b-78f5-8c1a-bc9c89f6f13a', '019b8d62-7adf-7e45-a695-d71c22eb37c7', '019b8d62-7b5b-78f5-8c1a-6b80ab1dc6fd', '0', '0', '1', '0', 'delivered', '1767603600226440,0,200,
', '', NULL, NULL),
('019b8d62-7b82-7ca3-8d06-508afbe18d12', '019b8d62-7b0f-7e31-83eb-ff7760a1dcd2', '019b8d62-7b82-7ca3-8d06-affd9b4051c0', '0', '0', '2', '0', 'failed', '1767603600274867,0,500,http_status
1767610800554634,0,500,http_status
', '', NULL, NULL),
('019b8d62-7b82-7ca3-8d06-78e1b9ab6607', '019b8d62-7adf-7e45-a695-d71c22eb37c7', '019b8d62-7b82-7ca3-8d06-affd9b4051c0', '0', '0', '2', '0', 'failed', '1767603600274955,0,500,http_status
1767610800554730,0,500,http_status
', '', NULL, NULL),
('019b8d62-7b82-7ca3-8d06-c4614b18345f', '019b8d62-7b1e-7a45-88dc-6b9cd058659f', '019b8d62-7b82-7ca3-8d06-affd9b4051c0', '0', '0', '2', '0', 'failed', '1767603600275394,0,500,http_status
1767610800559546,0,500,http_status
', '', NULL, NULL),
('019b8dd0-59c9-7a28-ae08-3b754139e88d', '019b8dd0-59c4-708f-9717-9f4e88a898b9', '019b8dd0-59c9-7a28-ae08-a43bc9917034', '0', '0', '1', '0', 'skipped', '1767610800589327,16,500,http_status
', '', NULL, NULL),
('019b8dd0-59c9-7a28-ae08-5b4ca930ace6', '019b8d62-7b0f-7e31-83eb-ff7760a1dcd2', '019b8dd0-59c9-7a28-ae08-a43bc9917034', '1767614595662631', '0', '1', '0', 'waiting', '1767610800587016,19,500,http_status
', '', NULL, NULL),
('019b8dd0-59c9-7a28-ae08-7327eb7a47f3', '019b8d62-7adf-7e45-a695-d71c22eb37c7', '019b8dd0-59c9-7a28-ae08-a43bc9917034', '1767614532773593', '0', '1', '0', 'waiting', '1767610800586823,19,500,http_status
', '', NULL, NULL),
('019b8dd0-59c9-7a28-ae08-9bf75719682f', '019b8dd0-59c4-7b06-a1d2-3fcc9e88181b', '019b8dd0-59c9-7a28-ae08-a43bc9917034', '1767614635093236', '0', '1', '0', 'waiting', '1767610800589588,16,500,http_status
', '', NULL, NULL),
('019b8dd0-59c9-7a28-ae08-a587d12c30b7', '019b8dd0-59c1-7ca3-9da6-01bc18bd4083', '019b8dd0-59c9-7a28-ae08-a43bc9917034', '0', '0', '1', '0', 'skipped', '1767610800588704,17,500,http_status
', '', NULL, NULL),
('019b8dd0-59c9-7a28-ae08-cfa719c915ab', '019b8d62-7b1e-7a45-88dc-6b9cd058659f', '019b8dd0-59c9-7a28-ae08-a43bc9917034', '1767614539214803', '0', '1', '0', 'waiting', '1767610800586708,19,500,http_status
', '', NULL, NULL),
('019b8dd0-5a40-746a-8468-0d03ea154d5b', '019b8dd0-5a3e-7d78-9fa2-b6fc7c8c40d5', '019b8dd0-5a40-746a-8468-bbff96990d8e', '1767610801802855', '0', '1', '0', 'probing', '1767610800738266,0,500,http_status
', 'verification', 'webhook.verification', E'\\x7b22737562736372697074696f6e5f6964223a2230313962386464302d356133652d376437382d396661322d623666633763386334306435227d'),
('019b8dd0-5a82-7d7c-a276-124b43ee3075', '019b8dd0-5a3e-7d78-9fa2-b6fc7c8c40d5', '019b8dd0-5a82-7d7c-a276-a4b73f6270a0', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5a82-7d7c-a276-5bc05fc3ac72', '019b8d62-7b0f-7e31-83eb-ff7760a1dcd2', '019b8dd0-5a82-7d7c-a276-a4b73f6270a0', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5a82-7d7c-a276-73ab1d894767', '019b8d62-7adf-7e45-a695-d71c22eb37c7', '019b8dd0-5a82-7d7c-a276-a4b73f6270a0', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5a82-7d7c-a276-cf2bef3a153f', '019b8d62-7b1e-7a45-88dc-6b9cd058659f', '019b8dd0-5a82-7d7c-a276-a4b73f6270a0', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5a9a-7aed-a6f2-72ecb5321c25', '019b8d62-7b1e-7a45-88dc-6b9cd058659f', '019b8dd0-5a9a-7aed-a6f2-1970656a79ba', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5a9a-7aed-a6f2-af8c19e6396f', '019b8dd0-5a3e-7d78-9fa2-b6fc7c8c40d5', '019b8dd0-5a9a-7aed-a6f2-1970656a79ba', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5a9a-7aed-a6f2-ce6c47814e7d', '019b8d62-7adf-7e45-a695-d71c22eb37c7', '019b8dd0-5a9a-7aed-a6f2-1970656a79ba', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5a9a-7aed-a6f2-e60705cba568', '019b8d62-7b0f-7e31-83eb-ff7760a1dcd2', '019b8dd0-5a9a-7aed-a6f2-1970656a79ba', '0', '1767610800794671', '1', '0', 'queued', '', '', NULL, NULL);

DELETE FROM hookline.erasures;
INSERT INTO hookline.erasures (scope, subject, id) VALUES
('acme', 'erased', '019b8dd0-5a84-73fb-b58f-7e68628166ad');

DELETE FROM hookline.events;
INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, reason, catalog, trace, data) VALUES
('019b8d62-7ada-73b2-b42c-127af4ff5215', '1767603600090314', '0', 'acme', 'booking.retired', 'rejected', 'rejected', 'rejected', 'the catalogue has no event type "booking.retired"; the choices are booking.created', '9a8787259a0a5b360fed9fa9f4caa77ef60dab089c603ed7422ef4d9e4c68d97', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7b5b-78f5-8c1a-6b80ab1dc6fd', '1767603600219563', '0', 'acme', 'booking.created', 'delivered', 'delivered', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7b82-7ca3-8d06-affd9b4051c0', '1767603600258794', '0', 'acme', 'booking.created', 'failed', 'failed', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-59b3-7866-af20-9231b072b513', '1767610800563547', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376230662d376533312d383365622d666637373630613164636432222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-59b3-78d9-813e-305da019277d', '1767610800563555', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376164662d376534352d613639352d643731633232656233376337222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-59b5-73e3-9d64-1b49ae180046', '1767610800565259', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376231652d376134352d383864632d366239636430353836353966222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-59c9-7a28-ae08-a43bc9917034', '1767610800585637', '0', 'acme', 'booking.created', 'retrying', 'retrying', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5a26-70c8-a33e-596b493de989', '1767610800678069', '0', '_system', 'subscription.disabled', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386464302d353963342d373038662d393731372d396634653838613839386239222c22686f7374223a22686f6f6b732e746573743a3138303830222c22726561736f6e223a2261646d696e5f616374696f6e227d'),
('019b8dd0-5a7c-7133-91ea-ae1605e19304', '1767614400764060', '1767614400764060', 'acme', 'booking.created', 'scheduled', 'scheduled', 'scheduled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5a7d-7a2d-9cf1-3aab51f99b2c', '1767610800766239', '1767614400765630', 'acme', 'booking.created', 'cancelled', 'cancelled', 'cancelled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5a82-7d7c-a276-a4b73f6270a0', '1767610800770848', '0', 'acme', 'booking.created', 'erased', 'erased', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5a88-708b-a5f5-e59bc210a725', '1767610800776039', '0', 'acme', 'booking.created', 'unrouted', 'unrouted', 'pending', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5a9a-7aed-a6f2-1970656a79ba', '1767610800794687', '0', 'acme', 'booking.created', 'queued', 'queued', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d');

DELETE FROM hookline.keys;
INSERT INTO hookline.keys (id, hash, kind, role, scope, origin, expires_at) VALUES
('019b8dd0-5aa3-78bc-98fb-5d2751bc10a9', E'\\xa4ce80c74f20c28fbed3219116dfd747465f1b708d0af8b0e288e68fcefe4170', 'key', 'admin', 'acme', '019b8dd0-5aa3-78bc-98fb-5d2751bc10a9', '0'),
('019b8dd0-5aa4-7e28-bd5a-b838f55f27ff', E'\\xb7d5d4b8d26fc2762973958dc0be88394f33e3b29fc0fd25950f347341e1d7fb', 'key', 'operator', '', '019b8dd0-5aa4-7e28-bd5a-b838f55f27ff', '0'),
('019b8dd0-5aa7-719d-a2a5-f29f4b7b4a47', E'\\x94fec9f55bbe3a4f2992222fd67a8185c3094858e7662dfa7d3fbdfe8bb08fe2', 'key', 'publisher', '', '019b8dd0-5aa7-719d-a2a5-f29f4b7b4a47', '0'),
('019b8dd0-5aa7-7537-920f-ccfdd3ea923f', E'\\x22f3238caaba477f3a6b242b72a715e7a6cb8f7f65115b8203fef51d792e74f5', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700807325'),
('019b8dd0-5aa8-7424-9d9a-9b03a451bace', E'\\xf7b56b08bc668124077e0eb306b5b0a61cbac83424c7931bce02d4181eff804b', 'session', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767639600808259'),
('019b8dd0-5aa8-7c4d-9177-b3d0a4876512', E'\\xdaebd90b01841cf8454912468960614d7c0d897c06ab1ba63c59b8d1e43b1eee', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700808769');

DELETE FROM hookline.meta;
INSERT INTO hookline.meta (name, value) VALUES
('enabled', 'true'),
('format', '1'),
('key_check', 'mThaaJ8hh0zAqgQb7SC6UUBfVhflmJdW3psJgQ=='),
('retention', '2592000000000');

DELETE FROM hookline.nodes;

DELETE FROM hookline.notices;
INSERT INTO hookline.notices (id, scope, subscription_id, kind, reason, message, once, mail_to, mail_at) VALUES
('019b8d62-7b43-7b0a-9378-beab0abdf126', 'acme', '00000000-0000-0000-0000-000000000000', 'event.rejected', '', 'Events of type booking.retired were rejected. They are tried again when the catalogue changes.', 'acme event.rejected booking.retired 2026-01-05
', '', '0'),
('019b8dd0-59b3-7866-af20-9231b072b513', 'acme', '019b8d62-7b0f-7e31-83eb-ff7760a1dcd2', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-59b3-7866-af20-9231b072b513', '', '0'),
('019b8dd0-59b3-78d9-813e-305da019277d', 'acme', '019b8d62-7adf-7e45-a695-d71c22eb37c7', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-59b3-78d9-813e-305da019277d', 'ops@example.com', '1767610800563000'),
('019b8dd0-59b5-73e3-9d64-1b49ae180046', 'acme', '019b8d62-7b1e-7a45-88dc-6b9cd058659f', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-59b5-73e3-9d64-1b49ae180046', '', '0'),
('019b8dd0-5a26-70c8-a33e-596b493de989', 'acme', '019b8dd0-59c4-708f-9717-9f4e88a898b9', 'subscription.disabled', 'admin_action', 'Webhooks to hooks.test:18080 were turned off because an operator disabled the subscription.', '019b8dd0-5a26-70c8-a33e-596b493de989', '', '0');

DELETE FROM hookline.replays;
INSERT INTO hookline.replays (id, subscription_id, scope, since, until, reached, queued, done, touched_at) VALUES
('019b8dd0-5aa9-7276-be89-5e301f2f8514', '019b8d62-7adf-7e45-a695-d71c22eb37c7', 'acme', '1767603600000000', '1767610800809155', '00000000-0000-0000-0000-000000000000', '0', 'false', '0');

DELETE FROM hookline.scopes;
INSERT INTO hookline.scopes (name, version) VALUES
('acme', '6861593496625959463');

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
('019b8d62-7adf-7e45-a695-d71c22eb37c7', 'acme', '2', '2', 'active', '', 'true', 'false', 'http://hooks.test:18080/standard', '{"events":["booking.*"],"filters":{"inbox_ids":[7,8]},"filter_paths":{"inbox_ids":"inbox.id"},"format":"standard","signing":"both","public_key":"whpk_wPvWAYYercVJGBP1RIjbMdjkrPcagY+2snmRKAv6Ia8=","description":"Zürich''s CRM","has_query":true,"header_names":["Authorization"],"contact_email":"ops@example.com","limits":{"concurrency":20,"rate":50},"ceiling":{"concurrency":20,"rate":50}}', E'\\xcb0a35249f08cc216880c4e7a1a374fc1ad23bbcaa43c990983093277f1e49ece0481dc3cef7847c22d61317c3ef1ee4ad5e8212742b9e64c749f0bbba41409e33415eaa3a203f6c9c51a5b62ee692c98649824e1c4f21cd187d3830496bdb838f78cd34a561731213836461cc17533438eaaf5632f63ced043cc1421843ded36d0179a747121cf9bcd95a62f3162da914f56b6a1bb6a911344cc194c5cf51013f37ed0091059ef942836e1bc1610a49c8a85dcaa043310ed81377ec6c74c4670e17ba9dd57239cb798ac0e99bb2102ea691243ab3c2d05449dc302dcd467885f3cf5fff89c5ad136f25d671cc97f21e6dab93748ba0aa9545399ca51f319a28c6500d5e8d2b0869bdd18df0b694066263bc5c9bb12135868405f33ca48d67ba68ea51064869a05d3922d9c17e0cab87763ce2b0023f8e419390', E'\\xd442bc5c02a350a8a66c155e2813568f5dd781b21eaf1b7cb427cc1715063af193d4f683a613371c9ac9c329d2244671fdea6eb943b8858c906d6ec9a5a6d2e2fde4729dddf7dbcc8b9a7c77b116ad82ffa6407ba1df90a959e8493b59ffb68686a3a4c3d9760575c29780aa4d90', 'standard', 'f0f57155e4e1b1bd776beb24548c5d757a1ae9ce69cfb827db17c964a70460ac', '1767603600176561', '1767603600288687', '1767610800607848', 'false', '1767610800563520'),
('019b8d62-7b0f-7e31-83eb-ff7760a1dcd2', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/hex', '{"events":["booking.*"],"format":"hex","signing":"hmac","public_key":"whpk_yamn+t4exo1I1iEiB5wx++DK2YmnYIsyg4sGfWb/OKA=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x4c8466ee4b426dcd4e9960e3ae6bfae6fbe5badafbbf7540908ffda5839c4a4efb2ac2fb4906769c088e97eebb8f2acf5f8cc1d64e48de22398d58332490d44dfda183b3d3bfc8926ec07c69166f76227dda5ae9209c7673d70a50d6d979fc649833a5403a1bd73261037f8a685d045631ce7fb688f6405115ccfca002bf045b757a111007c7a9fd1ac0bbaf7bea0f63e84465cf371b229237d5c87bede8', E'\\x5b5c36c1e39f4755c99cab1fa2b6a64a18d6f2e18ca95099ac3cf4855d8faeb48e6506dd4044321b0d72e15a5811c5aea70769b0617e24f17c4db10f40f5de04cffce453a7331eacb6596cb1df3e0ec72ae6d29b7cb7bcd5599eb0cfa4eec4654dc794691784ff1f41f4fc0eb6ce', 'hex', '289ee71dc12cbd59dabb69f29bc1c5aa3a5efc6b53e70102cd7ad8e8ef4d0059', '1767603600143000', '1767603600288687', '1767610800620675', 'false', '1767610800563520'),
('019b8d62-7b1e-7a45-88dc-6b9cd058659f', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/x-webhook', E'{"events":["booking.*"],"template":"{\\"inbox\\":{{inbox.id}}}","format":"x-webhook","signing":"hmac","public_key":"whpk_hBhPtaAQCLE58kJClhi/2sanU3l0pm+Z79mFJT+5irE=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xa0ef6130a16fbc769df0424ff2f4f9f1643408ab98042237e8187c84fe8ace40a546923f36d5ad2893b809abdda9b24aa051c3f36ddfe93bf8642ecfebde6bd45116fa19d89eeec89431e92e926f653c461bbb79c1a2b1585746cc8e534c9a13be36c6f4d3783dfa4d0a19707a1e3ceca1f693f488742562f5e7524ed463cdc9e3b22ab5295280d9c7c299a92d7f6e727d23cf8c74b8e2e9977289e3bdc2', E'\\x4655476fa1a7c5f2524a7652e5a77b8bce045e2c82619c3846787c6f6c33cd3f6188d724506a6d61765c1c70d7624626bec400cbf1e0a2fcf654c040f5a82745787a8abc2743d92b4ecbf22611678659bd8322b33a51012f4cc638086b90eabcb5d432665ed34abcd61b4d7a4985', 'x-webhook', 'a57a3d581a95900650a517877b0cee7db0c7c452efc6455b362271b4114cca22', '1767603600158000', '1767603600292306', '1767610800607848', 'false', '1767610800565241'),
('019b8dd0-59c1-7ca3-9da6-01bc18bd4083', 'acme', '2', '2', 'paused', '', 'true', 'false', 'http://hooks.test:18080/paused', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_oxrXaAchWILsK/1RUpqTbxL+bNveW7Pc020fScurKeY=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xef3e600379834726e0f83fe04500c21f2ef9c80d26138b579c143abde6ed3eb2ab2bbf4f5f2e1c6ca2232cfe1fe9c6520d7f1e4acdb00c590db7098a96c422f64119e784d409df162ccc3d8efedd19f6e31c724ebf95e4f9472734171a501556fd0fbea95b8b8eccd340a59ef8bebbfb6cd7f7ec5a8ccb33da2817c971d6b1e770a418cab095ea7a17eca429c4116344a783b18948100d75d6e7ce53a44843', E'\\xf4aec243009c0769244cdb20c5615136e601cf576c04d440eb4a427d3c53e6e8b5bc14b5781f042a9c4087e77fa03949097550dad6f62508f0b56b58a872cfb84d29faf58553eb6ecdafc56224b3c4dc95351a53d16a688e41e6421dd97d3a3871bef52b1fc4f465c154ed9dcd21', 'paused', '3488200e2ba617d2ed852a7a49beb5822585aba2b604b2018410e96de5f8f054', '1767610800627821', '1767610800607848', '1767610800607848', 'false', '0'),
('019b8dd0-59c4-708f-9717-9f4e88a898b9', 'acme', '2', '2', 'disabled', 'admin_action', 'true', 'false', 'http://hooks.test:18080/disabled', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_GQ+hRXwx9n4QsmyZbeYq0D6CSyDt6h2VXqeyeD0Ijt0=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xcaf78c68fc845aa70f3794b80acb9bcaec4cb3d7ac987797b360fb94513a15bdb26bde5e9972a68a14d89597ac3188f33beb68c7d101a03f7fac68d3ff0224f26db89d2da4f5ced3c30deff8f4d7284ab52a8171d7a58150c68b7ade4d646282f824489701e43fb531a212ee7cef7ce4f43d31fb3b2603cbf29b62934aff42bae2bbd68f8755290be81517683651c6e7bb3c91c2789f7aa1cb544e9029d577', E'\\x02d28ec91d9f7c68c693425091b65edf2cdb69137d37689c278738ca7dcd6c6c33231a8951344aa3d06494283bf599e62f060638cfdaa33947beadb219b4a1bacaadca72becb8dad82f59d38d9f8a1d5be5ee2acfb4bcb71123cd2b358550a26d1ed5f96444ca096be7e551075a9', 'disabled', 'ceca734f5c19f6102b024f2713e28b633ca3d5882d09ce6ae8a5586bd2b71a33', '1767610800677544', '1767610800607848', '1767610800607848', 'false', '0'),
('019b8dd0-59c4-7b06-a1d2-3fcc9e88181b', 'acme', '2', '1', 'deleted', '', 'false', 'false', '', '{"events":null,"format":"","signing":"","limits":{"concurrency":0,"rate":0},"ceiling":{"concurrency":0,"rate":0}}', NULL, NULL, '', '', '1767610800758781', '0', '0', 'false', '0'),
('019b8dd0-5a3e-7d78-9fa2-b6fc7c8c40d5', 'acme', '1', '1', 'pending', '', 'false', 'false', 'http://hooks.test:18080/unverified', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_WJi1YH9sbDHCGHEPVK6mBZd6uB6aTmmiYy+MCe8LRLc=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x4a0ffd769209c49477c797ab07a81bfbb45860d1dd6183399670b30975b970c7ecbab6585f5ce84babc01d96614dcf3b4ab2294d7ee4b9083c1fb072806c322673508b7722e5e53aea208a88dde0c3a2c4af810b45cea037ee1a76d1879b00c6d533080871286c250533e37be38f09ce3c8768f8df2be0235b6e3d12e194ac53426023a9e08b8b39688be4f59c402f048cda9d830a0888da215c95897f0a60', E'\\x79865d69791dc08e1aac268dc07b3075fe3271f93e5335ab6bf3020f23e33a88b77aa5ec2a7ba565141cfa6e0ac8b508caf15d13fd88a7b5ae5fbf89d1f073e1db4ddf124107fe1bbb8b7be86be6a06ed4a3940d8135f823443429e0861b4c9f7e82b48ecb44f4c74d5977533495', 'unverified', 'fdb7c0b7bf89d4b0525b3ee882221df8557e2575b360d4172506325efc6c9842', '1767610800702000', '0', '0', 'false', '0');
