package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/signature"
)

// Status is a subscription's status.
type Status string

// The statuses. A deleted subscription is hidden until it is purged.
const (
	Pending  Status = "pending"
	Active   Status = "active"
	Paused   Status = "paused"
	Disabled Status = "disabled"
	Deleted  Status = "deleted"
)

// Open reports whether events are routed to a subscription with the status.
func (s Status) Open() bool { return s == Active || s == Pending }

// The reasons for which a subscription is disabled.
const (
	RepeatedFailure    = "repeated_failure"
	SignatureRejected  = "signature_rejected"
	Gone               = "gone"
	VerificationFailed = "verification_failed"
	AdminAction        = "admin_action"
)

// The ways of signing.
const (
	SignHMAC    = "hmac"
	SignEd25519 = "ed25519"
	SignBoth    = "both"
)

// Subscription is a row of the subscriptions table.
type Subscription struct {
	ID                      ID
	Scope                   string
	Version                 int64
	Status                  Status
	Reason                  string
	Verified, Sweep         bool
	URL                     string
	Settings                Settings
	Secrets, Private        []byte
	RequestKey, RequestHash string
	UpdatedAt               int64
	Health
}

// Wants reports whether events of a type are routed to the subscription, filters aside.
func (s *Subscription) Wants(eventType string) bool {
	return s.Status.Open() && match.Type(s.Settings.Events, eventType)
}

// Predates reports whether the subscription existed when an event was written or, if scheduled, fell due.
func (s *Subscription) Predates(e *Event) bool {
	return s.ID.Compare(e.ID) < 0 || e.DeliverAt == e.DueAt && s.ID.Time().UnixMicro() <= e.DueAt
}

// Host returns the host and port of a normalised URL.
func Host(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	return host
}

// Health is a subscription's present run of failures.
type Health struct {
	FailingSince, LastFailureAt int64
	AuthOnly                    bool // every failure of the run was a 401 or 403
	WarnedAt                    int64
}

// Settings holds what no query looks into.
type Settings struct {
	Events       []string          `json:"events"`
	Filters      match.Filters     `json:"filters,omitempty"`
	FilterPaths  map[string]string `json:"filter_paths,omitempty"` // stand in for names that leave the catalogue
	Template     string            `json:"template,omitempty"`
	Format       signature.Format  `json:"format"`
	Signing      string            `json:"signing"`
	PublicKey    string            `json:"public_key,omitempty"`
	Description  string            `json:"description,omitempty"`
	HasQuery     bool              `json:"has_query,omitempty"`
	HeaderNames  []string          `json:"header_names,omitempty"`
	ContactEmail string            `json:"contact_email,omitempty"`
	Limits       Limits            `json:"limits"`
	Ceiling      Limits            `json:"ceiling"` // the most that the scope's admin may set
}

// Limits is how hard a receiver may be pressed.
type Limits struct {
	Concurrency int `json:"concurrency"`
	Rate        int `json:"rate"`
}

// Value implements [driver.Valuer].
func (s Settings) Value() (driver.Value, error) {
	text, err := json.Marshal(s)
	return string(text), err
}

// Scan implements [database/sql.Scanner].
func (s *Settings) Scan(src any) error {
	text, _ := src.(string)
	return json.Unmarshal([]byte(text), s)
}

const selectSubscriptions = `SELECT s.id, s.scope, s.version, s.status, s.reason, s.verified, s.sweep, s.url, s.settings, s.secrets, s.private,
	s.request_key, s.request_hash, s.updated_at, s.failing_since, s.last_failure_at, s.auth_only, s.warned_at FROM hookline.subscriptions s`

func (s *Subscription) fields() []any {
	return []any{&s.ID, &s.Scope, &s.Version, &s.Status, &s.Reason, &s.Verified, &s.Sweep, &s.URL, &s.Settings, &s.Secrets, &s.Private,
		&s.RequestKey, &s.RequestHash, &s.UpdatedAt, &s.FailingSince, &s.LastFailureAt, &s.AuthOnly, &s.WarnedAt}
}

func subscriptions(ctx context.Context, c Conn, rest string, args ...any) ([]Subscription, error) {
	return list(ctx, c, (*Subscription).fields, statement(selectSubscriptions+" "+rest, args...))
}

// SaveSubscription inserts or replaces a subscription. The caller has called [TouchScope].
func SaveSubscription(s *Subscription) Statement {
	return statement(`INSERT INTO hookline.subscriptions (id, scope, version, settled, status, reason, verified, sweep, url, settings,
			secrets, private, request_key, request_hash, updated_at, failing_since, last_failure_at, auth_only, warned_at)
		VALUES ($1, $2, $3, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
		ON CONFLICT (id) DO UPDATE SET version = $3, status = $4, reason = $5, verified = $6, sweep = $7, url = $8, settings = $9,
			secrets = $10, private = $11, request_key = $12, request_hash = $13, updated_at = $14,
			failing_since = $15, last_failure_at = $16, auth_only = $17, warned_at = $18`,
		s.ID, s.Scope, s.Version, s.Status, s.Reason, s.Verified, s.Sweep, s.URL, s.Settings, s.Secrets, s.Private,
		s.RequestKey, s.RequestHash, s.UpdatedAt, s.FailingSince, s.LastFailureAt, s.AuthOnly, s.WarnedAt)
}

// SaveHealth writes a subscription's health, unless it was edited since it was read.
func SaveHealth(s *Subscription) Statement {
	return statement(`UPDATE hookline.subscriptions SET failing_since = $3, last_failure_at = $4, auth_only = $5, warned_at = $6
		WHERE id = $1 AND version = $2`, s.ID, s.Version, s.FailingSince, s.LastFailureAt, s.AuthOnly, s.WarnedAt)
}

// MarkVerified writes a subscription as verified, with the status that this gave it, unless
// it was edited since it was read. The version stays, so an edit in progress is not made stale.
func MarkVerified(s *Subscription) Statement {
	return statement(`UPDATE hookline.subscriptions SET verified = true, status = $3, reason = $4 WHERE id = $1 AND version = $2`,
		s.ID, s.Version, s.Status, s.Reason)
}

// Disable disables a subscription unless it was edited since it was read, and reports whether it did.
func Disable(ctx context.Context, tx Tx, s *Subscription, reason string, now int64) (bool, error) {
	var disabled []ID
	err := tx.Run(ctx, TouchScope(s.Scope), into(&disabled, scalar, statement(`UPDATE hookline.subscriptions
		SET status = 'disabled', reason = $3, sweep = true, version = version + 1, updated_at = $4
		WHERE id = $1 AND version = $2 RETURNING id`, s.ID, s.Version, reason, now)))
	return len(disabled) > 0, err
}

const subscriptionByID = selectSubscriptions + ` WHERE s.id = $1 AND s.scope || '' = $2 AND s.status <> 'deleted'`

// GetSubscription returns one subscription of the scope.
func GetSubscription(ctx context.Context, c Conn, scope string, id ID) (Subscription, error) {
	return one(ctx, c, (*Subscription).fields, statement(subscriptionByID, id, scope))
}

// LockSubscription is GetSubscription, and keeps the row as it is until tx ends.
func LockSubscription(ctx context.Context, tx Tx, scope string, id ID) (Subscription, error) {
	return one(ctx, tx, (*Subscription).fields, statement(subscriptionByID+` FOR UPDATE`, id, scope))
}

// Rivals returns how many subscriptions a scope has, and those among them with the URL or the request key.
func Rivals(ctx context.Context, c Conn, scope, url, requestKey string) (int, []Subscription, error) {
	const inScope = ` WHERE s.scope = $1 AND s.status <> 'deleted'`
	var total []int
	var rivals []Subscription
	err := c.Run(ctx,
		into(&total, scalar, statement(`SELECT count(*) FROM hookline.subscriptions s`+inScope, scope)),
		into(&rivals, (*Subscription).fields, statement(selectSubscriptions+inScope+` AND (s.url = $2 OR s.request_key = $3 AND $3 <> '')`, scope, url, requestKey)))
	if err != nil {
		return 0, nil, err
	}
	return total[0], rivals, nil
}

// SubscriptionFilter narrows a list of subscriptions; empty fields do not.
type SubscriptionFilter struct {
	Scope   string
	Status  Status
	Failing bool
}

// ListSubscriptions returns the subscriptions that pass the filter.
func ListSubscriptions(ctx context.Context, c Conn, f SubscriptionFilter, p Page) ([]Subscription, error) {
	index, order := `true`, ``
	switch {
	case f.Scope != "":
		index, order = `s.scope == $1`, `s.scope DESC,`
	case f.Failing:
		index = `s.failing_since <> 0`
	case f.Status != "":
		index, order = `s.status == $2`, `s.status DESC,`
	}
	return subscriptions(ctx, c, fmt.Sprintf(`WHERE %s AND s.id < $4 AND s.status <> 'deleted'
		AND $1 IN ('', s.scope) AND $2 IN ('', s.status) AND (NOT $3 OR s.failing_since <> 0) ORDER BY %s s.id DESC LIMIT $5`, index, order),
		f.Scope, f.Status, f.Failing, p.Before, p.Limit)
}

// ScopeSubscriptions returns all the subscriptions of the scopes.
func ScopeSubscriptions(ctx context.Context, c Conn, scopes []string) ([]Subscription, error) {
	return list(ctx, c, (*Subscription).fields, bulk(selectSubscriptions+`, batch WHERE s.scope = batch.scope AND s.status <> 'deleted'`,
		column("scope", scopes, itself)))
}

// TouchScope outdates every node's cache of the scope, and makes other changes
// to its subscriptions wait until the transaction ends.
func TouchScope(scope string) Statement {
	return statement(`INSERT INTO hookline.scopes (name, version) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET version = $2`, scope, rand.Int64()|1)
}

// ScopeVersions reads the versions of the scopes. One that never had a subscription has none.
func ScopeVersions(versions map[string]int64, scopes []string) Statement {
	s := bulk(`SELECT s.name, s.version FROM hookline.scopes s WHERE s.name IN (SELECT batch.scope FROM batch)`, column("scope", scopes, itself))
	s.Each = func(row Row) error {
		var name string
		var version int64
		err := row.Scan(&name, &version)
		versions[name] = version
		return err
	}
	return s
}

// ScopeVersion is the version at which a scope was read.
type ScopeVersion struct {
	Scope   string
	Version int64
}

// AssumeVersions fails its transaction with ErrBusy if one of the scopes has changed.
func AssumeVersions(read []ScopeVersion) Statement {
	return bulk(`SELECT hookline.outdated() FROM batch
		WHERE batch.version <> COALESCE((SELECT s.version FROM hookline.scopes s WHERE s.name = batch.scope), 0)`,
		column("scope", read, func(v ScopeVersion) string { return v.Scope }),
		column("version", read, func(v ScopeVersion) int64 { return v.Version }))
}

// NextUnswept returns a subscription that has deliveries left to skip.
func NextUnswept(ctx context.Context, c Conn) (Subscription, error) {
	return one(ctx, c, (*Subscription).fields, statement(selectSubscriptions+` WHERE s.sweep LIMIT 1`))
}

// Swept notes that a subscription has no deliveries left to skip.
func Swept(s *Subscription) Statement {
	return statement(`UPDATE hookline.subscriptions SET sweep = false WHERE id = $1 AND version = $2`, s.ID, s.Version)
}

// SweepAll marks the owed deliveries of every subscription as skipped, limit at a time, and returns how many it marked.
func SweepAll(ctx context.Context, tx Tx, limit int) (int, error) {
	return count(ctx, tx, statement(`UPDATE hookline.deliveries SET state = 'skipped', due_at = 0 WHERE id IN (SELECT id FROM hookline.deliveries
		WHERE state IN ('queued', 'requeued', 'waiting') LIMIT $1 FOR UPDATE SKIP LOCKED) RETURNING 1`, limit))
}
