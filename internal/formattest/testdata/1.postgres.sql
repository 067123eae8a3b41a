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
('019b8d62-7aa2-713b-ad01-30962d80d213', '019b8d62-7a91-7049-9f2c-7d6c5c3da0e6', '019b8d62-7aa2-713b-ad01-4dfa71bd72f5', '0', '0', '1', '0', 'delivered', '1767603600038927,1,200,
', '', NULL, NULL),
('019b8d62-7aa2-713b-ad01-a26694cae7cd', '019b8d62-7a93-7fd2-96bb-ef9ce5779538', '019b8d62-7aa2-713b-ad01-4dfa71bd72f5', '0', '0', '1', '1', 'requeued', '1767603600039044,0,200,
', '', NULL, NULL),
('019b8d62-7aa2-713b-ad01-b4e88236f115', '019b8d62-7a94-7cc8-a569-f912f38b83e0', '019b8d62-7aa2-713b-ad01-4dfa71bd72f5', '0', '0', '1', '0', 'delivered', '1767603600038747,1,200,
', '', NULL, NULL),
('019b8d62-7aab-7831-ab96-470a39a96242', '019b8d62-7a93-7fd2-96bb-ef9ce5779538', '019b8d62-7aab-7831-ab96-a896dcdef77a', '0', '0', '2', '0', 'failed', '1767603600044823,0,500,http_status
1767610800298692,0,500,http_status
', '', NULL, NULL),
('019b8d62-7aab-7831-ab96-51842f55749a', '019b8d62-7a94-7cc8-a569-f912f38b83e0', '019b8d62-7aab-7831-ab96-a896dcdef77a', '0', '0', '2', '0', 'failed', '1767603600044787,0,500,http_status
1767610800298756,0,500,http_status
', '', NULL, NULL),
('019b8d62-7aab-7831-ab96-d5fa80e3579c', '019b8d62-7a91-7049-9f2c-7d6c5c3da0e6', '019b8d62-7aab-7831-ab96-a896dcdef77a', '0', '0', '2', '0', 'failed', '1767603600044805,0,500,http_status
1767610800298777,0,500,http_status
', '', NULL, NULL),
('019b8dd0-58ce-7066-894a-1468c21cce79', '019b8d62-7a91-7049-9f2c-7d6c5c3da0e6', '019b8dd0-58ce-7066-894a-69049e216e9f', '1767614757043855', '0', '1', '0', 'waiting', '1767610800335179,2,500,http_status
', '', NULL, NULL),
('019b8dd0-58ce-7066-894a-86987b56fba7', '019b8d62-7a93-7fd2-96bb-ef9ce5779538', '019b8dd0-58ce-7066-894a-69049e216e9f', '1767614415224915', '0', '1', '0', 'waiting', '1767610800335067,1,500,http_status
', '', NULL, NULL),
('019b8dd0-58ce-7066-894a-88f70ba40705', '019b8dd0-58cd-77ef-87f9-e1f39585699a', '019b8dd0-58ce-7066-894a-69049e216e9f', '1767614468977022', '0', '1', '0', 'waiting', '1767610800335050,1,500,http_status
', '', NULL, NULL),
('019b8dd0-58ce-7066-894a-90166daaed7f', '019b8d62-7a94-7cc8-a569-f912f38b83e0', '019b8dd0-58ce-7066-894a-69049e216e9f', '1767614592333254', '0', '1', '0', 'waiting', '1767610800335159,1,500,http_status
', '', NULL, NULL),
('019b8dd0-58ce-7066-894a-ae8feab5c7b5', '019b8dd0-58cc-7e87-bc38-c78b7494a92a', '019b8dd0-58ce-7066-894a-69049e216e9f', '0', '0', '1', '0', 'skipped', '1767610800335338,2,500,http_status
', '', NULL, NULL),
('019b8dd0-58ce-7066-894a-cf759e1aeed5', '019b8dd0-58cb-7ae5-ae6e-a671003b804a', '019b8dd0-58ce-7066-894a-69049e216e9f', '0', '0', '1', '0', 'skipped', '1767610800335215,1,500,http_status
', '', NULL, NULL),
('019b8dd0-58de-7a8f-8d52-11538f2524c9', '019b8dd0-58de-7585-88d0-075e757214c0', '019b8dd0-58de-7a8f-8d52-160dfa573009', '1767610801361489', '0', '1', '0', 'probing', '1767610800352131,0,500,http_status
', 'verification', 'webhook.verification', E'\\x7b22737562736372697074696f6e5f6964223a2230313962386464302d353864652d373538352d383864302d303735653735373231346330227d'),
('019b8dd0-58e7-7be3-8a7b-1de63a630e49', '019b8d62-7a91-7049-9f2c-7d6c5c3da0e6', '019b8dd0-58e7-7be3-8a7b-608a665eaeaf', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e7-7be3-8a7b-67d4132cba6f', '019b8dd0-58de-7585-88d0-075e757214c0', '019b8dd0-58e7-7be3-8a7b-608a665eaeaf', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e7-7be3-8a7b-8f1683293b97', '019b8d62-7a93-7fd2-96bb-ef9ce5779538', '019b8dd0-58e7-7be3-8a7b-608a665eaeaf', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58e7-7be3-8a7b-999895d52d4f', '019b8d62-7a94-7cc8-a569-f912f38b83e0', '019b8dd0-58e7-7be3-8a7b-608a665eaeaf', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58ea-7039-b5c3-1c91dcbd89a4', '019b8d62-7a91-7049-9f2c-7d6c5c3da0e6', '019b8dd0-58ea-7039-b5c3-61fd80802942', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58ea-7039-b5c3-66a3f5f23d82', '019b8dd0-58de-7585-88d0-075e757214c0', '019b8dd0-58ea-7039-b5c3-61fd80802942', '0', '0', '0', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58ea-7039-b5c3-8e6165f7bc7a', '019b8d62-7a93-7fd2-96bb-ef9ce5779538', '019b8dd0-58ea-7039-b5c3-61fd80802942', '0', '1767610800362011', '1', '0', 'queued', '', '', NULL, NULL),
('019b8dd0-58ea-7039-b5c3-98ef730baaa2', '019b8d62-7a94-7cc8-a569-f912f38b83e0', '019b8dd0-58ea-7039-b5c3-61fd80802942', '0', '0', '0', '0', 'queued', '', '', NULL, NULL);

DELETE FROM hookline.erasures;
INSERT INTO hookline.erasures (scope, subject, id) VALUES
('acme', 'erased', '019b8dd0-58e8-728f-8dad-182d00876915');

DELETE FROM hookline.events;
INSERT INTO hookline.events (id, due_at, deliver_at, scope, type, subject, idempotency_key, state, reason, catalog, trace, data) VALUES
('019b8d62-7a8f-78ed-b1b7-06417db20480', '1767603600015560', '0', 'acme', 'booking.retired', 'rejected', 'rejected', 'rejected', 'the catalogue has no event type "booking.retired"; the choices are booking.created', '9a8787259a0a5b360fed9fa9f4caa77ef60dab089c603ed7422ef4d9e4c68d97', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7aa2-713b-ad01-4dfa71bd72f5', '1767603600034077', '0', 'acme', 'booking.created', 'delivered', 'delivered', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8d62-7aab-7831-ab96-a896dcdef77a', '1767603600043514', '0', 'acme', 'booking.created', 'failed', 'failed', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58ab-71e3-a837-a61f06cebff0', '1767610800299130', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139342d376363382d613536392d663931326633386238336530222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58ac-7008-903a-71a4078ca473', '1767610800300006', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139332d376664322d393662622d656639636535373739353338222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58ac-7020-94e3-d4dea9cdfa46', '1767610800300011', '0', '_system', 'subscription.failing', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386436322d376139312d373034392d396632632d376436633563336461306536222c22686f7374223a22686f6f6b732e746573743a3138303830227d'),
('019b8dd0-58ce-7066-894a-69049e216e9f', '1767610800334026', '0', 'acme', 'booking.created', 'retrying', 'retrying', 'routed', '', '', '', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58da-7a14-8c14-eb41ef6c123c', '1767610800346635', '0', '_system', 'subscription.disabled', 'scope/acme', '', 'pending', '', '', '', E'\\x7b2273636f7065223a2261636d65222c22737562736372697074696f6e5f6964223a2230313962386464302d353863632d376538372d626333382d633738623734393461393261222c22686f7374223a22686f6f6b732e746573743a3138303830222c22726561736f6e223a2261646d696e5f616374696f6e227d'),
('019b8dd0-58e6-7214-9f09-0c50592d455e', '1767614400358123', '1767614400358123', 'acme', 'booking.created', 'scheduled', 'scheduled', 'scheduled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58e6-7c24-8129-6a11b73d2915', '1767610800359053', '1767614400358756', 'acme', 'booking.created', 'cancelled', 'cancelled', 'cancelled', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58e7-7be3-8a7b-608a665eaeaf', '1767610800359743', '0', 'acme', 'booking.created', 'erased', 'erased', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58e8-78a7-8151-defdada1ed19', '1767610800360542', '0', 'acme', 'booking.created', 'unrouted', 'unrouted', 'pending', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d'),
('019b8dd0-58ea-7039-b5c3-61fd80802942', '1767610800362015', '0', 'acme', 'booking.created', 'queued', 'queued', 'routed', '', '', '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01', E'\\x7b227a223a2031323334353637383930313233343536373839302e31302c2022696e626f78223a7b226964223a377d2c20226e6f7465223a225ac3bc726963682773205c7530303431227d');

DELETE FROM hookline.keys;
INSERT INTO hookline.keys (id, hash, kind, role, scope, origin, expires_at) VALUES
('019b8dd0-58ea-7b1a-80fc-a8be15fd51da', E'\\x781d1cc46617d93f71718ad23371178cfc263d98042c1a58d9d76a9366c90324', 'key', 'admin', 'acme', '019b8dd0-58ea-7b1a-80fc-a8be15fd51da', '0'),
('019b8dd0-58eb-7122-bd57-6ad60a333543', E'\\x540422d231116828700532ba6b5d07821cfa4b2e119cc5de6cbce60b94821eca', 'key', 'operator', '', '019b8dd0-58eb-7122-bd57-6ad60a333543', '0'),
('019b8dd0-58eb-7374-a178-6d77aaf6ec5e', E'\\xb88b251a48c0ccdcd6f5b79b24a23f7f244d36ae69d70dd839e89e77e91aa363', 'key', 'publisher', '', '019b8dd0-58eb-7374-a178-6d77aaf6ec5e', '0'),
('019b8dd0-58eb-75f7-8168-d71ee81e6936', E'\\xa2ed3d81cc5cc81448f2e4e2f95355d646b23ad416ecb737712d11c75d11d923', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700363373'),
('019b8dd0-58eb-7e08-99cc-c008bc0c5e77', E'\\x520915a04a655a3aa8b74a4b4d404ac98f2484f655af4f3fdb0c97d4999f7f33', 'session', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767639600363876'),
('019b8dd0-58ec-7343-825c-55d59feefb33', E'\\x5c82caffac135af87bdf7e6add4c6a02e08709450a348e0e3412b54465c4853c', 'link', 'admin', 'acme', '00000000-0000-0000-0000-000000000000', '1767611700364204');

DELETE FROM hookline.meta;
INSERT INTO hookline.meta (name, value) VALUES
('enabled', 'true'),
('format', '1'),
('key_check', '79spS0SFqCrqTuMLU+zMWV5nHTtoMVHK8Ko4cA=='),
('retention', '2592000000000');

DELETE FROM hookline.nodes;

DELETE FROM hookline.notices;
INSERT INTO hookline.notices (id, scope, subscription_id, kind, reason, message, once, mail_to, mail_at) VALUES
('019b8d62-7aa1-7ff7-a1f3-5d977b5413db', 'acme', '00000000-0000-0000-0000-000000000000', 'event.rejected', '', 'Events of type booking.retired were rejected. They are tried again when the catalogue changes.', 'acme event.rejected booking.retired 2026-01-05
', '', '0'),
('019b8dd0-58ab-71e3-a837-a61f06cebff0', 'acme', '019b8d62-7a94-7cc8-a569-f912f38b83e0', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58ab-71e3-a837-a61f06cebff0', '', '0'),
('019b8dd0-58ac-7008-903a-71a4078ca473', 'acme', '019b8d62-7a93-7fd2-96bb-ef9ce5779538', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58ac-7008-903a-71a4078ca473', '', '0'),
('019b8dd0-58ac-7020-94e3-d4dea9cdfa46', 'acme', '019b8d62-7a91-7049-9f2c-7d6c5c3da0e6', 'subscription.failing', '', 'A webhook to hooks.test:18080 could not be delivered. Fix the receiver, then resend or replay what it missed.', '019b8dd0-58ac-7020-94e3-d4dea9cdfa46', 'ops@example.com', '1767610800300000'),
('019b8dd0-58da-7a14-8c14-eb41ef6c123c', 'acme', '019b8dd0-58cc-7e87-bc38-c78b7494a92a', 'subscription.disabled', 'admin_action', 'Webhooks to hooks.test:18080 were turned off because an operator disabled the subscription.', '019b8dd0-58da-7a14-8c14-eb41ef6c123c', '', '0');

DELETE FROM hookline.replays;
INSERT INTO hookline.replays (id, subscription_id, scope, since, until, reached, queued, done, touched_at) VALUES
('019b8dd0-58ec-7800-b07a-2aa2fb5c2ef7', '019b8d62-7a91-7049-9f2c-7d6c5c3da0e6', 'acme', '1767603600000000', '1767610800364501', '00000000-0000-0000-0000-000000000000', '0', 'false', '0');

DELETE FROM hookline.scopes;
INSERT INTO hookline.scopes (name, version) VALUES
('acme', '7881923498034658835');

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
('019b8d62-7a91-7049-9f2c-7d6c5c3da0e6', 'acme', '2', '2', 'active', '', 'true', 'false', 'http://hooks.test:18080/standard', '{"events":["booking.*"],"filters":{"inbox_ids":[7,8]},"filter_paths":{"inbox_ids":"inbox.id"},"format":"standard","signing":"both","public_key":"whpk_9rHm3txxRhb9cKtyZK4XBUJiKn0fL4WsV4c0wFg7DEk=","description":"Zürich''s CRM","has_query":true,"header_names":["Authorization"],"contact_email":"ops@example.com","limits":{"concurrency":20,"rate":50},"ceiling":{"concurrency":20,"rate":50}}', E'\\x81a5ccfc42122a1cf332c03e65c2b0d81ced04e460f4def43ce9efb42e7399deabf39305f24a25ce8ac5ee85f734db789210083e5c99fcee429341382c3c3377caaf4841a10b8bc7ace69e1a33600f3bbc5b1e259cc3376b84826efdd9d6c3fd1987eaed7bc31b0c45f25a77df0b03f1727e6b87f1a2b75aa11a591c4c0c20f2e93625a1460523f23897a1f0b63d34022365de9158d611be812902060b88f8c6985f4de8293f9a19de839339aeceb896a29c74ae835a850f3d7e40d73156d7fb19e5f11f9dda3b33fb6f39e485476c2f608024ee9b1f17cdf9c788462072880259b85fc63491eb880b62be4f5b775f3ceba673784ed8ccc430679eed1a501868e99d1d93c9f6c89ee9b7a266aa6bc341c85630eb8513b3eaae07c454e9cf50adc02c44d50b6f6d6e9ead2c3c91300bce1d65cd8b904c5454f22b', E'\\x836a631332aac9deb6caa37b125e1e52ca67640d10bc8062b3246ef1c83f89d528b87a893fd934858848e39124cfdb97651abced3d4bd493b41fb4358fd7cb2802ad90e6ea07daa58b40f3b289a2ab9f63a8c02d986cbb03de6c4f1ea2eb8a20f5a4e802f037aae99519f96a8e10', 'standard', 'f0f57155e4e1b1bd776beb24548c5d757a1ae9ce69cfb827db17c964a70460ac', '1767603600025222', '1767603600045663', '1767610800337893', 'false', '1767610800300001'),
('019b8d62-7a93-7fd2-96bb-ef9ce5779538', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/hex', '{"events":["booking.*"],"format":"hex","signing":"hmac","public_key":"whpk_QLHT26e6fQpaNPHR/dgiZrNnAjR3l7HekmZsApy9ZjA=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xed8e0f17afe7a6cfaa258647bd805355aaad15de0389ff168487cfdc8d11d73267d313426048f6dda806683d0fdd9b39090b6f31d50d34798a1755c62cb120a7c7339ce62149f1495ae19925cd9b2aa4048e6abff0e981ccb4f6d28e24f2f896008aaaad42163bc9910c7927fea128804b8850a79bf6d2aa39298aca849a574c24904eb9a03faa87102932e6705f992241f2129caa1dcc54b1d82688b51b', E'\\x372a0f5e82e5c347dccaa12d008933d15181dbac50957e3f348309a177cbe30380a813135fb5c7c7be2cb6014b6e86274d4ebc8577547ef9608f7178caa49a96559f419260111cf34c5552efca9225c9e52fc98d9ff16e74750d12f3269ea93c903251af33b744494069b4791a72', 'hex', '289ee71dc12cbd59dabb69f29bc1c5aa3a5efc6b53e70102cd7ad8e8ef4d0059', '1767603600019000', '1767603600045663', '1767610800337454', 'false', '1767610800300001'),
('019b8d62-7a94-7cc8-a569-f912f38b83e0', 'acme', '1', '1', 'active', '', 'true', 'false', 'http://hooks.test:18080/x-webhook', E'{"events":["booking.*"],"template":"{\\"inbox\\":{{inbox.id}}}","format":"x-webhook","signing":"hmac","public_key":"whpk_fiBL8wZ2LchogsJ87+Wec+yUopgeFFvGRBYtrqn8vWo=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xc3784dc014cb8cbec0d443891eea7667834344a661d51445219eaeddf84691bf72b308eb178c51694079b4478cf905c5c95f92dda47bffc0c923b6a6aabb96a826406d06136f8e861272178cf188e3ceeba5370a262d8ad0ca1e59939504176d9c837a379831dd847c4ed3589dd14913f9d648e32a64ed404c31112c6ede4952694f7ac7595b54a8099f4bbbc5540f6c878b93d4a35e4f6035c3d2ee0033', E'\\x62aabac2f5f4e53d34e6799987488db5082d9909079039862395e8153ca3afd8f775471b775df15eb05948ab675debfa26d0a9bc2850c8d21a761f7adfb2ca00486462ce54072399efe67e3baee4232bf3ed1a3efc83449b4bebafc52ce665d4d61636e16286975664a38c41259e', 'x-webhook', 'a57a3d581a95900650a517877b0cee7db0c7c452efc6455b362271b4114cca22', '1767603600020000', '1767603600045048', '1767610800337893', 'false', '1767610800299114'),
('019b8dd0-58cb-7ae5-ae6e-a671003b804a', 'acme', '2', '2', 'paused', '', 'true', 'false', 'http://hooks.test:18080/paused', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_XIwW8otiNSJu84VkPn4LNjmCxUUkDPvBEG9d9cJ/4ns=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\x1f49febb9d50a1085a455fae2ff9805e3cf54f83322093de9778e789989c7e019a9acce2ba590d165ed65816943b9cf4896c22c1561a478df365b95e34d60693ad993958a8ff4b5b94d257bc45c0f2dfb8f58b658dffd1e3aea720ced27f06072fc32916b5bf11025cfe776d7cdd8fe48c9190719a176f8ecc9cd71a1a16205af15a350f3bb5f13300ef6449c607a259e727d24a18b1986fd5650ca2d77b5d', E'\\x3a2aa92f2c6f287bdfcaf4e9a3bac62398c3894b1bee34c659883e6bda2a924a8f8bb5ce7af50b4fe7f637b010c792efcf04b107ac1911208d71aa15e3bce72f9ea2d28903660862c2661823130ce78f6550d7793190633f95a6363a987031ac2e48e38ade65a21b8bdf28f29cc9', 'paused', '3488200e2ba617d2ed852a7a49beb5822585aba2b604b2018410e96de5f8f054', '1767610800340425', '1767610800337893', '1767610800337893', 'false', '0'),
('019b8dd0-58cc-7e87-bc38-c78b7494a92a', 'acme', '2', '2', 'disabled', 'admin_action', 'true', 'false', 'http://hooks.test:18080/disabled', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_PHw/KnQQuhoOt3U63wxzWLm3Jq48msdeGxKRBYYB+Q0=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xadaea0e8884e6cc03b49abe896aaccb07094d45d159f2c42e85b5f49d1603431702991d6fa20d263e8589328e2d076a77a5cb98d596dbd3324e8b84426584b351532a6f1e52f418c4fd9902bccc96fafffae43bbfc7ae2e13bf4a785984bc4edda9d3d489e670d1dd8dd8de439ce17ffd33e8211271fa3cf29062acf4a49207a917382a0804a227af4ee58d27a9b109e53516c138c14eaf527b128e5b4929e', E'\\x97d0c2aebb25f32ae661681d1113c300bf9f3574fd21e1f4b42bc631ede8f8ef667416767d07480bbb496a520ac36edf395c77c467272c344129a0e44bb67d198155fd1ae93fecdf94838d22a2d8d2266121a5c805771a4367ecace54d7bf030c27c81349f405dbd8d086652dfff', 'disabled', 'ceca734f5c19f6102b024f2713e28b633ca3d5882d09ce6ae8a5586bd2b71a33', '1767610800346401', '1767610800337893', '1767610800337893', 'false', '0'),
('019b8dd0-58cd-77ef-87f9-e1f39585699a', 'acme', '2', '1', 'deleted', '', 'false', 'false', '', '{"events":null,"format":"","signing":"","limits":{"concurrency":0,"rate":0},"ceiling":{"concurrency":0,"rate":0}}', NULL, NULL, '', '', '1767610800355260', '0', '0', 'false', '0'),
('019b8dd0-58de-7585-88d0-075e757214c0', 'acme', '1', '1', 'pending', '', 'false', 'false', 'http://hooks.test:18080/unverified', '{"events":["booking.*"],"format":"standard","signing":"hmac","public_key":"whpk_kI2JIw9x9le8PO/yYmu+N08zydN0feLacRjE349Jx+0=","has_query":true,"header_names":["Authorization"],"limits":{"concurrency":10,"rate":100},"ceiling":{"concurrency":10,"rate":100}}', E'\\xeab698648d07725dfcd7f8e60079535be99beb10faada195b2ff2d432477adf56c0aa18fbd4f648fe12e1476a4eeee0067cef2ece6ee5ac723c26c7ec976f434ac1761eda5c32e9f80b6321ab6ba3e77e36fe69303e25b5ec98c79215564a8ff16dacc2b6027cdb4b51fa9c4d51330e315f1d9d1c4584f8f51e228768eec1c89f959a800b5aca7a110cd72d97803b1e1c1558f98be13c2fd718db205a9da3d', E'\\x80879e386610d3054b0e294aa97208a4a006e19d31f066ee5c033239125bd381e30be2b5ecffdb50fdbde5fd34d0de080189bd609bd3a1eec32bd6527380984c02f423c5df1a5c2cd0091a74d22558d0f7511b7cce788f1c78f9618a0ac28d09add6a1a69871e6951974e8720f3d', 'unverified', 'fdb7c0b7bf89d4b0525b3ee882221df8557e2575b360d4172506325efc6c9842', '1767610800350000', '0', '0', 'false', '0');
