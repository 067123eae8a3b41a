package faults

import (
	"database/sql"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/servetest"
)

// longFreezeEvery keeps the fault that costs most time rare, and out of the short run.
const longFreezeEvery = 60

// injector deals faults from a shuffled deck, so that even a short run has every kind but the long freeze.
func (s *suite) injector() func(*rand.Rand) {
	deck := []Kind{Kill, Stop, Freeze, FullDisk, Reset, Stall, Trickle, Flood, Crash, Cut}
	if s.cluster == nil {
		deck = append(deck[:8], Kill, Lock)
	}
	var dealing sync.Mutex
	shuffler := s.random(0)
	deal := func() Kind {
		dealing.Lock()
		defer dealing.Unlock()
		n := int(s.started.Add(1) - 1)
		if n%len(deck) == 0 {
			shuffler.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		if n%longFreezeEvery == longFreezeEvery/2 {
			return LongFreeze
		}
		return deck[n%len(deck)]
	}
	return func(random *rand.Rand) {
		if s.started.Load() >= int64(s.faults) && random.IntN(4) != 0 {
			return // Only the load is left to finish, so faults thin out.
		}
		s.inject(deal(), random, between(random, 300*time.Millisecond, 1800*time.Millisecond))
	}
}

func (s *suite) inject(kind Kind, random *rand.Rand, lasts time.Duration) {
	switch kind {
	case Kill, Stop, Freeze, LongFreeze:
		n := s.nodes[random.IntN(len(s.nodes))]
		defer s.take(n)()
		s.upsetNode(kind, n, lasts)
	case Crash, FullDisk, Lock:
		defer s.take(s.db)()
		defer s.record(kind, time.Now())
		s.upsetStore(kind, lasts)
	case Cut:
		defer s.take(s.proxy)()
		defer s.record(kind, time.Now())
		s.cutCommits(random)
	default:
		defer s.record(kind, time.Now())
		s.upsetReceivers(kind, random, lasts)
	}
}

func (s *suite) must(what string, err error) {
	if err != nil {
		s.t.Errorf("%s at %s: %v", what, stamp(time.Now()), err)
	}
}

// persist tries again what other faults may get in the way of.
func (s *suite) persist(what string, try func() error) {
	var err error
	s.within(patience, func() bool { err = try(); return err == nil || s.t.Failed() })
	s.must(what, err)
}

func (s *suite) upsetNode(kind Kind, n *servetest.Node, lasts time.Duration) {
	switch began := time.Now(); kind {
	case Kill:
		if n.PID() == 0 {
			s.must("kill", servetest.ErrDown)
		}
		s.kill(n)
	case Stop:
		s.must("stop", n.Stop())
		s.record(kind, began)
	case LongFreeze:
		lasts += dispatch.Lease + time.Second
		s.longFrozen.Store(n, true)
		defer s.longFrozen.Delete(n)
		fallthrough
	default:
		s.must("freeze", n.Freeze())
		s.sleep(lasts)
		s.record(kind, began)
		s.must("thaw", n.Thaw())
		return
	}
	s.sleep(lasts / 4)
	s.persist("restart a node", func() error { return s.boot(n) })
}

func (s *suite) upsetStore(kind Kind, lasts time.Duration) {
	ctx := s.t.Context()
	restart := func() error { return s.cluster.Restart(ctx) }
	switch kind {
	case Crash:
		s.must("crash PostgreSQL", s.cluster.Crash())
		s.sleep(lasts / 2)
		s.persist("restart PostgreSQL", restart)
	case Lock:
		s.persist("take the write lock", func() error {
			return s.db.inTx(ctx, func(*sql.Tx) error { s.sleep(lasts); return nil })
		})
	default:
		s.persist("fill the disk", s.disk.fill)
		s.sleep(lasts)
		s.must("free the disk", s.disk.free())
		// PostgreSQL gives up if it cannot write its log, and its operator then starts it again.
		if s.cluster != nil && !s.within(time.Second, func() bool { return s.db.count(`SELECT 1`) == 1 }) {
			s.must("stop PostgreSQL", s.cluster.Crash())
			s.persist("restart PostgreSQL", restart)
		}
	}
}

// cutCommits cuts several connections: some as their writes go out, and some once those have committed.
func (s *suite) cutCommits(random *rand.Rand) {
	for range 4 + random.IntN(8) {
		trigger := []*trigger{&s.proxy.beforeCommit, &s.proxy.afterCommit}[random.IntN(2)]
		trigger.armed.Store(true)
		if !s.within(patience, func() bool { return !trigger.armed.Load() }) {
			s.t.Error("no commit came by to be cut")
			return
		}
		s.sleep(between(random, 0, 100*time.Millisecond))
	}
}

// upsetReceivers makes a quarter of the subscriptions misbehave.
func (s *suite) upsetReceivers(kind Kind, random *rand.Rand, lasts time.Duration) {
	status := func(x exchange) int { return []int{http.StatusOK, http.StatusBadGateway}[x.Serial%2] }
	behaviour := map[Kind]func(exchange){
		Reset:   exchange.reset,
		Stall:   exchange.stall,
		Trickle: func(x exchange) { x.trickle(status(x)) },
		Flood:   func(x exchange) { x.flood(status(x)) },
	}[kind]
	victims := random.Perm(len(s.sick))[:len(s.sick)/4]
	for _, i := range victims {
		s.sick[i].Store(&behaviour)
	}
	s.sleep(lasts)
	for _, i := range victims {
		s.sick[i].CompareAndSwap(&behaviour, nil)
	}
}
