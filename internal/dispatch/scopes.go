package dispatch

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/store"
)

// cacheGeneration is about half of the most subscriptions that a cache holds.
const cacheGeneration = 10_000

// scope is the subscriptions of one scope at one version.
type scope struct {
	version   int64
	endpoints []*endpoint
	byID      map[store.ID]*endpoint
}

// endpoint returns a subscription; one that is gone comes back as deleted, for good.
func (s *scope) endpoint(id store.ID) *endpoint {
	if e := s.byID[id]; e != nil {
		return e
	}
	return &endpoint{Subscription: store.Subscription{ID: id, Status: store.Deleted, Version: math.MaxInt64}}
}

// match returns the subscriptions whose types and filters take an event, whatever their status.
// Any goroutine may call it.
func (s *scope) match(e *store.Event) (matched []*endpoint) {
	data := match.NewScan(e.Data)
	for _, to := range s.endpoints {
		if match.Type(to.Settings.Events, e.Type) && data.Match(to.filter) {
			matched = append(matched, to)
		}
	}
	return matched
}

// scopeCache keeps scopes until they have gone unused for a generation.
type scopeCache struct {
	config *Config

	mu         sync.Mutex
	young, old map[string]*scope
	youngSize  int
}

func (c *scopeCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.young, c.old, c.youngSize = nil, nil, 0
}

func (c *scopeCache) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.young, name)
	delete(c.old, name)
}

// cached returns the named scopes as they were last read, with nil for any that was not.
func (c *scopeCache) cached(names []string) map[string]*scope {
	scopes := map[string]*scope{}
	for _, name := range names {
		if _, seen := scopes[name]; !seen {
			scopes[name] = c.get(name)
		}
	}
	return scopes
}

// refresh makes scopes what tx sees, reading only the missing and the changed, and reports whether
// any had changed. The statements in also share its round trip.
func (c *scopeCache) refresh(ctx context.Context, tx store.Tx, scopes map[string]*scope, also ...store.Statement) (changed bool, err error) {
	versions := make(map[string]int64, len(scopes))
	if err := tx.Run(ctx, append(also, store.ScopeVersions(versions, slices.Collect(maps.Keys(scopes))))...); err != nil {
		return false, err
	}
	var stale []string
	for name, s := range scopes {
		if s == nil || s.version != versions[name] {
			changed = changed || s != nil
			scopes[name], stale = &scope{version: versions[name], byID: map[store.ID]*endpoint{}}, append(stale, name)
		}
	}
	subscriptions, err := store.ScopeSubscriptions(ctx, tx, stale)
	if err != nil {
		return false, err
	}
	for _, subscription := range subscriptions {
		e := &endpoint{Subscription: subscription}
		if e.filter, err = c.config.Filter(&subscription); err != nil {
			return false, err
		}
		s := scopes[e.Scope]
		s.endpoints, s.byID[e.ID] = append(s.endpoints, e), e
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range stale {
		c.put(name, scopes[name])
	}
	return changed, nil
}

// get returns a scope as it was last read, or nil.
func (c *scopeCache) get(name string) *scope {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.young[name]
	if s == nil {
		if s = c.old[name]; s != nil {
			c.put(name, s)
		}
	}
	return s
}

func (c *scopeCache) put(name string, s *scope) {
	if c.young == nil || c.youngSize > cacheGeneration {
		c.young, c.old, c.youngSize = map[string]*scope{}, c.young, 0
	}
	c.young[name] = s
	c.youngSize += max(1, len(s.endpoints))
}

// Filter compiles a subscription's filters.
func (c *Config) Filter(s *store.Subscription) (*match.Filter, error) {
	return match.Compile(s.Settings.Filters, func(field string) (string, error) { return c.FilterPath(s, field) })
}

// FilterPath returns the path that a filter stands for. One that has left the catalogue keeps the path it was saved with.
func (c *Config) FilterPath(s *store.Subscription, field string) (string, error) {
	path, err := c.RulesFor(s.Scope).FilterPath(field)
	saved, ok := s.Settings.FilterPaths[field]
	if listed := err == nil && path != field; listed || !ok {
		return path, err
	}
	return saved, nil
}
