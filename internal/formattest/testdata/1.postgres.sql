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
('019b8d62-7b73-7389-af06-7a3376391364', '019b8d62-7afa-7160-a323-d94bedad9b0d', '019b8d62-7b73-7389-af06-a3789b948869', '0', '0', '1', '0', 'delivered', '1767603600262727,0,200,
', '', NULL, NULL),
('019b8d62-7b73-7389-af06-e33d349d4565', '019b8d62-7b0e-7f85-8d41-4045af09cd0c', '019b8d62-7b73-7389-af06-a3789b948869', '0', '0', '1', '0', 'delivered', '1767603600263800,2,200,
', '', NULL, NULL),
('019b8d62-7b73-7389-af06-e4d79102c6b2', '019b8d62-7b08-71a5-9530-47af0a964edb', '019b8d62-7b73-7389-af06-a3789b948869', '0', '0', '1', '1', 'requeued', '1767603600263716,2,200,
', '', NULL, NULL),
('019b8d62-7b94-77ae-9c82-7246c81ecfd4', '019b8d62-7afa-7160-a323-d94bedad9b0d', '019b8d62-7b94-77ae-9c82-ab0d25b354d9', '0', '0', '2', '0', 'failed', '1767603600290230,0,500,http_status
1767610800573435,0,500,http_status
', '', NULL, NULL),
('019b8d62-7b94-77ae-9c82-eb488aba99d5', '019b8d62-7b0e-7f85-8d41-4045af09cd0c', '019b8d62-7b94-77ae-9c82-ab0d25b354d9', '0', '0', '2', '0', 'failed', '1767603600290657,0,500,http_status
1767610800565348,0,500,http_status
', '', NULL, NULL),
('019b8d62-7b94-77ae-9c82-eca22f251a02', '019b8d62-7b08-71a5-9530-47af0a964edb', '019b8d62-7b94-77ae-9c82-ab0d25b354d9', '0', '0', '2', '0', 'failed', '1767603600290156,0,500,http_status
1767610800573354,0,500,http_status
', '', NULL, NULL),
('019b8dd0-59e9-70f5-a244-572b37f210de', '019b8dd0-59e7-7d12-ac7c-d4f17bf8d728', '019b8dd0-59e9-70f5-a244-83da4c0ac7f6', '0', '0', '1', '0', 'skipped', '1767610800620097,0,500,http_status
', '', NULL, NULL),
('019b8dd0-59e9-70f5-a244-5a91a1a75cfb', '019b8d62-7afa-7160-a323-d94bedad9b0d', '019b8dd0-59e9-70f5-a244-83da4c0ac7f6', '1767614622126138', '0', '1', '0', 'waiting', '1767610800619054,0,500,http_status
', '', NULL, NULL),
('019b8dd0-59e9-70f5-a244-7c0584dcd19a', '019b8dd0-59e8-7791-9382-ffdfc8d6166c', '019b8dd0-59e9-70f5-a244-83da4c0ac7f6', '1767614595562618', '0', '1', '0', 'waiting', '1767610800620320,0,500,http_status
', '', NULL, NULL),
('019b8dd0-59e9-70f5-a244-c39fe3030afa', '019b8d62-7b0e-7f85-8d41-4045af09cd0c', '019b8dd0-59e9-70f5-a244-83da4c0ac7f6', '1767614468718578', '0', '1', '0', 'waiting', '1767610800618957,0,500,http_status
', '', NULL, NULL),
('019b8dd0-59e9-70f5-a244-c475469c892d', '019b8d62-7b08-71a5-9530-47af0a964edb', '019b8dd0-59e9-70f5-a244-83da4c0ac7f6', '1767614607859199', '0', '1', '0', 'waiting', '1767610800619219,0,500,http_status
', '', NULL, NULL),
('019b8dd0-59e9-70f5-a244-d2594b1d68e0', '019b8dd0-59e6-7ff7-bf4a-51830717af16', '019b8dd0-59e9-70f5-a244-83da4c0ac7f6', '0', '0', '1', '0', 'skipped', '1767610800620155,0,500,http_status
', '', NULL, NULL),
('019b8dd0-5a4a-7d4b-ab31-09606c03a489', '019b8dd0-5a46-762d-b0d2-b6ee62f71db8', '019b8dd0-5a4a-7d4b-ab31-bf8e0ef4b931', '1767610801820918', '0', '1', '0', 'probing', '1767610800764366,0,500,http_status
', 'verification', 'webhook.verification', E'\\x7b22737562736372697074696f6e5f6964223a2230313962386464302d356134362d373632642d623064322d623665653632663731646238227d'),
('019b8dd0-5ac6-78f5-9c87-48e49c98fa63', '019b8d62-7b0e-7f85-8d41-4045af09cd0c', '019b8dd0-5ac6-78f5-9c87-08a13391376f', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5ac6-78f5-9c87-4f0e390779b4', '019b8d62-7b08-71a5-9530-47af0a964edb', '019b8dd0-5ac6-78f5-9c87-08a13391376f', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5ac6-78f5-9c87-be4f51662ad7', '019b8dd0-5a46-762d-b0d2-b6ee62f71db8', '019b8dd0-5ac6-78f5-9c87-08a13391376f', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5ac6-78f5-9c87-d1eade3cac62', '019b8d62-7afa-7160-a323-d94bedad9b0d', '019b8dd0-5ac6-78f5-9c87-08a13391376f', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5aef-732f-ad22-02c0d2e3f6bb', '019b8d62-7b08-71a5-9530-47af0a964edb', '019b8dd0-5aef-732f-ad22-456fd875b860', '0', '1767610800879187', '1', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5aef-732f-ad22-052a777c756c', '019b8d62-7b0e-7f85-8d41-4045af09cd0c', '019b8dd0-5aef-732f-ad22-456fd875b860', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5aef-732f-ad22-9c2435d8236d', '019b8d62-7afa-7160-a323-d94bedad9b0d', '019b8dd0-5aef-732f-ad22-456fd875b860', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-5aef-732f-ad22-f381ba82a5d8', '019b8dd0-5a46-762d-b0d2-b6ee62f71db8', '019b8dd0-5aef-732f-ad22-456fd875b860', '0', '0', '0', '0', 'queued', '', '', NULL, NULL);

DELETE FROM hookline.erasures;
INSERT INTO hookline.erasures (scope, subject, id) VALUES
('acme', 'erased', '019b8dd0-5ac8-762d-ba19-edb151860ea6');

DELETE FROM hookline.events;
INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, reason, catalog, trace, data) VALUES
('019b8d62-7af3-781c-8de7-5c2d6cb9042a', '1767603600115511', '0', 'acme', 'booking.retired', 'rejected', 'rejected', 'rejected', 'the catalogue has no event type "booking.retired"; the choices are booking.created', '9a8787259a0a5b360fed9fa9f4caa77ef60dab089c603ed7422ef4d9e4c68d97', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7b73-7389-af06-a3789b948869', '1767603600243224', '0', 'acme', 'booking.created', 'delivered', 'delivered', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7b94-77ae-9c82-ab0d25b354d9', '1767603600276482', '0', 'acme', 'booking.created', 'failed', 'failed', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-59be-7d53-a206-85d3e4793d81', '1767610800574848', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376230652d376638352d386434312d343034356166303963643063222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-59c5-7a5a-88d1-7a49a93d2801', '1767610800581664', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376230382d373161352d393533302d343761663061393634656462222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-59c5-7ab4-8163-dcd2a4f1ed79', '1767610800581671', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376166612d373136302d613332332d643934626564616439623064222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-59e9-70f5-a244-83da4c0ac7f6', '1767610800617061', '0', 'acme', 'booking.created', 'retrying', 'retrying', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5a2b-74b0-911a-a912d1eafdcb', '1767610800683325', '0', '_system', 'subscription.disabled', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386464302d353965372d376431322d616337632d643466313762663864373238222c22686f7374223a22686f6f6b732e746573743a3138303830222c22726561736f6e223a2261646d696e5f616374696f6e227d'),
('019b8dd0-5ab5-78f9-9941-4c338e6a3ce6', '1767614400821550', '1767614400821550', 'acme', 'booking.created', 'scheduled', 'scheduled', 'scheduled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5ab6-7947-9592-dd2ae00bc15d', '1767610800826716', '1767614400822576', 'acme', 'booking.created', 'cancelled', 'cancelled', 'cancelled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5ac6-78f5-9c87-08a13391376f', '1767610800838564', '0', 'acme', 'booking.created', 'erased', 'erased', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5ad3-7dae-af0f-b93ebd8da1dc', '1767610800851860', '0', 'acme', 'booking.created', 'unrouted', 'unrouted', 'pending', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5aef-732f-ad22-456fd875b860', '1767610800879202', '0', 'acme', 'booking.created', 'queued', 'queued', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d');

DELETE FROM hookline.keys;
INSERT INTO hookline.keys (id, hash, kind, role, scope, origin, expires_at) VALUES
('019b8dd0-5afe-71e3-a6d8-9a7adfd8f0b1', E'\\x1b9147644d563b42d47bbfdc5ff5dbd021415ac015a8a354d4bb06cd2274f9f3', 'key', 'admin', 'acme', '019b8dd0-5afe-71e3-a6d8-9a7adfd8f0b1', '0'),
('019b8dd0-5b03-73f3-98b5-00504cd55769', E'\\xd899e9027a3048aec174046311f1877843d44a81f8ba368ee455176dc4279421', 'key', 'operator', '', '019b8dd0-5b03-73f3-98b5-00504cd55769', '0'),
('019b8dd0-5b03-7893-b3fd-7f11fadf3138', E'\\x7141fdbe6278b306b0545eccf8853a7d19b5ee36bf5646287847f88d1a16d7e5', 'key', 'publisher', '', '019b8dd0-5b03-7893-b3fd-7f11fadf3138', '0'),
('019b8dd0-5b03-7c76-8f24-db6fb0ee4491', E'\\x74cd50c3644dfeb6155d750752c8f18992f18a2155239499f22c7bf7b5371ef8', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700899779'),
('019b8dd0-5b08-7c7a-bcee-c8b89a3a0241', E'\\x93a9e859af93b1735a259b2956db55a85dd6402d10caa943f049a1e125ba7d6b', 'session', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767639600904780'),
('019b8dd0-5b09-773b-980c-fec012d0226a', E'\\xbf0b34b6e9f30bb559fd3112a0ff5dc2dda1d0e75b2cffda061f762a712d3b68', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700905452');

DELETE FROM hookline.meta;
INSERT INTO hookline.meta (name, value) VALUES
('enabled', 'true'),
('format', '1'),
('key_check', 'vW6zXylZZtcX6Zjg++RWXSOxkPv67PXhBbv4xA=='),
('retention', '2592000000000');

DELETE FROM hookline.nodes;

DELETE FROM hookline.notices;
INSERT INTO hookline.notices (id, scope, subscription_id, kind, reason, message, once, mail_to, mail_at) VALUES
('019b8d62-7b67-727a-9e75-f75428ab55f3', 'acme', '00000000-0000-0000-0000-000000000000', 'event.rejected', '', 'Events of type booking.retired were rejected. They are tried again when the catalogue changes.', 'acme event.rejected booking.retired 2026-01-05
', '', '0'),
('019b8dd0-59be-7d53-a206-85d3e4793d81', 'acme', '019b8d62-7b0e-7f85-8d41-4045af09cd0c', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-59be-7d53-a206-85d3e4793d81', '', '0'),
('019b8dd0-59c5-7a5a-88d1-7a49a93d2801', 'acme', '019b8d62-7b08-71a5-9530-47af0a964edb', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-59c5-7a5a-88d1-7a49a93d2801', '', '0'),
('019b8dd0-59c5-7ab4-8163-dcd2a4f1ed79', 'acme', '019b8d62-7afa-7160-a323-d94bedad9b0d', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-59c5-7ab4-8163-dcd2a4f1ed79', 'ops@example.com', '1767610800581000'),
('019b8dd0-5a2b-74b0-911a-a912d1eafdcb', 'acme', '019b8dd0-59e7-7d12-ac7c-d4f17bf8d728', 'subscription.disabled', 'admin_action', 'Webhooks to hooks.test:18080 were turned off because an operator disabled the subscription.', '019b8dd0-5a2b-74b0-911a-a912d1eafdcb', '', '0');

DELETE FROM hookline.replays;
INSERT INTO hookline.replays (id, subscription_id, scope, since, until, reached, queued, done, touched_at) VALUES
('019b8dd0-5b0b-7326-9cbf-b5453f09244f', '019b8d62-7afa-7160-a323-d94bedad9b0d', 'acme', '1767603600000000', '1767610800907199', '00000000-0000-0000-0000-000000000000', '0', 'false', '0');

DELETE FROM hookline.scopes;
INSERT INTO hookline.scopes (name, version) VALUES
('acme', '810464904390563797');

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
('019b8d62-7afa-7160-a323-d94bedad9b0d', 'acme', '2', '2', 'active', '', 'true', 'false', 'http://hooks.test:18080/standard', '{"events":["booking.*"],"filters":{"inbox_ids":[7,8]},"filter_paths":{"inbox_ids":"inbox.id"},"format":"standard","signing":"both","public_key":"whpk_EXV4qSuxZGg6LDHSTodWOn5qfo7g3ADwSYqDGMAn0Hw=","description":"Zürich''s CRM","has_query":true,"header_names":["Authorization"],"contact_email":"ops@example.com","limits":{"concurrency":20,"rate":50},"ceiling":{"concurrency":20,"rate":50}}', E'\\xcd832134e8a1cd9b47c7a8fc326a062ba62d029ae1eb082fc4ef9556dc470e08c64733850125d6a8f6dd495c63b35137f463ef9c361c8bebb98fb0bb22fcb98809a8aed97b34df85fc671f9f0a58705d63888a51539789dccb52ddad95e8137c73b3432dc9e404db6641272e0e1df6a8ee76bff6e65daaa3bbc7fbab0f066edf30de2f89b45e96cf0d5a81d1593b979740801acc53fc25bbaa896040c207969afd79dc7d0a69de739968f9a9bd0fe64a3e9ba64d6bed9241cf64b9ef2f1a5e3c2570a45601fad6235200b899c0851816705ff62c037753f96da89ece27e53bc781c214b24ab43db52e668bfc9b129e0884e7078f96ddba8beac36cb1f0db79533c969f8ca6cc0b948b44d7b525279b615510f0ba121aab2d986403950cd4c956335f1b62be6c506808da5a6e191f00bbbf8201658a2ec6874f74', E'\\x53f6f9ed57f39cc5d8043c285e34052912c72dbfee90a8d4d74955d8d9994e2de3df494c1bbd0895b73fe927bb8675c7648e1b5aea6022473d555305ad75018ce74cae2a558fc5d637535ca6ecd9369bf5207cf54531d509e8521818b90156d05ce6cbf618d4fc1b7e6392560c72', 'standard', 'f0f57155e4e1b1bd776beb24548c5d757a1ae9ce69cfb827db17c964a70460ac', '1767603600172852', '1767603600293291', '1767610800623314', 'false', '1767610800581643'),
('019b8d62-7b08-71a5-9530-47af0a964edb', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/hex', '{"events":["booking.*"],"format":"hex","signing":"hmac","public_key":"whpk_ybWDWIH3DmcEUJSzOg8bcOkQwFU5EJH2WzUvOPV868o=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x1e616b993abbe9df80da0e1c3aff43062dc6c87c8c9890adb5dfd32ed6461acfbaaf18b3cba7a2c067fbec06711ab08473c0c3b6112a241d56e7b21652a6439c405c64ced6613a09bb8f0ba46c7dbcde34a2b3eeedfcff1c0774108e4d8245ce332ad7ce142f1244a27baf00730ea778f1f8142d645077e686eba74accc04187363e9b59bf8034ca0f5416368036d7e1caa08c85c974f2e1d77300a78c93', E'\\xcd7c3b701bee99be2694d3620e8c1ee2024c2a4a1e2e3ffc20d158e241c86583bf2adb666e2cbcab3a70b00ff8b6f14d4de749bebda5e1eae4ea02aad71c4875cd45a4bb9d5c87d495b5ac71290475dbb52b7ef60209c58330340f9a5dac556c50d37a25143c27f4de3c651cb1ea', 'hex', '289ee71dc12cbd59dabb69f29bc1c5aa3a5efc6b53e70102cd7ad8e8ef4d0059', '1767603600136000', '1767603600293291', '1767610800623955', 'false', '1767610800581643'),
('019b8d62-7b0e-7f85-8d41-4045af09cd0c', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/x-webhook', E'{"events":["booking.*"],"template":"{\\"inbox\\":{{inbox.id}}}","format":"x-webhook","signing":"hmac","public_key":"whpk_ER7Hf1/F8a/sN2WLUeyJBStZcj9iRGHOjUTXiKvuhRo=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x4f3790f199f9e0afabecef157fde22cf773b5830efced29afaa8ca676055f9bbafbb6436fda0bdacf3e6eba6cbcbc0bedf9f8d59493d8c59588975828636b979902d36930c28d2392ce26bf6814b51c4eb01daf16136dcb07cfebf03ca61d8392580997d9aa6372719804895c25cca262bec06b0a412491f8ac03ed83acb370de5ec1e47241f0677acc274ddaf91c339f3b903b37afa868dbe94041aaf25', E'\\xb4756b335a027a4d1927e82dcc21b48377ab56c7f916fb1ddc94b5fabde5732ec4b22211d4a8238bfd74cf4a4dc7445424edb4726369612f3c3cc921477125168b2cf3b2676c70e26d40602e2f82382e29f439d626c248fa059d0eec7090e699d7dfb75e023ca0aec246f0e3b00d', 'x-webhook', 'a57a3d581a95900650a517877b0cee7db0c7c452efc6455b362271b4114cca22', '1767603600142000', '1767603600300746', '1767610800623314', 'false', '1767610800574828'),
('019b8dd0-59e6-7ff7-bf4a-51830717af16', 'acme', '2', '2', 'paused', '', 'true', 'false', 'http://hooks.test:18080/paused', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_oNYb1fVOt3urd53JALusZU/Fv9A24NdNPFVDsb4kTJk=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x9b431005b94682b487d46f63de89c33f74651c9510998df224d95e7ffb2366359bb9362b31ee783dcf6be0c03e12d3c1cf1765218d1c34333b24bd2a4000b428544c9c1c5c0424444a1e6415d38b5b0de57fab4b1467a51d81ff75acaf5133e5aade35d9a4497fb5258bd6b37699b443a1705edc8c6a970bc236decb17081fd7ce99a87a4eebb4569f78c17d9161d1fe23c7722d32f1d5054f3d961715dd3b', E'\\xc057773bcb1ce472db4cc5ee099bae2f17c613615a4a525366b8ec4012e248cb5fadcd106b749b0f4b7a7a4e7f11d6a3403681c1964048a8cd8ff4914c97ee2768c7cebd3504c6abbe5092f333b46d714120e7ad0732746dce198d8384371b9d710e2bb37abaf70020f9eca9e7bb', 'paused', '3488200e2ba617d2ed852a7a49beb5822585aba2b604b2018410e96de5f8f054', '1767610800626808', '1767610800623955', '1767610800623955', 'false', '0'),
('019b8dd0-59e7-7d12-ac7c-d4f17bf8d728', 'acme', '2', '2', 'disabled', 'admin_action', 'true', 'false', 'http://hooks.test:18080/disabled', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_MUY+/7esEl1QxI2KYTtz2QlG1vbbcc9FyZ9pWEyxofc=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x5aacdc085d710175cd87c3157fcc01e6bf7b621cc8561ec812a55a67436af22368bbbea6f7a300c75dd7b5797c0a3cf7e5e1eb84840da539a9f7f9e16b5471c2cf08c668c31b3720f18de46f252fa63e621ccc3b32bbfc53d6f25b393ab26247c01991d2310c2f0732513997bb5436deb651c8fc179a823af1fc650cf98390cc5a464c7df8c1ed2a08a9449d1113ce44cf1065acf16c3c1b79d14af465350d', E'\\x0908373367ae47e5e090df2e0cdb15c4223b09d34bb2600eee7ccaddf74c0ef0b3429d2e94252dd287224a7b4b09f276787a6013f55241b4f463be2c8ee002ba27bce7c6c310b57129926b10a9c51ddd7cf3b6e8e22d5a8f8c57afb57efb84cce1d51852894591c2e71e60bb7b51', 'disabled', 'ceca734f5c19f6102b024f2713e28b633ca3d5882d09ce6ae8a5586bd2b71a33', '1767610800681688', '1767610800623955', '1767610800623955', 'false', '0'),
('019b8dd0-59e8-7791-9382-ffdfc8d6166c', 'acme', '2', '1', 'deleted', '', 'false', 'false', '', '{"events":null,"format":"","signing":"","limits":{"concurrency":0,"rate":0},"ceiling":{"concurrency":0,"rate":0}}', NULL, NULL, '', '', '1767610800804322', '0', '0', 'false', '0'),
('019b8dd0-5a46-762d-b0d2-b6ee62f71db8', 'acme', '1', '1', 'pending', '', 'false', 'false', 'http://hooks.test:18080/unverified', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_0wfrEBWOoc6PkxfWfGTdkNfmpRXiEK7WOCO/NquceLM=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x685e634ff0c4d59e948623174fc8429a85705079ddfcca2549f3c6e26b56036a7b2a9a9134e39e32d09667b093f03e43662aa57dac6e03199c3e7ae62f3ce8fa2f695f301ccca6646d8e201a7217d2b57e18ca474c4501e70629a8957832b156d4f5b55ed38c3a48665f435574e1a4c9765daaf1292849c7be033b9a76e77f90fc33fe1e28e13cfcfae760a85ff3d3a216ebd114ec6cdbd96b418591f33bc0', E'\\x30921aa8a232326ce5beb4fdc8677ecfd5a4e81e1779f1e33a09540fd1f7a4a54867e87b797729def53e894bd3f75c75423eb013e81f72c495006a0ad6ad96c927fd0e8ff2bb842dc650e47bbfd9c66c5c44dbd75bb776f3836394cac9f1c1d8beb2911d2ce4f1cf33afc534490e', 'unverified', 'fdb7c0b7bf89d4b0525b3ee882221df8557e2575b360d4172506325efc6c9842', '1767610800710000', '0', '0', 'false', '0');
