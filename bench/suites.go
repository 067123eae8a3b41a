package main

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A scenario describes one case. Its zero value is the workload "single".
type scenario struct {
	Name, About string

	Scopes      int           // events go to the scopes in turn
	Fanout      int           // healthy subscriptions in each scope
	Hung        int           // further subscriptions in each scope that never answer
	Unmatched   int           // further subscriptions in each scope that no event matches
	Settings    string        // JSON members for the healthy subscriptions, each after a comma
	Mismatch    string        // the same for the unmatched ones
	Neighbours  int           // subscriptions in other scopes that never answer
	Crowding    int           // how many of those share a scope
	HTTPS       bool          // of all receivers
	AnswerAfter time.Duration // of the healthy receivers

	Way        way           // how events get in
	Embedded   bool          // the engine runs in this process
	Batch      int           // events in each call
	Publishers int           // concurrent callers
	Rate       int           // events a second; 0 publishes as fast as they are accepted
	DataBytes  int           // size of an event's data
	Tail       string        // further JSON members at the end of the data, each after a comma
	Keys       bool          // every event has a random idempotency key
	AtLeast    time.Duration // how long to publish, if -duration is shorter

	Nodes        int
	Catalogue    string
	Retention    time.Duration
	Seed         *seed // what the store holds beforehand
	SeedRows     int
	PostgresOnly bool
}

// shaped fills in the defaults, and applies the flags.
func (s scenario) shaped(o options) scenario {
	scaled := func(n int) int { return max(min(n, 1), int(float64(n)*o.scale)) }
	s.Scopes = cmp.Or(o.shape.Scopes, s.Scopes, 1)
	s.Fanout = cmp.Or(o.shape.Fanout, s.Fanout, 1)
	s.DataBytes = cmp.Or(o.shape.DataBytes, s.DataBytes, 1024)
	s.Publishers = cmp.Or(o.shape.Publishers, s.Publishers, 64)
	s.Batch, s.Nodes = cmp.Or(s.Batch, 1), cmp.Or(s.Nodes, 1)
	s.Neighbours, s.SeedRows = scaled(s.Neighbours), scaled(s.SeedRows)
	s.AtLeast = max(o.duration, time.Duration(float64(s.AtLeast)*o.scale))
	if s.Way == nil {
		s.Way = overHTTP
	}
	return s
}

// A suite is cases that are compared with one another.
type suite struct {
	Name, About string
	Cases       []scenario
	Senders     []string
	Against     string   // the sender that ratios are to; if empty, they are to the first case
	Observe     observer // may be nil
	Tables      [][]metric
	Floors      []floor
}

func (s suite) scenario(name string) scenario {
	return s.Cases[slices.IndexFunc(s.Cases, func(c scenario) bool { return c.Name == name })]
}

const (
	million = 1_000_000
	region  = `,"region":"eu"`
	schema  = `{"events": {"order.created": {"schema": {"type": "object", "required": ["probe", "region"],
		"properties": {"region": {"enum": ["eu", "us"]}}, "additionalProperties": {"type": "string", "maxLength": 64}}}}}`
	template = `,"template":"{\"text\":\"{{_event.type}} in {{region}}\",\"id\":\"{{_event.id}}\",\"probe\":{{{probe}}}}"`
)

func suites() []suite {
	return []suite{{
		Name: "workloads", About: "The relay stores nothing, and is the ceiling. River runs one job per delivery on PostgreSQL.",
		Senders: allSenders, Against: relaySender, Tables: [][]metric{{rate, p50, p99, missing, duplicates}},
		Cases: []scenario{
			{Name: "single", About: "one subscription, 1 KiB events"},
			{Name: "fanout", About: "ten subscriptions", Fanout: 10, Publishers: 8},
			{Name: "tenants", About: "1,000 scopes", Scopes: 1000},
			{Name: "large", About: "64 KiB events", DataBytes: 64 << 10, Publishers: 16},
			{Name: "latency", About: "100 events a second", Publishers: 16, Rate: 100},
			{Name: "noisy", About: "50 a second, beside 20 hung", Hung: 20, Publishers: 16, Rate: 50},
		},
		Floors: slices.Concat([]floor{
			{cell{"single", sqliteSender}, rate, atLeast, 0.60, cell{"single", relaySender}},
			{cell{"fanout", sqliteSender}, rate, atLeast, 0.60, cell{"fanout", relaySender}},
			{cell{"tenants", sqliteSender}, rate, atLeast, 0.45, cell{"tenants", relaySender}},
			{cell{"large", sqliteSender}, rate, atLeast, 0.60, cell{"large", relaySender}},
			{cell{"latency", sqliteSender}, p50, atMost, 4, cell{"latency", relaySender}},
			{cell{"single", postgresSender}, rate, atLeast, 4, cell{"single", riverSender}},
			{cell{"fanout", postgresSender}, rate, atLeast, 3, cell{"fanout", riverSender}},
			{cell{"tenants", postgresSender}, rate, atLeast, 3, cell{"tenants", riverSender}},
			{cell{"large", postgresSender}, rate, atLeast, 4, cell{"large", riverSender}},
			{cell{"latency", postgresSender}, p50, atMost, 1, cell{"latency", riverSender}},
		}, onBothStores(p50, atMost, 2, "latency", "noisy")),
	}, {
		Name: "receivers", About: "100 scopes with one subscription each, so that no subscription's limit sets the pace.",
		Senders: bothStores, Tables: [][]metric{{rate, p50, duplicates}},
		Cases: []scenario{
			{Name: "plain", About: "HTTP, answers at once", Scopes: 100},
			{Name: "https", About: "HTTPS", Scopes: 100, HTTPS: true},
			{Name: "slow", About: "answers in 50 ms", Scopes: 100, AnswerAfter: 50 * time.Millisecond},
		},
	}, {
		Name: "ways", About: "Each way in. Acceptance leaves out the time that callers wait for deliveries to catch up. With the library, the engine shares a process with the load and the receiver.",
		Senders: bothStores, Tables: [][]metric{{intake, rate, duplicates}},
		Cases: []scenario{
			{Name: "http", About: "one event a request"},
			{Name: "http-batch", About: "1,000 a request", Batch: 1000, Publishers: 4},
			{Name: "library", About: "Publish", Way: throughLibrary, Embedded: true},
			{Name: "library-batch", About: "PublishBatch of 1,000", Way: throughLibrary, Embedded: true, Batch: 1000, Publishers: 4},
			{Name: "tx", About: "PublishTx, one a transaction", Way: inTransaction, Embedded: true},
			{Name: "sql", About: "hookline.publish, one a transaction", Way: throughSQL, PostgresOnly: true},
			{Name: "cli", About: "JSON Lines to hookline publish", Way: throughCLI, Publishers: 1},
		},
	}, {
		Name: "features", About: "One feature at a time. Filters look at the last field of the data.",
		Senders: bothStores, Tables: [][]metric{{rate, duplicates}},
		Cases: []scenario{
			{Name: "bare", About: "none", Tail: region},
			{Name: "filter", About: "a filter", Tail: region, Settings: `,"filters":{"region":["eu","uk"]}`},
			{Name: "template", About: "a template of four values", Tail: region, Settings: template},
			{Name: "schema", About: "a schema over every field", Tail: region, Catalogue: schema},
			{Name: "ed25519", About: "Ed25519 signatures", Tail: region, Settings: `,"signing":"ed25519"`},
			{Name: "keys", About: "random idempotency keys", Tail: region, Keys: true},
			{Name: "by-type", About: "1 of 100 matches, by type", Tail: region, Unmatched: 99, Mismatch: `,"events":["invoice.*"]`},
			{Name: "by-filter", About: "1 of 100 matches, by filter", Tail: region, Unmatched: 99, Mismatch: allEvents + `,"filters":{"region":"us"}`},
		},
	}, {
		Name: "limits", About: "Ten times the usual sizes, and then each limit at its edge.",
		Senders: bothStores, Observe: observePeak, Tables: [][]metric{{rate, peakMemory}},
		Cases: []scenario{
			{Name: "usual", About: "1 KiB events", Publishers: 16},
			{Name: "tenfold", About: "10 KiB events", Publishers: 16, DataBytes: 10 << 10},
			{Name: "largest", About: "1 MiB events", Publishers: 16, DataBytes: 1<<20 - 64},
			{Name: "deepest", About: "100 levels deep", Publishers: 16, Tail: `,"deep":` + strings.Repeat("[", 99) + strings.Repeat("]", 99)},
			{Name: "longest-template", About: "a 64 KiB template", Publishers: 16,
				Settings: `,"template":"[` + strings.Repeat(`{{{field_0}}},`, 64<<10/14-1) + `{{{probe}}}]"`},
			{Name: "largest-batch", About: "1,000 events and 16 MiB a request", Publishers: 1, Batch: 1000, DataBytes: 16 << 10},
			{Name: "widest-batch", About: "1,000 events to 100 subscriptions", Publishers: 1, Batch: 1000, Fanout: 100},
		},
		Floors: onBothStores(peakMemory, atMost, 512, "", "tenfold", "largest", "deepest", "longest-template", "largest-batch", "widest-batch"),
	}, {
		Name: "hung", About: "A healthy subscription at 100 events a second, for longer than one timeout of its neighbours in other scopes.",
		Senders: bothStores, Observe: observePeak, Tables: [][]metric{{p50, p99, hungRequests, peakMemory}},
		Cases: []scenario{
			{Name: "calm", About: "no neighbours", Publishers: 16, Rate: 100},
			{Name: "hung-many", About: "2,000 hung, in 500 scopes", Publishers: 16, Rate: 100, Neighbours: 2000, Crowding: 4, AtLeast: 12 * time.Second},
			{Name: "hung-one", About: "100 hung, in one scope", Publishers: 16, Rate: 100, Neighbours: 100, Crowding: 100, AtLeast: 12 * time.Second},
		},
		Floors: onBothStores(p50, atMost, 2, "calm", "hung-many", "hung-one"),
	}, {
		Name: "footprint", About: "A node starts on the store, is left alone, and then runs `single` in another scope. " +
			"The backlog is all due, so there the node keeps trying 100 deliveries a second.",
		Senders: bothStores, Observe: observeIdle, Tables: [][]metric{{startUp, idleMemory, idleCPU, idleDatabaseCPU, peakMemory, rate}},
		Cases: []scenario{
			{Name: "empty", About: "an empty store"},
			{Name: "subscriptions", About: "100,000 idle subscriptions", Seed: seedSubscriptions, SeedRows: 100_000},
			{Name: "backlog", About: "a million owed to a dead receiver", Seed: seedBacklog, SeedRows: million},
			{Name: "scheduled", About: "a million scheduled events", Seed: seedScheduled, SeedRows: million},
		},
		Floors: slices.Concat(
			onBothStores(idleMemory, atMost, 40, "", "empty", "subscriptions", "backlog", "scheduled"),
			onBothStores(peakMemory, atMost, 200, "", "subscriptions", "backlog", "scheduled"),
			onBothStores(startUp, atMost, 2000, "", "subscriptions", "backlog", "scheduled")),
	}, {
		Name: "history", About: "Finished deliveries of one subscription, with 200-byte events; `single` runs in another scope. " +
			"Recovery runs from the restart after kill -9 to the repeat of the interrupted attempt; on PostgreSQL it includes the dead node's lease.",
		Senders: bothStores, Observe: observeHistory, Tables: [][]metric{{rate, recovery}, pageMetrics(eventPages), pageMetrics(deliveryPages)},
		Cases: []scenario{
			{Name: "thousand", About: "a thousand finished", Seed: seedFinished, SeedRows: 1000},
			{Name: "million", About: "a million finished", Seed: seedFinished, SeedRows: million},
		},
		Floors: onBothStores(rate, atLeast, 0.8, "thousand", "million"),
	}, {
		Name: "retention", About: "`single` at full intake. PostgreSQL reuses space only after a vacuum, so here autovacuum looks every second.",
		Senders: bothStores, Observe: observeGrowth, Tables: [][]metric{slices.Concat([]metric{rate}, sizes, []metric{stillStored})},
		Cases: []scenario{
			{Name: "keeping", About: "nothing expires", AtLeast: 12 * time.Second},
			{Name: "expiring", About: "events kept 3 s", AtLeast: 12 * time.Second, Retention: 3 * time.Second},
		},
	}, {
		Name: "nodes", About: "`tenants` on one PostgreSQL, with the publishers spread over the nodes. All share this machine's cores.",
		Senders: []string{postgresSender}, Observe: observeCost, Tables: [][]metric{{rate, databaseCost, nodeCost, walBytes, storedBytes, duplicates}},
		Cases: []scenario{
			{Name: "one-node", About: "one node", Scopes: 1000},
			{Name: "two-nodes", About: "two nodes", Scopes: 1000, Nodes: 2},
			{Name: "three-nodes", About: "three nodes", Scopes: 1000, Nodes: 3},
		},
	}}
}
