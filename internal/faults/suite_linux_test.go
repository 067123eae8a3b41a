package faults

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/store"
)

var (
	seedFlag       = flag.Uint64("seed", 1, "chooses the suite's faults and load")
	faultsFlag     = flag.Int("faults", 10, "how many faults the suite injects, at least")
	deliveriesFlag = flag.Int("deliveries", 2000, "how many deliveries the suite makes, at least")
)

// faultGap is the time between the starts of faults. Most last about as long, so they overlap.
const faultGap = 1200 * time.Millisecond

// hurried uses up a delivery's five attempts within a short run.
var hurried = policy{2 * time.Second, "200ms,500ms,1s,2s"}

// suite is a rig under a seeded load and seeded faults.
type suite struct {
	*rig
	seed               uint64
	faults, deliveries int

	cluster *pgtest.Cluster  // nil on SQLite
	proxy   *proxy           // nil on SQLite
	app     *hookline.Engine // nil on PostgreSQL
	disk    disk

	edited     []*Subscription
	sick       []atomic.Pointer[func(exchange)] // by subscription
	busy       sync.Map                         // a mutex for each thing that one fault at a time may have
	longFrozen sync.Map                         // a set of nodes
	owed       atomic.Int64                     // deliveries that are certain to be stored
	started    atomic.Int64                     // faults
}

func TestFaultSuite(t *testing.T) {
	each(t, func(t *testing.T, way string) {
		s := newSuite(t, way)
		began := time.Now()
		s.run()
		verdict := s.verify()
		if got := len(s.history.Deliveries); got < s.deliveries {
			t.Errorf("%d deliveries, want %d", got, s.deliveries)
		}
		t.Log(s.summary(way, verdict, time.Since(began)))
	}, onSQLite, onPostgres)
}

func newSuite(t *testing.T, way string) *suite {
	s := &suite{seed: *seedFlag, faults: max(*faultsFlag, 1), deliveries: *deliveriesFlag}
	if way == onSQLite {
		s.rig = newRig(t, newDatabase(t, way), hurried)
		s.app, s.disk = embed(t, s.db.file), fileSizeLimit(t, s.nodePIDs)
		return s
	}
	dir, disk := tmpfs(t, 512<<20+2048*int64(s.deliveries))
	s.cluster = pgtest.Private(t, pgtest.Options{Dir: dir, Settings: []string{"max_wal_size=256MB"}})
	db := postgresAt(t, way, s.cluster.URL())
	if s.disk = disk; disk.fill == nil {
		s.disk = fileSizeLimit(t, db.serverPIDs)
	}
	s.proxy = newProxy(t, db.url)
	db.route(s.proxy.url)
	s.rig = newRig(t, db, hurried)
	return s
}

// random returns one of the seed's independent streams.
func (s *suite) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(s.seed, stream)) }

// planned is how long the load and the faults take if the machine keeps up.
func (s *suite) planned() time.Duration { return time.Duration(s.faults) * faultGap }

// run returns once the figures are reached, every call has been answered and every fault mended.
func (s *suite) run() {
	if s.cluster != nil {
		s.start(3)
		s.balanced(3)
	} else {
		s.start(2) // One sends, and the other takes over when that dies.
	}
	s.subscribeAll()
	s.handle(s.receive)

	var work sync.WaitGroup
	deadline := time.Now().Add(3*s.planned() + patience)
	// repeat starts a step at each interval. One that finds too many still running is left out.
	repeat := func(stream uint64, interval time.Duration, atOnce int, step func(*rand.Rand)) {
		work.Go(func() {
			ticks, running, random := time.NewTicker(interval), make(chan struct{}, atOnce), s.random(stream)
			defer ticks.Stop()
			for ; !s.reached() && time.Now().Before(deadline) && !s.t.Failed(); <-ticks.C {
				own := s.random(random.Uint64())
				select {
				case running <- struct{}{}:
					work.Go(func() { step(own); <-running })
				default:
				}
			}
		})
	}
	repeat(1, bulkGap, 16, s.bulkLoad())
	repeat(2, 40*time.Millisecond, 200, s.mixedLoad)
	repeat(3, 3*time.Second, 1, s.limitedLoad)
	repeat(4, 400*time.Millisecond, len(s.edited), s.edit)
	repeat(5, faultGap, s.faults, s.injector())
	work.Wait()
}

func (s *suite) reached() bool {
	return s.started.Load() >= int64(s.faults) && s.owed.Load() >= int64(s.deliveries)
}

// take waits until no other fault or edit has the thing.
func (s *suite) take(thing any) (release func()) {
	lock, _ := s.busy.LoadOrStore(thing, new(sync.Mutex))
	mutex := lock.(*sync.Mutex) //nolint:forcetypeassert // the map holds nothing else
	mutex.Lock()
	return mutex.Unlock
}

func (s *suite) sleep(d time.Duration) { loop.Sleep(s.t.Context(), d, nil) }

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

func (s *suite) summary(way string, verdict Verdict, took time.Duration) string {
	h, injected, edits := &s.history, 0, 0
	kinds, fates, states := map[Kind]int{}, map[Fate]int{}, map[store.State]int{}
	for _, f := range h.Faults {
		if f.Kind != Starved {
			injected++
			kinds[f.Kind]++
		}
	}
	for _, e := range h.Events {
		fates[e.Fate]++
	}
	for _, d := range h.Deliveries {
		states[d.State]++
	}
	for _, sub := range h.Subscriptions {
		edits += len(sub.Pauses) + len(sub.Secrets) - 1
	}
	var each []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		each = append(each, fmt.Sprint(kinds[kind], " ", kind))
	}
	return fmt.Sprintf("%s, seed %d, %v: %d faults (%s; disk by %s); %d events (%d unanswered, %d rolled back, %d cancelled, %d erased); "+
		"%d pauses and rotations; %d deliveries (%d delivered, %d failed, %d skipped); %d requests, %d repeats after a 2xx; "+
		"receiver starved %d times; %d lost, %d rules broken",
		way, s.seed, took.Round(time.Second), injected, strings.Join(each, ", "), s.disk.method,
		len(h.Events), fates[Unknown], fates[RolledBack], fates[Cancelled], fates[Erased],
		edits, len(h.Deliveries), states[store.Delivered], states[store.Failed], states[store.Skipped], len(h.Requests), verdict.Repeats,
		len(h.Faults)-injected, len(verdict.Broken[Lost]), len(verdict.Broken))
}
