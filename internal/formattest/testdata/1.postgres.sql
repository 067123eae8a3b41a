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
('019b8d62-7afb-76ed-bcda-516c225d5ca2', '019b8d62-7acf-79d2-aab0-239b95ba2435', '019b8d62-7afb-76ed-bcda-72f7b7e77897', '0', '0', '1', '1', 'requeued', '1767603600133187,1,200,
', '', NULL, NULL),
('019b8d62-7afb-76ed-bcda-57c870a5b9cb', '019b8d62-7aaf-72a7-ae68-253fc742c15c', '019b8d62-7afb-76ed-bcda-72f7b7e77897', '0', '0', '1', '0', 'delivered', '1767603600132769,1,200,
', '', NULL, NULL),
('019b8d62-7afb-76ed-bcda-f602cdead673', '019b8d62-7ad9-724d-92ba-84f57a0daee4', '019b8d62-7afb-76ed-bcda-72f7b7e77897', '0', '0', '1', '0', 'delivered', '1767603600133312,1,200,
', '', NULL, NULL),
('019b8d62-7b10-78ed-b65b-224d8e9307f9', '019b8d62-7ad9-724d-92ba-84f57a0daee4', '019b8d62-7b10-78ed-b65b-a6b8f49ea91d', '0', '0', '2', '0', 'failed', '1767603600152690,0,500,http_status
1767610800418844,0,500,http_status
', '', NULL, NULL),
('019b8d62-7b10-78ed-b65b-838733dc6841', '019b8d62-7aaf-72a7-ae68-253fc742c15c', '019b8d62-7b10-78ed-b65b-a6b8f49ea91d', '0', '0', '2', '0', 'failed', '1767603600152731,0,500,http_status
1767610800418915,0,500,http_status
', '', NULL, NULL),
('019b8d62-7b10-78ed-b65b-852361248d28', '019b8d62-7acf-79d2-aab0-239b95ba2435', '019b8d62-7b10-78ed-b65b-a6b8f49ea91d', '0', '0', '2', '0', 'failed', '1767603600152607,0,500,http_status
1767610800419024,0,500,http_status
', '', NULL, NULL),
('019b8dd0-5948-7d74-a071-14dad5943f0d', '019b8dd0-5943-7d64-816c-edc08a765a7f', '019b8dd0-5948-7d74-a071-f91a5fe26572', '0', '0', '1', '0', 'skipped', '1767610800465073,2,500,http_status
', '', NULL, NULL),
('019b8dd0-5948-7d74-a071-7def25efcb96', '019b8d62-7ad9-724d-92ba-84f57a0daee4', '019b8dd0-5948-7d74-a071-f91a5fe26572', '1767614613762969', '0', '1', '0', 'waiting', '1767610800465007,1,500,http_status
', '', NULL, NULL),
('019b8dd0-5948-7d74-a071-93208f5e9d75', '019b8dd0-5947-7e7e-8d88-6a3ad0bcf807', '019b8dd0-5948-7d74-a071-f91a5fe26572', '1767614587355733', '0', '1', '0', 'waiting', '1767610800465356,2,500,http_status
', '', NULL, NULL),
('019b8dd0-5948-7d74-a071-967eb67f0810', '019b8dd0-5946-729b-af27-6f64e99d6d62', '019b8dd0-5948-7d74-a071-f91a5fe26572', '0', '0', '1', '0', 'skipped', '1767610800465258,2,500,http_status
', '', NULL, NULL),
('019b8dd0-5948-7d74-a071-da81ca584147', '019b8d62-7acf-79d2-aab0-239b95ba2435', '019b8dd0-5948-7d74-a071-f91a5fe26572', '1767614760204594', '0', '1', '0', 'waiting', '1767610800464924,1,500,http_status
', '', NULL, NULL),
('019b8dd0-5948-7d74-a071-dc2598a0a42e', '019b8d62-7aaf-72a7-ae68-253fc742c15c', '019b8dd0-5948-7d74-a071-f91a5fe26572', '1767614612691260', '0', '1', '0', 'waiting', '1767610800464646,2,500,http_status
', '', NULL, NULL),
('019b8dd0-597d-73ca-ad05-a464781851cc', '019b8dd0-597c-7953-a590-fdec53bb1e15', '019b8dd0-597d-73ca-ad05-59882ba34fd9', '1767610801601442', '0', '1', '0', 'probing', '1767610800520115,0,500,http_status
', 'verification', 'webhook.verification', E'\\x7b22737562736372697074696f6e5f6964223a2230313962386464302d353937632d373935332d613539302d666465633533626231653135227d'),
('019b8dd0-59ab-7a31-bbbc-1645ad615626', '019b8dd0-597c-7953-a590-fdec53bb1e15', '019b8dd0-59ab-7a31-bbbc-eba9feda4833', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-59ab-7a31-bbbc-6f5c84d7e6d7', '019b8d62-7ad9-724d-92ba-84f57a0daee4', '019b8dd0-59ab-7a31-bbbc-eba9feda4833', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-59ab-7a31-bbbc-c8326b606c06', '019b8d62-7acf-79d2-aab0-239b95ba2435', '019b8dd0-59ab-7a31-bbbc-eba9feda4833', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-59ab-7a31-bbbc-ce963998896f', '019b8d62-7aaf-72a7-ae68-253fc742c15c', '019b8dd0-59ab-7a31-bbbc-eba9feda4833', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-59b7-7c0c-871f-0d9106ea0df8', '019b8dd0-597c-7953-a590-fdec53bb1e15', '019b8dd0-59b7-7c0c-871f-f07d555113ed', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-59b7-7c0c-871f-74882f5cbd09', '019b8d62-7ad9-724d-92ba-84f57a0daee4', '019b8dd0-59b7-7c0c-871f-f07d555113ed', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-59b7-7c0c-871f-d3e6c0eb37d8', '019b8d62-7acf-79d2-aab0-239b95ba2435', '019b8dd0-59b7-7c0c-871f-f07d555113ed', '0', '1767610800567738', '1', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-59b7-7c0c-871f-d5429213d2b1', '019b8d62-7aaf-72a7-ae68-253fc742c15c', '019b8dd0-59b7-7c0c-871f-f07d555113ed', '0', '0', '0', '0', 'queued', '', '', NULL, NULL);

DELETE FROM hookline.erasures;
INSERT INTO hookline.erasures (scope, subject, id) VALUES
('acme', 'erased', '019b8dd0-59ad-769f-a975-42f10f88bd68');

DELETE FROM hookline.events;
INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, reason, catalog, trace, data) VALUES
('019b8d62-7aab-76c8-9bb1-7ca5a33b85a3', '1767603600043428', '0', 'acme', 'booking.retired', 'rejected', 'rejected', 'rejected', 'the catalogue has no event type "booking.retired"; the choices are booking.created', '9a8787259a0a5b360fed9fa9f4caa77ef60dab089c603ed7422ef4d9e4c68d97', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7afb-76ed-bcda-72f7b7e77897', '1767603600123437', '0', 'acme', 'booking.created', 'delivered', 'delivered', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7b10-78ed-b65b-a6b8f49ea91d', '1767603600144561', '0', 'acme', 'booking.created', 'failed', 'failed', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-5923-7b06-b9dc-40444cc2b83a', '1767610800419706', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376164392d373234642d393262612d383466353761306461656534222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-5923-7b64-a917-51594c645d9a', '1767610800419714', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376161662d373261372d616536382d323533666337343263313563222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-5923-7b78-9a5c-a8e121752d11', '1767610800419719', '0', '_system', 'subscription.failing', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376163662d373964322d616162302d323339623935626132343335222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-5948-7d74-a071-f91a5fe26572', '1767610800456844', '0', 'acme', 'booking.created', 'retrying', 'retrying', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-596d-7d85-845e-b9701ff4deaf', '1767610800493862', '0', '_system', 'subscription.disabled', 'scope/acme', '', 'routed', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386464302d353934362d373239622d616632372d366636346539396436643632222c22686f7374223a22686f6f6b732e746573743a3138303830222c22726561736f6e223a2261646d696e5f616374696f6e227d'),
('019b8dd0-59a2-7b95-98d2-2e6af8dcb014', '1767614400546704', '1767614400546704', 'acme', 'booking.created', 'scheduled', 'scheduled', 'scheduled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-59a4-7fd7-9240-144320c4e5f1', '1767610800550120', '1767614400548981', 'acme', 'booking.created', 'cancelled', 'cancelled', 'cancelled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-59ab-7a31-bbbc-eba9feda4833', '1767610800555642', '0', 'acme', 'booking.created', 'erased', 'erased', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-59b0-710a-97c1-53b9e899ad69', '1767610800560071', '0', 'acme', 'booking.created', 'unrouted', 'unrouted', 'pending', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-59b7-7c0c-871f-f07d555113ed', '1767610800567758', '0', 'acme', 'booking.created', 'queued', 'queued', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d');

DELETE FROM hookline.keys;
INSERT INTO hookline.keys (id, hash, kind, role, scope, origin, expires_at) VALUES
('019b8dd0-59ba-767a-949d-9a87fddc18e0', E'\\xcdd773aa3712fac615d3ae91f5a4b9718383d9ad692517819cdcf51245ed1810', 'key', 'admin', 'acme', '019b8dd0-59ba-767a-949d-9a87fddc18e0', '0'),
('019b8dd0-59bb-7b43-904f-176184c61890', E'\\x25a004468956132032e3a911817b0ac0e9f4b486b3e880d14fdc8aaca2ecd38e', 'key', 'operator', '', '019b8dd0-59bb-7b43-904f-176184c61890', '0'),
('019b8dd0-59bb-7fdf-891f-15e7cdc61515', E'\\x016496e42961d69edc191241a8f927b406736c7384ac7471b8436c045f67f8ed', 'key', 'publisher', '', '019b8dd0-59bb-7fdf-891f-15e7cdc61515', '0'),
('019b8dd0-59bc-744d-9a55-1ccfd6117069', E'\\xa00a862106e457ea2e06aa3d0f66e75734d56511c33e2205f069b2cc5c4077b3', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700572269'),
('019b8dd0-59bf-7c10-bbd6-83e72f991113', E'\\x361ffed3c8c08e82ceb52f179d6e5146cd7e3b85da01cd5290c74ec3334b3b77', 'session', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767639600575753'),
('019b8dd0-59c0-7774-ad36-5e21039747af', E'\\x680eafdad851bf9c74774db6111fdf43c5b87a38ddbc10e9355649d32602f7ff', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700576465');

DELETE FROM hookline.meta;
INSERT INTO hookline.meta (name, value) VALUES
('enabled', 'true'),
('format', '1'),
('key_check', '4z4qJGpNHZcB1SqbxpCy+V2U0P3/AazftobHuQ=='),
('retention', '2592000000000');

DELETE FROM hookline.nodes;

DELETE FROM hookline.notices;
INSERT INTO hookline.notices (id, scope, subscription_id, kind, reason, message, once, mail_to, mail_at) VALUES
('019b8d62-7aeb-7635-950d-52994d6a7286', 'acme', '00000000-0000-0000-0000-000000000000', 'event.rejected', '', 'Events of type booking.retired were rejected. They are tried again when the catalogue changes.', 'acme event.rejected booking.retired 2026-01-05
', '', '0'),
('019b8dd0-5923-7b06-b9dc-40444cc2b83a', 'acme', '019b8d62-7ad9-724d-92ba-84f57a0daee4', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-5923-7b06-b9dc-40444cc2b83a', '', '0'),
('019b8dd0-5923-7b64-a917-51594c645d9a', 'acme', '019b8d62-7aaf-72a7-ae68-253fc742c15c', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-5923-7b64-a917-51594c645d9a', 'ops@example.com', '1767610800419000'),
('019b8dd0-5923-7b78-9a5c-a8e121752d11', 'acme', '019b8d62-7acf-79d2-aab0-239b95ba2435', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-5923-7b78-9a5c-a8e121752d11', '', '0'),
('019b8dd0-596d-7d85-845e-b9701ff4deaf', 'acme', '019b8dd0-5946-729b-af27-6f64e99d6d62', 'subscription.disabled', 'admin_action', 'Webhooks to hooks.test:18080 were turned off because an operator disabled the subscription.', '019b8dd0-596d-7d85-845e-b9701ff4deaf', '', '0');

DELETE FROM hookline.replays;
INSERT INTO hookline.replays (id, subscription_id, scope, since, until, reached, queued, done, touched_at) VALUES
('019b8dd0-59c1-71f7-824b-6e3506de6a65', '019b8d62-7aaf-72a7-ae68-253fc742c15c', 'acme', '1767603600000000', '1767610800577125', '00000000-0000-0000-0000-000000000000', '0', 'false', '0');

DELETE FROM hookline.scopes;
INSERT INTO hookline.scopes (name, version) VALUES
('acme', '4811134467457051325');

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
('019b8d62-7aaf-72a7-ae68-253fc742c15c', 'acme', '2', '2', 'active', '', 'true', 'false', 'http://hooks.test:18080/standard', '{"events":["booking.*"],"filters":{"inbox_ids":[7,8]},"filter_paths":{"inbox_ids":"inbox.id"},"format":"standard","signing":"both","public_key":"whpk_eV6lLQ7dZ1wEiE/TzWseos8cCc4G2UifrZ6GRBZ9FEc=","description":"Zürich''s CRM","has_query":true,"header_names":["Authorization"],"contact_email":"ops@example.com","limits":{"concurrency":20,"rate":50},"ceiling":{"concurrency":20,"rate":50}}', E'\\x28ca065eac7ce1c8e8e07649be6fdebac2f86bc45b904da6f575828faa740fd89378c4ae1e3516f66a72a53ce8ffcab1de3c8c0f0b4d6267ab67a32b919fcccbd4c53c21f7fb95a09742aa46a9241bf1db85631c8a4a125e451c0d17320363f2a5ff11d6e713294ef3b7e41f5c2f4a3e5b4a4618dc70222f025ed5a095791baafbe9e1b151c27cbe51e2600240c84a420d7c6e64c4f7b83e49b5e4d3ae33dc291c60c0567f50acc98bd2e4816ea7d9eaaa5644caed4e61b5cc1e0eb15a22492de5f7f5b6ffdeef058a465b2aab446d85aa49c3e22f4f2a4bd908d23bd253baf6d1b6f287b62b36c3ab11670387a8a0ae211c292984fa72cbfcdb1ce259fe316766e8fa5f003465d3ab779347739b177119bc10207ed52abf7135a123720265fc68f47bc0e0deb844c0aaf62e72131f8606571fbf4ffdc3fa496a', E'\\xcb543d2d5e1d58221a9521f8cc58cc28a8823269650f73d8ed2efcd9fc0a66001439f5a661ec2a8da370ca2ab99147a8a3d3c1e096c2567ad95c482f237206a50a2282d21cdd50163f9571f331c1b6e159467d7c80d891e32aa681202a16914cd432102d860fe8e03a7e593b3340', 'standard', 'f0f57155e4e1b1bd776beb24548c5d757a1ae9ce69cfb827db17c964a70460ac', '1767603600097972', '1767603600158928', '1767610800469202', 'false', '1767610800419686'),
('019b8d62-7acf-79d2-aab0-239b95ba2435', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/hex', '{"events":["booking.*"],"format":"hex","signing":"hmac","public_key":"whpk_b8oJytncVBQTxLpewFdJ/rS91HqfrMRmxEzK9t6r7t8=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x120105f46e9ed4eef6caae70da7750d2318884a04b62e840b9a6a396899019eafd6b1c3eb5ee766cfaabd6c949da6e1ff3172edded291216ed8079945d3c969f40583a253146912560e547fa6e5f4c7554e1395781c0b60036b286b7b312c7f9248b40026b20cf34f69e32db8d5566ed030aeea995636ebb89c919c2083b7e48085241dd3512ad30429328524168b308e50069e165ebb97ce5eefe0d9eb2', E'\\xfb6f0bd4a6b6e9f3c6ba74624b906ef9cbc225f288240aa07bb8113e34160b9cfc13e6c83c44adeb47a987101274c604d922cfe4fb86407d3e28656d89eb2f3c0129b7a743b679afb22f1e22cbbe789b3dedf5867e18c1925fb9c61b45eb25c0e5d78e842ce61f57715c88000c6a', 'hex', '289ee71dc12cbd59dabb69f29bc1c5aa3a5efc6b53e70102cd7ad8e8ef4d0059', '1767603600079000', '1767603600153385', '1767610800469202', 'false', '1767610800419686'),
('019b8d62-7ad9-724d-92ba-84f57a0daee4', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/x-webhook', E'{"events":["booking.*"],"template":"{\\"inbox\\":{{inbox.id}}}","format":"x-webhook","signing":"hmac","public_key":"whpk_eabfL8ycwwAb9zWQhfZ0ox67xUOzVAGnbGrp+z3JVFM=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xc2ccae9489e9bce7f2e6b5a5beb83964dbf6e3717ef615aac67baffa74e953cdec13ad64c2e85fd8a58956bbed76371c8109f2f74811f5b37c9da2d4450d5510edebe498935b3f4cdcfd8928a2c58c1ed5e6d8cebc47360938380b9ac28c8bac1e41d14b1d7a7a0a85556b2bfe20747cf7a8277afbc912cf3ce46af01c2ca094420aaebb0f2ed23c63632d76a948191dbb212d9e0c9375420c7aec05bbfe', E'\\x5a3920051706ccb6a51f6c5993aae2142f94aa7e4b79b6ca050a08c7b54613f1897206c5b43fab83a1d5d97172c8573c910ce4149e5d4c10e9ed52b97036cf9a8e4c61db34f00fb6a1a15b264bf3da2215888f5b1037c8f4d9bbc903b6391ddc4185a178ed3e0eb576f077f88de3', 'x-webhook', 'a57a3d581a95900650a517877b0cee7db0c7c452efc6455b362271b4114cca22', '1767603600089000', '1767603600158928', '1767610800469202', 'false', '1767610800419686'),
('019b8dd0-5943-7d64-816c-edc08a765a7f', 'acme', '2', '2', 'paused', '', 'true', 'false', 'http://hooks.test:18080/paused', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_D8voZGvhRlXWTuqKzDGsHh/73DdAK3cpSVWSZsClQAI=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x037440807caa84b145d8ce173a54dbf5a47a66da390ca20a22f4765809591bda316cd2abace35be0ca003f53a464462526590dfaefd162a4bd55e75345d1d53d342b557cffd2c9a33aff180317964286d13be04126dc91c972ca4f1dd6e3dbd113c08457f78377172cc21b64fc211ebd717598b74d915039f4dd5733ccb2d3c5ce20cbfb23656caec7581cca3027bac4541333cb4315150ad2484c385e0ddd', E'\\x22a6d546ae173b55017555e991da9ffb546f739129e79e5ec65740d35fa3550602e77ba1af970e84ea6058638212e7adea0941e85700ac595ac220513ac1d3711986f6c6300c5fe430f8515f2f7263db3fa0c91924f2b66e3cc866965a824dc0267249388aaab06a96bfee1dee6b', 'paused', '3488200e2ba617d2ed852a7a49beb5822585aba2b604b2018410e96de5f8f054', '1767610800474527', '1767610800471633', '1767610800471633', 'false', '0'),
('019b8dd0-5946-729b-af27-6f64e99d6d62', 'acme', '2', '2', 'disabled', 'admin_action', 'true', 'false', 'http://hooks.test:18080/disabled', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_PNyeIGXKvM4kG+n9yUZ6LSG54p+gqWgh3gcF9Az+W6c=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x83d915298dfd2dbe80e821ca39b7ce641c7aaf2dfd3fe702efee6d324ad7cd6260dec539145b24875afa1e943e007bc64a403e392813ceb645e272db43ef8aee0c605107aa3f447084a11276fdbeed1f44319beeb29234498d1019673f8ee95e60f8d9634da62ee387ab45da4c262c6b853ce699ce018e0c369c2cdb1dd09a60e2dec998b9bc8c117bc7def7b2a37310fb65a562c2f3329f5c18e76f61fbf0', E'\\x33561c754dd86d3fac09012894eb9637568ee3ce24e9712e2bd7252f9c95ddd3703ea815d4c7a19bf6beaf332c49bd22f6a465cb54a38c6247ace73c8cfea037899d2ec774579d28fbd49cb86035f5ac482a5234fee2ac3996b3e182e5ee66f313288529eca4e325ed24b8a2b332', 'disabled', 'ceca734f5c19f6102b024f2713e28b633ca3d5882d09ce6ae8a5586bd2b71a33', '1767610800493134', '1767610800471633', '1767610800471633', 'false', '0'),
('019b8dd0-5947-7e7e-8d88-6a3ad0bcf807', 'acme', '2', '1', 'deleted', '', 'false', 'false', '', '{"events":null,"format":"","signing":"","limits":{"concurrency":0,"rate":0},"ceiling":{"concurrency":0,"rate":0}}', NULL, NULL, '', '', '1767610800534217', '0', '0', 'false', '0'),
('019b8dd0-597c-7953-a590-fdec53bb1e15', 'acme', '1', '1', 'pending', '', 'false', 'false', 'http://hooks.test:18080/unverified', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_w5cjEVCTmTly12wMvs2fUH1D18N17R0Ra/uUMtqtFfE=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x01edd0a1f0f6a04f784390b9c92a2467545350f00375da0a18faec3d0f1ef3a302d757ce10a0b19154bdd380dcd6dd06799f5a780fc515a7175a122d39dd9fe67309f19fe2101195b79ab76952e90f5c4fac5a2ef21054616ff38c8f7a37174c839f9bd27f718487cb53d139048527f33c33a1a6f486f7f41deaf2b4463cc970cf0580b9d3ecb3a0837669c6f510abdc43d521f305328652f6ef76da6a77b0', E'\\xef7fb7621ca74500d793e6760b78549d118809341c1c82f2a5703a88a94125560bc5a5850bec3c6b165b6171660da579d27fbd8db888be93b64e8cfed62796d23cbd95f6c88d37e840f82a9827330b057473485e516ba2858619748ea0616387c2dd02b8c0584650a0f1e69d7b71', 'unverified', 'fdb7c0b7bf89d4b0525b3ee882221df8557e2575b360d4172506325efc6c9842', '1767610800508000', '0', '0', 'false', '0');
