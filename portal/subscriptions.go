package portal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/hookline/hookline"
)

type subscriptionsView struct {
	List  listing[hookline.Subscription]
	Chart chart
}

// subscriptions lists those that need attention first.
func (v *visit) subscriptions() error {
	list, err := v.engine.ListSubscriptions(v.ctx, v.Scope, hookline.SubscriptionFilter{}, hookline.Page{After: v.query("after"), Limit: 100})
	if err != nil {
		return err
	}
	urgency := map[string]int{"bad": 2, "warn": 1}
	slices.SortStableFunc(list.Items, func(a, b hookline.Subscription) int { return urgency[health(b).Tone] - urgency[health(a).Tone] })
	chart, err := v.chart("")
	if err != nil {
		return err
	}
	return show(v, "subscriptions", "Subscriptions", subscriptionsView{listed(v, list), chart})
}

type subscriptionView struct {
	hookline.Subscription
	FilterRows []filterRow
	Chart      chart
	Statuses   []link
	Status     string
	Deliveries listing[hookline.Delivery]
}

func (v *visit) subscription(s hookline.Subscription) (err error) {
	view := subscriptionView{Subscription: s, FilterRows: filterRows(s.Filters)}
	view.Statuses, view.Status = v.tabs("status", "",
		choice{"", "All"}, choice{"delivered", "Delivered"}, choice{"pending", "Pending"}, choice{"failed", "Failed"}, choice{"skipped", "Skipped"})
	deliveries, err := v.engine.ListDeliveries(v.ctx, v.Scope, s.ID, hookline.DeliveryStatus(view.Status), v.page())
	if err != nil {
		return err
	}
	if view.Chart, err = v.chart(s.ID); err != nil {
		return err
	}
	view.Deliveries, v.Live = listed(v, deliveries), s.Status == hookline.StatusPending || slices.ContainsFunc(deliveries.Items, pending)
	return show(v, "subscription", shortURL(s.URL), view)
}

// change serves a button that changes a subscription's status.
func change(call func(*hookline.Engine, context.Context, string, string) (hookline.Subscription, error), done string) func(*visit) error {
	return func(v *visit) error {
		s, err := call(v.engine, v.ctx, v.Scope, v.id())
		if err != nil {
			return err
		}
		return v.redirect(v.href(s), done)
	}
}

type testView struct {
	hookline.Subscription
	Types  []string
	Type   string
	Result *hookline.Result
	Faults faults
}

func (v *visit) test(s hookline.Subscription) (err error) {
	view := testView{Subscription: s}
	if catalog := v.engine.Catalog(v.Scope); catalog != nil {
		view.Types = slices.Sorted(maps.Keys(catalog.Events))
	}
	view.Type = cmp.Or(spelling(v.field("type"), view.Types), sampleType(s.Events, view.Types))
	if v.posted() {
		result, err := v.engine.SendTest(v.ctx, v.Scope, s.ID, view.Type, nil)
		if err == nil {
			view.Result = &result
		} else if view.Faults, err = v.blame(err, "type"); err != nil {
			return err
		}
	}
	return show(v, "test", "Send a test", view)
}

type verifyView struct {
	hookline.Subscription
	Result hookline.Result
}

func (v *visit) verify(s hookline.Subscription) error {
	s, result, err := v.engine.VerifySubscription(v.ctx, v.Scope, s.ID)
	switch {
	case err != nil:
		return err
	case result.Error == "":
		return v.redirect(v.href(s), "verified")
	}
	v.Address = v.href(s)
	return show(v, "unverified", "Verification failed", verifyView{s, result})
}

// confirmView asks before something that is hard to undo. Its form posts to its own address.
type confirmView struct {
	Subject, Text, Button, Back string
	Version                     int64
	Faults                      faults
}

// stale refuses a form that was made from an older version.
func (v *visit) stale() faults {
	v.status = http.StatusConflict
	return faults{"form": "The subscription has changed since you opened this page, so nothing was done. Submit again to go ahead anyway."}
}

// version is the one that a form was made from. Without any it is one that no subscription has.
func (v *visit) version() int64 {
	version, _ := strconv.ParseInt(v.field("version"), 10, 64)
	return cmp.Or(version, -1)
}

func (v *visit) disableForm(s hookline.Subscription) error {
	return show(v, "confirm", "Disable this subscription?", confirmView{
		Subject: shortURL(s.URL), Button: "Disable subscription", Back: v.href(s),
		Text: "Its pending deliveries are skipped and its owner is told. Only an operator can turn it on again.",
	})
}

func (v *visit) deleteForm(s hookline.Subscription) error { return v.showDelete(s, nil) }

func (v *visit) showDelete(s hookline.Subscription, f faults) error {
	return show(v, "confirm", "Delete this subscription?", confirmView{
		Subject: shortURL(s.URL), Button: "Delete subscription", Back: v.href(s), Version: s.Version, Faults: f,
		Text: "Nothing more is sent to it, and its secret and delivery log are erased. This cannot be undone. To stop it for a while, pause it instead.",
	})
}

func (v *visit) delete(s hookline.Subscription) error {
	err := v.engine.DeleteSubscription(v.ctx, v.Scope, s.ID, v.version())
	if errors.Is(err, hookline.ErrStale) {
		return v.showDelete(s, v.stale())
	} else if err != nil {
		return err
	}
	return v.redirect(v.in(v.Scope), "deleted")
}

type rotateView struct {
	hookline.Subscription
	AtOnce bool
	Faults faults
}

// secretView is the answer to the form that made the secret. No address leads to it.
type secretView struct {
	hookline.WithSecret
	Rotated    bool
	GraceUntil time.Time
}

func (v *visit) rotateForm(s hookline.Subscription) error {
	return show(v, "rotate", "Rotate the signing secret", rotateView{Subscription: s})
}

// rotate checks the version, so that reloading the answer does not end the secret that it showed.
func (v *visit) rotate(s hookline.Subscription) error {
	view, grace := secretView{Rotated: true}, time.Duration(0)
	if v.field("grace") == "24h" {
		view.GraceUntil, grace = v.engine.Now().Add(day), day
	}
	if v.version() != s.Version {
		return show(v, "rotate", "Rotate the signing secret", rotateView{s, grace == 0, v.stale()})
	}
	var err error
	if view.WithSecret, err = v.engine.RotateSecret(v.ctx, v.Scope, s.ID, grace); err != nil {
		return err
	}
	v.Address = v.href(s)
	return show(v, "secret", "Secret rotated", view)
}
