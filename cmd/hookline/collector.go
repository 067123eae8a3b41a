package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector gives a busy process room for 32 MiB of garbage, and takes it back from an idle one.
// The live heap is so small that by default the collector would run dozens of times a second.
func paceCollector() {
	const (
		headroom  = 32 << 20
		busyBytes = 2 << 20 // allocated in one tick
		idleTicks = 20
	)
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var allocated uint64
	idle := idleTicks / 2
	for range time.Tick(250 * time.Millisecond) {
		metrics.Read(samples)
		before, live := allocated, max(samples[1].Value.Uint64(), 4<<20)
		if allocated = samples[0].Value.Uint64(); before > 0 && allocated-before > busyBytes {
			idle = 0
			debug.SetGCPercent(max(100, int(100*headroom/live)))
		} else if idle++; idle == idleTicks {
			debug.SetGCPercent(50)
			debug.FreeOSMemory()
		}
	}
}
