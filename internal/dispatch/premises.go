package dispatch

import (
	"context"
	"slices"

	"github.com/hookline/hookline/internal/store"
)

// How many commits read before they write: after a scope has changed, and after a commit has failed.
// A wrong assumption costs a whole batch, so it has to be rare.
const waryAfterChange, waryAfterFailure = 100, 20_000

// premises is what a batch is planned on.
type premises struct {
	scopes  map[string]*scope
	holders []store.KeyHolder // of the batch's idempotency keys
}

// Changed says that this node has changed a scope's subscriptions, so that no commit assumes the old ones.
func (d *Dispatcher) Changed(scope string) {
	d.scopes.forget(scope)
	d.call((*writer).expectChanges)
}

func (w *writer) expectChanges() { w.wary = max(w.wary, waryAfterChange) }

// establish ties a transaction to the node's lease and to current subscriptions. Where it saves a
// round trip and nothing has changed for a while, it assumes both, and the commit fails if that was wrong.
func (w *writer) establish(ctx context.Context, tx store.Tx, requests []*request, keyed []*store.Event) (p premises, err error) {
	var names []string
	for _, r := range requests {
		names = append(names, r.events[0].Scope)
	}
	var lanes []*lane
	for _, l := range w.woken {
		if len(l.jobs) > 0 || l.settle != 0 {
			lanes, names = append(lanes, l), append(names, l.scope)
		}
	}
	p.scopes = w.scopes.cached(names)

	w.wary = max(w.wary-1, 0)
	edited := slices.ContainsFunc(lanes, func(l *lane) bool { return l.endpoint == nil })
	if !w.DB.Remote() || w.wary > 0 || edited || len(keyed) > 0 || !w.assume(tx, p.scopes) {
		if err := w.verify(ctx, tx, &p, keyed); err != nil {
			return p, err
		}
	}
	for _, l := range lanes {
		l.endpoint = p.scopes[l.scope].endpoint(l.id)
	}
	return p, nil
}

// assume makes the commit depend on the lease and the cache. It reports false if a scope is not cached.
func (w *writer) assume(tx store.Tx, scopes map[string]*scope) bool {
	versions := make([]store.ScopeVersion, 0, len(scopes))
	for name, s := range scopes {
		if s == nil {
			return false
		}
		versions = append(versions, store.ScopeVersion{Scope: name, Version: s.version})
	}
	tx.Defer(store.AssumeVersions(versions))
	if w.term != nil {
		tx.Defer(store.AssumeLease(w.term.node))
	}
	return true
}

// verify reads the lease, the keys' holders and any scope that has changed.
func (w *writer) verify(ctx context.Context, tx store.Tx, p *premises, keyed []*store.Event) error {
	var alive []store.ID
	checks := []store.Statement{store.KeyHolders(&p.holders, keyed, w.KeptSince())}
	if w.term != nil {
		checks = append(checks, store.Fence(&alive, w.term.node))
	}
	changed, err := w.scopes.refresh(ctx, tx, p.scopes, checks...)
	if err != nil {
		return err
	}
	if changed {
		w.expectChanges()
	}
	if w.term != nil && len(alive) == 0 {
		w.term.end()
	}
	return nil
}
