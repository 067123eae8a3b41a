package dispatch

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/hookline/hookline/internal/catalog"
	"github.com/hookline/hookline/internal/store"
)

// SystemCatalog describes the events of the system scope.
func SystemCatalog() *catalog.Catalog {
	const example = `{"scope":"acme","subscription_id":"01943c7e-8a10-7c3d-9f4e-2b6a1d0c5e7f","host":"hooks.example.com"`
	return &catalog.Catalog{
		Filters: map[string]string{"scope": "scope", "reason": "reason"},
		Events: map[string]catalog.EventType{
			store.NoticeFailing:  {Description: "A delivery ran out of attempts.", Example: []byte(example + `}`)},
			store.NoticeDisabled: {Description: "A subscription was disabled.", Example: []byte(example + `,"reason":"gone"}`)},
		},
	}
}

var systemRules = sync.OnceValue(func() *catalog.Rules {
	rules, err := catalog.Compile(SystemCatalog())
	if err != nil {
		panic(err)
	}
	return rules
})

// RulesFor returns the catalogue that governs a scope.
func (c *Config) RulesFor(scope string) *catalog.Rules {
	if scope == store.SystemScope {
		return systemRules()
	}
	return c.Rules
}

// NewNotice words a notice about a subscription. It names the host only, since a path may be a credential.
func (c *Config) NewNotice(s *store.Subscription, kind, reason string) store.Notice {
	var message string
	switch kind {
	case store.NoticeFailing:
		message = "A webhook to %s could not be delivered. Fix the receiver, then resend or replay what it missed."
	case store.NoticeExpired:
		message = "Webhooks to %s expired before they could be sent."
	default:
		message = "Webhooks to %s were turned off because " + explain(reason) + "."
		if reason != store.AdminAction {
			message += " Fix the receiver, turn the subscription on again, and replay what it missed."
		}
	}
	return store.Notice{
		ID: c.Clock.NewID(), Scope: s.Scope, Subscription: s.ID, Kind: kind, Reason: reason,
		Message: fmt.Sprintf(message, store.Host(s.URL)), MailTo: s.Settings.ContactEmail,
	}
}

func explain(reason string) string {
	return map[string]string{
		store.RepeatedFailure:    "every attempt kept failing",
		store.SignatureRejected:  "the receiver kept answering 401 or 403, so it may hold the wrong secret",
		store.Gone:               "the receiver answered 410 Gone",
		store.VerificationFailed: "the receiver never accepted a verification request",
		store.AdminAction:        "an operator disabled the subscription",
	}[reason]
}

// Announce returns the statements that tell a subscription's owner and the system scope that it is failing or disabled.
func (c *Config) Announce(s *store.Subscription, kind, reason string) []store.Statement {
	notice := c.NewNotice(s, kind, reason)
	data, _ := json.Marshal(struct { //nolint:errchkjson // strings always encode
		Scope        string `json:"scope"`
		Subscription string `json:"subscription_id"`
		Host         string `json:"host"`
		Reason       string `json:"reason,omitempty"`
	}{s.Scope, s.ID.String(), store.Host(s.URL), reason})
	event := &store.Event{
		ID: notice.ID, DueAt: c.Clock.Now(), Scope: store.SystemScope, Type: kind,
		Subject: SystemSubject(s.Scope), State: store.EventPending, Data: data,
	}
	return []store.Statement{store.InsertNotice(notice), store.InsertEvents([]*store.Event{event})}
}

// SystemSubject is the subject of the system's events about a scope, by which they are erased with it.
func SystemSubject(scope string) string { return "scope/" + scope }
