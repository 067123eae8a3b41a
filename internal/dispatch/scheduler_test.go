package dispatch

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/store"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // -rapid.seed on the command line still wins
		panic(err)
	}
	os.Exit(m.Run())
}

// simulation drives a scheduler in virtual time, as the writer does.
type simulation struct {
	scheduler
	clock   *store.Clock
	flights []flight
	backlog map[*lane][]*job // what did not fit a window
}

type flight struct {
	*job
	ends   time.Duration
	result store.Attempt
}

func newSimulation() *simulation {
	return &simulation{scheduler: newScheduler(), clock: store.NewClock(time.Now), backlog: map[*lane][]*job{}}
}

func (s *simulation) subscribe(scope string, limits store.Limits) *lane {
	l := s.lane(scope, s.clock.NewID())
	l.endpoint = &endpoint{Subscription: store.Subscription{Status: store.Active, Settings: store.Settings{Limits: limits}}}
	return l
}

func (s *simulation) publish(l *lane, size int) *job {
	j := &job{Work: store.Work{Position: store.Position{ID: s.clock.NewID()}, State: store.Queued, Size: size}, lane: l}
	if s.offer(j); l.jobs[j.ID] == nil {
		s.backlog[l] = append(s.backlog[l], j)
	}
	return j
}

// advance starts what the lane may, and returns how long its next job must wait.
func (s *simulation) advance(l *lane, fly func(*job) flight) time.Duration {
	for {
		if q := l.queue(store.Queued); len(q.window) == 0 && len(s.backlog[l]) > 0 {
			s.push(s.backlog[l][0])
			s.backlog[l] = s.backlog[l][1:]
			q.behind = len(s.backlog[l]) > 0
		}
		j := l.next()
		if j == nil {
			return forever
		}
		if wait := s.delay(l, j.Size); wait > 0 {
			return wait
		}
		s.start(j)
		l.pace.arrives(j.ticket, s.now+transit)
		s.flights = append(s.flights, fly(j))
	}
}

// land ends the attempts that are over.
func (s *simulation) land() {
	s.flights = slices.DeleteFunc(s.flights, func(f flight) bool {
		if f.ends <= s.now {
			f.lane.learn(f.result)
			s.finish(f.job)
			f.lane.forget(f.job)
		}
		return f.ends <= s.now
	})
}

func (s *simulation) nextLanding() time.Duration {
	wait := forever
	for _, f := range s.flights {
		wait = min(wait, f.ends-s.now)
	}
	return wait
}

func TestLaneSendsAllInOrderWithinItsLimitsAsTheReceiverSeesThem(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		limits := store.Limits{Concurrency: rapid.IntRange(1, 20).Draw(t, "concurrency"), Rate: rapid.IntRange(1, 60).Draw(t, "rate")}
		s := newSimulation()
		l := s.subscribe("scope", limits)
		var published, sent []*job
		var arrivals []time.Duration
		fly := func(j *job) flight {
			if len(s.flights) >= limits.Concurrency {
				t.Fatalf("an attempt started beside %d others", len(s.flights))
			}
			way := time.Duration(rapid.Int64Range(0, int64(transit)).Draw(t, "way"))
			work := time.Duration(rapid.Int64Range(1, int64(2*time.Second)).Draw(t, "work"))
			sent, arrivals = append(sent, j), append(arrivals, s.now+way)
			return flight{job: j, ends: s.now + way + work}
		}
		for bursts := rapid.IntRange(1, 4).Draw(t, "bursts"); ; {
			if bursts > 0 && (len(s.flights) == 0 || rapid.Bool().Draw(t, "publish")) {
				for range rapid.IntRange(1, 60).Draw(t, "events") {
					published = append(published, s.publish(l, 100))
				}
				bursts--
			}
			wait := min(s.advance(l, fly), s.nextLanding())
			if wait == forever && bursts == 0 {
				break
			}
			if wait != forever {
				s.now += wait
			}
			s.land()
		}
		if !slices.Equal(sent, published) {
			t.Fatalf("sent %d of %d jobs, or out of order", len(sent), len(published))
		}
		slices.Sort(arrivals)
		for i := limits.Rate; i < len(arrivals); i++ {
			if gap := arrivals[i] - arrivals[i-limits.Rate]; gap < time.Second {
				t.Fatalf("%d requests arrived within %v", limits.Rate+1, gap)
			}
		}
		if s.memory != 0 || s.shares.node != (usage{}) || s.shares.extras != 0 || len(s.shares.scopes) != 0 || len(l.jobs) != 0 {
			t.Fatalf("an idle scheduler still counts %d bytes, %+v and %d jobs", s.memory, s.shares, len(l.jobs))
		}
	})
}

func TestLaneReachesItsRate(t *testing.T) {
	t.Parallel()
	s := newSimulation()
	l := s.subscribe("scope", store.Limits{Concurrency: 10, Rate: 100})
	for range 500 {
		s.publish(l, 100)
	}
	for {
		wait := min(s.advance(l, func(j *job) flight { return flight{job: j, ends: s.now + 2*time.Millisecond} }), s.nextLanding())
		if wait == forever {
			break
		}
		s.now += wait
		s.land()
	}
	if s.now < 4800*time.Millisecond || s.now > 5100*time.Millisecond {
		t.Fatalf("500 deliveries at 100 a second took %v of virtual time", s.now)
	}
}

func TestHungReceiversLeaveRoomForOneThatAnswers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ scopes, each, size, answered int }{
		{500, 4, 100, 0}, {500, 4, 100, 1}, {500, 4, 100, 50}, {1, 100, 100, 50}, {300, 1, 1 << 20, 0}, {1, 100, 1 << 20, 0}, {60, 100, 100, 0},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			s, limits := newSimulation(), store.Limits{Concurrency: 10, Rate: 100}
			var hung []*lane
			for i := range c.scopes * c.each {
				l := s.subscribe(fmt.Sprint(i%c.scopes), limits)
				l.answers = c.answered // before it hung
				for range 12 {
					s.publish(l, c.size)
				}
				hung = append(hung, l)
			}
			healthy := s.subscribe("0", limits)
			healthy.learn(store.Attempt{})
			for range 12 {
				for _, l := range hung {
					s.advance(l, func(j *job) flight {
						return flight{job: j, ends: s.now + 10*time.Second, result: store.Attempt{Error: egress.ErrorTimeout}}
					})
				}
				if used := s.shares.node; used.sockets > nodeSockets || used.bytes > nodeBytes {
					t.Fatalf("the node uses %+v", used)
				}
				s.publish(healthy, c.size)
				if wait := s.advance(healthy, func(j *job) flight { return flight{job: j, ends: s.now} }); wait != forever {
					t.Fatalf("at %v the healthy lane must wait %v", s.now, wait)
				}
				s.now += 10 * time.Second
				s.land()
			}
		})
	}
}

func TestLaneThatKeepsTimingOutShrinksUntilItIsAnswered(t *testing.T) {
	t.Parallel()
	s := newSimulation()
	l := s.subscribe("scope", store.Limits{Concurrency: 10, Rate: 100})
	for range 50 {
		s.publish(l, 100)
	}
	for _, step := range []struct {
		code    string
		running int
	}{{egress.ErrorTimeout, 10}, {egress.ErrorTimeout, 1}, {"", 1}, {"", 10}} {
		s.advance(l, func(j *job) flight { return flight{job: j, ends: s.now, result: store.Attempt{Error: step.code}} })
		if l.running != step.running {
			t.Fatalf("at %v, %d attempts run; want %d", s.now, l.running, step.running)
		}
		s.land()
		s.now += 10 * time.Second
	}
}

func TestBusyScopeTakesTurnsToStore(t *testing.T) {
	t.Parallel()
	call := func(name string, rows int, alone bool) *request {
		return &request{events: []*store.Event{{Scope: name}}, scope: &scope{}, rows: rows, alone: alone}
	}
	big, next, small, suspect := call("busy", 10_000, false), call("busy", 1, false), call("calm", 1, false), call("calm", 1, true)
	third := call("other", 1, false)
	waiting := []*request{big, next, suspect, small, third}
	for _, want := range [][]*request{{big, small}, {next, third}, {suspect}} {
		var picked []*request
		if picked, waiting = pick(waiting, 2); !slices.Equal(picked, want) {
			t.Fatalf("picked %v, want %v", picked, want)
		}
	}
}

func TestPortionsCoverEveryShardOnceAndEvenly(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		senders := make([]store.Node, rapid.IntRange(1, 100).Draw(t, "senders"))
		for i := range senders {
			senders[i].ID = store.ID{byte(i)}
		}
		total := portion(senders, store.MaxID())
		for _, n := range senders {
			shards := portion(senders, n.ID)
			if total += shards; shards > store.Shards/len(senders)+1 {
				t.Fatalf("one of %d senders gets %d shards", len(senders), shards)
			}
		}
		if total != store.Shards {
			t.Fatalf("the nodes get %d shards", total)
		}
	})
}
