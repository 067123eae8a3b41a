package hookline_test

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func (s *scope) admin() *hookline.Engine {
	return s.As(hookline.Actor{Role: hookline.RoleAdmin, Scope: s.name})
}

// things are ids in one scope.
type things struct{ subscription, event, delivery, replay string }

// byID makes every call that names something of a scope, and inScope every other call within a scope.
func byID(ctx context.Context, e *hookline.Engine, scope string, ids things) map[hookline.Action][]error {
	_, _, verified := e.VerifySubscription(ctx, scope, ids.subscription)
	return map[hookline.Action][]error{
		hookline.ActionRead: {
			errOf(e.GetSubscription(ctx, scope, ids.subscription)), errOf(e.GetEvent(ctx, scope, ids.event)),
			errOf(e.GetDelivery(ctx, scope, ids.delivery)), errOf(e.GetReplay(ctx, scope, ids.replay)),
			errOf(e.ListDeliveries(ctx, scope, ids.subscription, "", firstPage)),
		},
		hookline.ActionManage: {
			verified, errOf(e.SendTest(ctx, scope, ids.subscription, "a", nil)), errOf(e.Resend(ctx, scope, ids.delivery)),
			errOf(e.Replay(ctx, scope, ids.subscription, longAgo)), errOf(e.RotateSecret(ctx, scope, ids.subscription, 0)),
			errOf(e.PauseSubscription(ctx, scope, ids.subscription)), errOf(e.ResumeSubscription(ctx, scope, ids.subscription)),
		},
		hookline.ActionOperate: {errOf(e.DisableSubscription(ctx, scope, ids.subscription))},
	}
}

func inScope(ctx context.Context, e *hookline.Engine, scope string, ids things) map[hookline.Action][]error {
	return map[hookline.Action][]error{
		hookline.ActionRead: {
			errOf(e.ListSubscriptions(ctx, scope, hookline.SubscriptionFilter{}, firstPage)),
			errOf(e.ListEvents(ctx, scope, hookline.EventFilter{}, firstPage)), errOf(e.ListNotices(ctx, scope, firstPage)),
		},
		hookline.ActionManage: {
			errOf(e.CreateSubscription(ctx, scope, hookline.Settings{URL: unusedURL, Events: []string{"never"}}, nil)),
			errOf(e.CreateLink(ctx, scope)), e.DeleteSubscription(ctx, scope, ids.subscription, 0),
		},
		hookline.ActionPublish: {
			errOf(e.Publish(ctx, scope, about(""))), errOf(e.PublishBatch(ctx, scope, []hookline.NewEvent{about("")})),
			errOf(e.Cancel(ctx, scope, hookline.Cancellation{Subject: "a"})),
		},
		hookline.ActionOperate: {e.Erase(ctx, scope, "a"), e.EraseScope(ctx, scope)},
	}
}

func (s *scope) things() things {
	h, e := s.subscribe(), s.emit()
	return things{h.id, e.ID, h.await(e, hookline.DeliveryDelivered).ID, must(s.Replay(s.ctx, s.name, h.id, longAgo)).ID}
}

func TestRoles(t *testing.T) {
	n := onSQLite(t, hookline.Config{})
	type actions = map[hookline.Action]bool
	const own = "own"
	for name, c := range map[string]struct {
		actor     hookline.Actor
		may       actions
		otherwise error
	}{
		"an operator":               {hookline.Actor{Role: "operator"}, actions{"read": true, "manage": true, "publish": true, "operate": true}, nil},
		"an admin":                  {hookline.Actor{Role: "admin", Scope: own}, actions{"read": true, "manage": true}, hookline.ErrForbidden},
		"a publisher":               {hookline.Actor{Role: "publisher", Scope: own}, actions{"publish": true}, hookline.ErrForbidden},
		"a publisher to all scopes": {hookline.Actor{Role: "publisher"}, actions{"publish": true}, hookline.ErrForbidden},
		"another scope's admin":     {hookline.Actor{Role: "admin", Scope: "other"}, nil, hookline.ErrNotFound},
		"another scope's publisher": {hookline.Actor{Role: "publisher", Scope: "other"}, nil, hookline.ErrNotFound},
		"an admin of no scope":      {hookline.Actor{Role: "admin"}, nil, hookline.ErrForbidden},
		"nobody":                    {hookline.Actor{}, nil, hookline.ErrForbidden},
	} {
		n.rule(name, func(t *testing.T, s *scope) {
			if c.actor.Scope == own {
				c.actor.Scope = s.name
			}
			e, ids, key := s.As(c.actor), s.things(), must(s.CreateKey(s.ctx, hookline.RolePublisher, ""))
			expect := func(allowed bool, otherwise error, errs ...error) {
				t.Helper()
				if allowed {
					otherwise = nil
				}
				for _, err := range errs {
					is(t, err, otherwise)
				}
			}
			expect(c.may["operate"], hookline.ErrForbidden,
				errOf(e.CreateKey(s.ctx, hookline.RoleOperator, "")), errOf(e.ListKeys(s.ctx, firstPage)), e.RevokeKey(s.ctx, key.ID),
				errOf(e.FirstKey(s.ctx)), errOf(e.CreateLink(s.ctx, "")), errOf(e.GetReplay(s.ctx, "", ids.replay)),
				errOf(e.ListAllSubscriptions(s.ctx, hookline.SubscriptionFilter{}, firstPage)), errOf(e.ReplayAll(s.ctx, s.Now(), time.Time{})))
			for _, calls := range []map[hookline.Action][]error{byID(s.ctx, e, s.name, ids), inScope(s.ctx, e, s.name, ids)} {
				for action, errs := range calls {
					expect(c.may[action], c.otherwise, append(errs, e.Can(s.ctx, s.name, action))...)
				}
			}
			equal(t, e.Can(s.ctx, hookline.SystemScope, hookline.ActionRead) == nil, c.may["operate"])
		})
	}
	n.rule("an admin only lowers limits, imports nothing, and cannot undo an operator", func(t *testing.T, s *scope) {
		h := s.subscribe()
		limits := func(e *hookline.Engine, concurrency, rate int) error {
			return errOf(h.editAs(e, func(s *hookline.Subscription) { s.MaxConcurrency, s.RateLimit = concurrency, rate }))
		}
		check(limits(s.admin(), 2, 20))
		blames(t, limits(s.admin(), 11, 20), "max_concurrency")
		blames(t, limits(s.admin(), 2, 101), "rate_limit")
		check(limits(s.Engine, 50, 5))
		check(limits(s.admin(), 50, 0))
		equal(t, h.get().RateLimit, 5)
		is(t, limits(s.admin(), 50, 6), hookline.ErrForbidden)
		settings := hookline.Settings{URL: unusedURL, Events: []string{"*"}}
		for _, options := range []hookline.CreateOptions{{Secret: h.secret}, {Verified: true}} {
			is(t, errOf(s.admin().CreateSubscription(s.ctx, s.name, settings, &options)), hookline.ErrForbidden)
		}
		must(s.DisableSubscription(s.ctx, s.name, h.id))
		must(s.admin().PauseSubscription(s.ctx, s.name, h.id))
		is(t, errOf(s.admin().ResumeSubscription(s.ctx, s.name, h.id)), hookline.ErrForbidden)
		h.resume()
	})
	n.rule("an admin sees an event's data only if it was routed to them", func(t *testing.T, s *scope) {
		s.subscribe("a")
		routed, unrouted := s.publish(event("a", `{}`)), s.publish(event("b", `{}`))
		equal(t, string(must(s.admin().GetEvent(s.ctx, s.name, routed.ID)).Data), `{}`)
		equal(t, string(must(s.admin().GetEvent(s.ctx, s.name, unrouted.ID)).Data), ``)
		equal(t, string(s.event(unrouted.ID).Data), `{}`)
	})
}

func TestKeys(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		n.rule("another scope's ids are not found", func(t *testing.T, s *scope) {
			for _, ids := range []things{n.scope(t).things(), {"1", "2", "3", "4"}} {
				for _, errs := range byID(s.ctx, s.Engine, s.name, ids) {
					for _, err := range errs {
						is(t, err, hookline.ErrNotFound)
					}
				}
				is(t, s.DeleteSubscription(s.ctx, s.name, ids.subscription, 0), hookline.ErrNotFound)
			}
		})
		n.rule("of nodes that start together one makes the first key", func(t *testing.T, s *scope) {
			configured := hooklinetest.Start(t, n.db, hookline.Config{NoSending: true, APIKey: " configured\n"})
			equal(t, must(configured.FirstKey(s.ctx)), "")
			equal(t, must(configured.Authenticate(s.ctx, "configured")).Role, hookline.RoleOperator)
			is(t, errOf(s.Authenticate(s.ctx, "")), hookline.ErrUnauthenticated)
			var all sync.WaitGroup
			for range 4 {
				all.Go(func() { is(t, errOf(s.FirstKey(s.ctx)), nil) })
			}
			all.Wait()
			equal(t, len(must(s.ListKeys(s.ctx, firstPage)).Items), 1)
		})
		n.rule("a grant must make sense", func(t *testing.T, s *scope) {
			blames(t, errOf(s.CreateKey(s.ctx, "root", "")), "role")
			blames(t, errOf(s.CreateKey(s.ctx, hookline.RoleOperator, s.name)), "scope")
			for _, scope := range []string{"", "a b", hookline.SystemScope} {
				blames(t, errOf(s.CreateKey(s.ctx, hookline.RoleAdmin, scope)), "scope")
			}
		})
		n.rule("a revoked key ends on every node, with its sign-ins and its changes", func(t *testing.T, s *scope) {
			other := hooklinetest.Start(t, n.db, hookline.Config{NoSending: true})
			h, key := s.subscribe(), must(s.CreateKey(s.ctx, hookline.RoleAdmin, s.name))
			holder := other.As(must(other.Authenticate(s.ctx, key.Key)))
			equal(t, []string{string(holder.Actor().Role), holder.Actor().Scope}, []string{"admin", s.name})
			link := must(holder.CreateLink(s.ctx, s.name))
			session := must(s.OpenSession(s.ctx, link.Token))
			_, err := h.editAs(holder, func(edited *hookline.Subscription) {
				edited.Description = "too late"
				must(other.Authenticate(s.ctx, key.Key))
				check(s.RevokeKey(s.ctx, key.ID))
				is(t, errOf(other.Authenticate(s.ctx, key.Key)), hookline.ErrUnauthenticated)
			})
			is(t, err, hookline.ErrUnauthenticated)
			equal(t, h.get().Description, "")
			is(t, errOf(s.OpenSession(s.ctx, link.Token)), hookline.ErrUnauthenticated)
			is(t, errOf(s.AuthenticateSession(s.ctx, session.Token)), hookline.ErrUnauthenticated)
			is(t, s.RevokeKey(s.ctx, key.ID), hookline.ErrNotFound)
		})
		n.rule("links and sessions expire, and each is good for one thing", func(t *testing.T, s *scope) {
			lenient := func(context.Context, hookline.Querier, string, hookline.Action) error { return nil }
			member := s.As(hookline.Actor{Role: hookline.RoleAdmin, Scope: s.name, Authorize: lenient})
			is(t, errOf(member.CreateLink(s.ctx, s.name)), hookline.ErrForbidden)
			link := must(s.CreateLink(s.ctx, s.name))
			n.clock.Advance(10 * time.Minute)
			session, closed := must(s.OpenSession(s.ctx, link.Token)), must(s.OpenSession(s.ctx, link.Token))
			holder := s.As(must(s.AuthenticateSession(s.ctx, closed.Token)))
			equal(t, []string{string(holder.Actor().Role), holder.Actor().Scope}, []string{"admin", s.name})
			is(t, errOf(holder.CreateLink(s.ctx, s.name)), hookline.ErrForbidden)
			check(holder.CloseSession(s.ctx))
			for _, err := range []error{
				errOf(s.AuthenticateSession(s.ctx, closed.Token)), errOf(s.AuthenticateSession(s.ctx, link.Token)),
				errOf(s.Authenticate(s.ctx, link.Token)), errOf(s.Authenticate(s.ctx, session.Token)), errOf(s.OpenSession(s.ctx, session.Token)),
			} {
				is(t, err, hookline.ErrUnauthenticated)
			}
			n.idle() // so that nothing is purged
			n.clock.Advance(5 * time.Minute)
			is(t, errOf(s.OpenSession(s.ctx, link.Token)), hookline.ErrUnauthenticated)
			n.clock.Advance(7 * time.Hour)
			must(s.AuthenticateSession(s.ctx, session.Token))
			n.clock.Advance(time.Hour)
			is(t, errOf(s.AuthenticateSession(s.ctx, session.Token)), hookline.ErrUnauthenticated)
		})
	})
}

func TestAuthoriser(t *testing.T) {
	onBoth(t, hookline.Config{}, func(n *node) {
		must(n.pool.Exec(`CREATE TABLE owners (scope text)`))
		// owner acts while the application's table lists the scope. It calls asked each time that it has looked.
		owner := func(s *scope, asked func()) *hookline.Engine {
			must(s.pool.Exec(`INSERT INTO owners VALUES ($1)`, s.name))
			return s.As(hookline.Actor{Role: hookline.RoleAdmin, Scope: s.name, Authorize: func(ctx context.Context, db hookline.Querier, scope string, _ hookline.Action) error {
				defer asked()
				err := db.QueryRow(ctx, `SELECT scope FROM owners WHERE scope = $1 FOR SHARE`, scope).Scan(&scope)
				if errors.Is(err, sql.ErrNoRows) {
					return hookline.ErrForbidden
				}
				return err
			}})
		}
		demote := func(s *scope) error { return errOf(s.pool.Exec(`DELETE FROM owners WHERE scope = $1`, s.name)) }
		n.rule("a demotion that wins the race blocks the change", func(t *testing.T, s *scope) {
			h, e := s.subscribe(), owner(s, func() {})
			must(h.editAs(e, func(s *hookline.Subscription) { s.Description = "in time" }))
			is(t, errOf(h.editAs(e, func(edited *hookline.Subscription) { edited.Description = "too late"; check(demote(s)) })), hookline.ErrForbidden)
			equal(t, h.get().Description, "in time")
			is(t, errOf(e.GetSubscription(s.ctx, s.name, h.id)), hookline.ErrForbidden)
		})
		n.rule("a demotion that loses it waits for the commit", func(t *testing.T, s *scope) {
			var demotion <-chan error
			h, asked := s.subscribe(), 0
			e := owner(s, func() {
				if asked++; asked == 2 { // inside the transaction
					demotion = background(func() error { return demote(s) })
					stillWaiting(t, demotion)
				}
			})
			must(e.PauseSubscription(s.ctx, s.name, h.id))
			equal(t, asked, 2)
			check(<-demotion)
		})
	})
}
