package portal

import (
	"strings"

	"github.com/hookline/hookline"
)

type overviewView struct {
	hookline.Overview
	Failing hookline.List[hookline.Subscription]
	Sending bool // some node is
	Off     bool
}

func (v *visit) overview() (err error) {
	view := overviewView{Off: v.engine.Config().Off}
	if view.Overview, err = v.engine.Overview(v.ctx); err != nil {
		return err
	}
	for _, node := range view.Nodes {
		view.Sending = view.Sending || node.Role == "sending"
	}
	if view.Failing, err = v.engine.ListAllSubscriptions(v.ctx, hookline.SubscriptionFilter{Failing: true}, hookline.Page{Limit: 10}); err != nil {
		return err
	}
	return show(v, "overview", "Overview", view)
}

type scopesView struct {
	Prefix string
	// Openable is set if the prefix is itself a scope's name, as any well-formed one is.
	Openable bool
	List     listing[hookline.ScopeSummary]
}

func (v *visit) scopes() error {
	prefix := v.query("prefix")
	list, err := v.engine.ListScopes(v.ctx, prefix, v.page())
	if err != nil {
		return err
	}
	return show(v, "scopes", "Scopes", scopesView{prefix, prefix != "" && v.engine.Can(v.ctx, prefix, hookline.ActionRead) == nil, listed(v, list)})
}

// tabbed is a list under tabs.
type tabbed[T any] struct {
	Tabs   []link
	Chosen string
	List   listing[T]
}

func (v *visit) allSubscriptions() error {
	tabs, chosen := v.tabs("show", "failing", choice{"failing", "Failing"}, choice{"disabled", "Disabled"},
		choice{"pending", "Verifying"}, choice{"paused", "Paused"}, choice{"all", "All"})
	filter := hookline.SubscriptionFilter{Failing: chosen == "failing"}
	if !filter.Failing && chosen != "all" {
		filter.Status = hookline.Status(chosen)
	}
	list, err := v.engine.ListAllSubscriptions(v.ctx, filter, v.page())
	if err != nil {
		return err
	}
	return show(v, "all-subscriptions", "All subscriptions", tabbed[hookline.Subscription]{tabs, chosen, listed(v, list)})
}

func (v *visit) allEvents() error {
	tabs, chosen := v.tabs("state", "scheduled", choice{"scheduled", "Scheduled"}, choice{"rejected", "Rejected"})
	list, err := v.engine.ListAllEvents(v.ctx, hookline.EventState(chosen), v.page())
	if err != nil {
		return err
	}
	return show(v, "all-events", "Waiting events", tabbed[hookline.Event]{tabs, chosen, listed(v, list)})
}

type keysView struct {
	List        listing[hookline.Key]
	Created     hookline.Key
	Role, Scope string
	Faults      faults
}

func (v *visit) keys() (err error) {
	var view keysView
	if v.posted() {
		role, scope := strings.ToLower(v.field("role")), v.field("scope")
		if view.Created, err = v.engine.CreateKey(v.ctx, hookline.Role(role), scope); err != nil {
			view.Role, view.Scope = role, scope
		}
		if view.Faults, err = v.blame(err, "role", "scope"); err != nil {
			return err
		}
		v.Address = v.at("keys")
	}
	list, err := v.engine.ListKeys(v.ctx, v.page())
	if err != nil && view.Created.Key == "" { // a new key has no other chance to be shown
		return err
	}
	view.List = listed(v, list)
	return show(v, "keys", "API keys", view)
}

func (v *visit) revokeForm() error {
	if strings.Trim(strings.ToLower(v.id()), "0123456789abcdef-") != "" { // or a link could put its own words on the page
		return hookline.ErrNotFound
	}
	return show(v, "confirm", "Revoke this key?", confirmView{
		Subject: v.id(), Button: "Revoke key", Back: v.at("keys"),
		Text: "It stops working at once on every node, and so do the portal links and sessions that came from it. That may include yours.",
	})
}

func (v *visit) revoke() error {
	if err := v.engine.RevokeKey(v.ctx, v.id()); err != nil {
		return err
	}
	return v.redirect(v.at("keys"), "revoked")
}
