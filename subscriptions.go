package hookline

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

// Mask stands for a header's value, and in lists for a URL's query. Sent back, it keeps what it stands for.
const Mask = "********"

// Status is a subscription's status.
type Status string

// The statuses of a subscription.
const (
	StatusPending  = Status(store.Pending) // not verified yet; its events are held
	StatusActive   = Status(store.Active)
	StatusPaused   = Status(store.Paused)
	StatusDisabled = Status(store.Disabled)
)

// DisabledReason says why a subscription is disabled.
type DisabledReason string

// The reasons for disabling.
const (
	ReasonRepeatedFailure    DisabledReason = store.RepeatedFailure
	ReasonSignatureRejected  DisabledReason = store.SignatureRejected // only 401 or 403 throughout
	ReasonGone               DisabledReason = store.Gone
	ReasonVerificationFailed DisabledReason = store.VerificationFailed
	ReasonAdminAction        DisabledReason = store.AdminAction // only an operator undoes it
)

// Signing is how a subscription in the standard format is signed.
type Signing string

// The ways of signing.
const (
	SignHMAC    Signing = store.SignHMAC
	SignEd25519 Signing = store.SignEd25519
	SignBoth    Signing = store.SignBoth
)

// Settings is all of a subscription that its owner chooses. URL and Events are required.
type Settings struct {
	// URL is unique in its scope. Changing it verifies again, and a new host drops the stored headers.
	URL string `json:"url"`
	// Events holds 1 to 32 types or patterns, such as "booking.*" and "*".
	Events []string `json:"events"`
	// Filters must all match an event's data.
	Filters Filters `json:"filters"`
	// Template renders the event's data, as in {"text":"{{note}}"}, and replaces the whole body.
	Template string `json:"template"`
	// Format is fixed at creation. It defaults to [Config.Format].
	Format signature.Format `json:"format"`
	// Signing defaults to [SignHMAC].
	Signing     Signing `json:"signing"`
	Description string  `json:"description"`
	// Headers go with every request. Their values are never shown again.
	Headers map[string]string `json:"headers"`
	// ContactEmail is told when the subscription is failing or disabled.
	ContactEmail string `json:"contact_email"`
	// MaxConcurrency and RateLimit, a second, default to 10 and 100. Only an operator can raise them.
	MaxConcurrency int `json:"max_concurrency"`
	RateLimit      int `json:"rate_limit"`
}

// Subscription is a URL in a scope, with the events that it wants. Only Settings and Active can be changed.
type Subscription struct {
	ID    string `json:"id"`
	Scope string `json:"scope"`
	Settings
	Active         bool           `json:"active"`
	Status         Status         `json:"status"`
	DisabledReason DisabledReason `json:"disabled_reason,omitempty"`
	// PublicKey verifies Ed25519 signatures, with ID as the endpoint id.
	PublicKey string `json:"public_key,omitempty"`
	// FailingSince is set while no attempt has succeeded since that time.
	FailingSince time.Time `json:"failing_since,omitzero"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at"`
	// Version rises with every edit.
	Version int64 `json:"-"`
}

// SubscriptionFilter narrows a list of subscriptions; empty fields do not.
type SubscriptionFilter struct {
	Status  Status
	Failing bool
}

// showSubscription opens nothing that is sealed.
func showSubscription(row *store.Subscription) (Subscription, store.ID) {
	in := &row.Settings
	s := Subscription{
		ID: row.ID.String(), Scope: row.Scope, Active: row.Status.Open(), Status: Status(row.Status), DisabledReason: DisabledReason(row.Reason),
		FailingSince: timeOf(row.FailingSince), CreatedAt: row.ID.Time(), UpdatedAt: timeOf(row.UpdatedAt), Version: row.Version,
		Settings: Settings{
			URL: row.URL, Events: slices.Clone(in.Events), Filters: Filters{}, Template: in.Template, Format: in.Format,
			Signing: Signing(in.Signing), Description: in.Description, Headers: map[string]string{}, ContactEmail: in.ContactEmail,
			MaxConcurrency: in.Limits.Concurrency, RateLimit: in.Limits.Rate,
		},
	}
	if in.HasQuery {
		s.URL += "?" + Mask
	}
	if s.Signing != SignHMAC {
		s.PublicKey = in.PublicKey
	}
	maps.Copy(s.Filters, in.Filters)
	for _, name := range in.HeaderNames {
		s.Headers[name] = Mask
	}
	return s, row.ID
}

// showWhole is showSubscription with the URL's query, where that can be opened.
func (e *Engine) showWhole(row *store.Subscription) Subscription {
	s, _ := showSubscription(row)
	if private, err := row.OpenPrivate(e.node.Keys); err == nil {
		s.URL = row.URL + private.Query
	}
	return s
}

// subscription begins every call about one subscription.
func (e *Engine) subscription(ctx context.Context, scope string, action Action, id string) (store.Subscription, error) {
	key, err := e.allowID(ctx, scope, action, id)
	if err != nil {
		return store.Subscription{}, err
	}
	return store.GetSubscription(ctx, e.node.DB, scope, key)
}

// GetSubscription returns a subscription with its whole URL.
func (e *Engine) GetSubscription(ctx context.Context, scope, id string) (Subscription, error) {
	row, err := e.subscription(ctx, scope, ActionRead, id)
	if err != nil {
		return Subscription{}, err
	}
	return e.showWhole(&row), nil
}

// ListSubscriptions lists a scope's subscriptions, with their URLs' queries masked.
func (e *Engine) ListSubscriptions(ctx context.Context, scope string, filter SubscriptionFilter, page Page) (List[Subscription], error) {
	if err := e.allow(ctx, scope, ActionRead); err != nil {
		return List[Subscription]{}, err
	}
	return e.listSubscriptions(ctx, scope, filter, page)
}

// ListAllSubscriptions is [Engine.ListSubscriptions] across all scopes, for operators.
func (e *Engine) ListAllSubscriptions(ctx context.Context, filter SubscriptionFilter, page Page) (List[Subscription], error) {
	if err := e.allowAll(ctx, ActionOperate); err != nil {
		return List[Subscription]{}, err
	}
	return e.listSubscriptions(ctx, "", filter, page)
}

func (e *Engine) listSubscriptions(ctx context.Context, scope string, filter SubscriptionFilter, page Page) (List[Subscription], error) {
	if !slices.Contains([]Status{"", StatusPending, StatusActive, StatusPaused, StatusDisabled}, filter.Status) {
		return List[Subscription]{}, invalid("status", "must be pending, active, paused or disabled")
	}
	return paged(page, func(p store.Page) ([]store.Subscription, error) {
		return store.ListSubscriptions(ctx, e.node.DB, store.SubscriptionFilter{Scope: scope, Status: store.Status(filter.Status), Failing: filter.Failing}, p)
	}, showSubscription)
}
