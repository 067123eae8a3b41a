package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"

	"github.com/hookline/hookline"
)

const (
	mebibyte    = 1 << 20
	foreignType = "order.elsewhere"
)

var (
	idleMemory      = metric{"idle MiB", 1, false}
	peakMemory      = metric{"peak MiB", 1, false}
	idleCPU         = metric{"idle CPU %", 1, false}
	idleDatabaseCPU = metric{"PostgreSQL idle CPU %", 1, false}
	recovery        = metric{"recovery ms", 0, true}
	stillStored     = metric{"% of events still stored", 0, false}
	databaseCost    = metric{"PostgreSQL CPU µs/delivery", 0, true}
	nodeCost        = metric{"nodes' CPU µs/delivery", 0, true}
	walBytes        = metric{"WAL bytes/delivery", 0, false}
	storedBytes     = metric{"stored bytes/delivery", 0, false}
	sizes           = []metric{{"MiB at 1/4", 0, false}, {"at 2/4", 0, false}, {"at 3/4", 0, false}, {"at the end", 0, false}}

	// Every seeded event has the same type, so a search for another has the furthest to go,
	// above all for one that is common in another scope.
	eventPages = []string{"events", "events?type=" + eventType, "events?type=order.other", "events?type=" + foreignType,
		"events?subject=order/1", "events?state=routed", "events?state=scheduled"}
	deliveryPages = []string{"deliveries", "deliveries?status=delivered", "deliveries?status=pending",
		"deliveries?status=failed", "deliveries?status=skipped"}
)

// observePeak notes the most memory that the node ever had resident.
func observePeak(ctx context.Context, r *run) error {
	if err := r.load(ctx); err != nil {
		return err
	}
	status, err := r.status()
	r.figures[peakMemory] = float64(status.VmHWM) / mebibyte
	return err
}

// observeIdle leaves the node alone for as long as the load will take.
func observeIdle(ctx context.Context, r *run) error {
	if err := sleep(ctx, r.AtLeast/4); err != nil { // what follows the start is not idling
		return err
	}
	percent := 100 / r.AtLeast.Seconds()
	meters := map[metric]meter{idleCPU: r.nodeCPU}
	if r.store.url != "" {
		meters[idleDatabaseCPU] = r.databaseCPU
	}
	used, err := increase(ctx, meters, func(ctx context.Context) error { return sleep(ctx, r.AtLeast) })
	if err != nil {
		return err
	}
	for m, seconds := range used {
		r.figures[m] = seconds * percent
	}
	status, err := r.status()
	if err != nil {
		return err
	}
	r.figures[idleMemory] = float64(status.VmRSS) / mebibyte
	return observePeak(ctx, r)
}

// observeCost divides what the load used by its deliveries.
func observeCost(ctx context.Context, r *run) error {
	if err := r.subscribe(ctx); err != nil {
		return err
	}
	wal := func(ctx context.Context) (float64, error) {
		return r.store.number(ctx, "SELECT pg_current_wal_insert_lsn() - '0/0'")
	}
	used, err := increase(ctx, map[metric]meter{databaseCost: r.databaseCPU, nodeCost: r.nodeCPU, walBytes: wal, storedBytes: r.store.size}, r.deliver)
	for m, total := range used {
		r.figures[m] = total / float64(r.events*r.Fanout)
	}
	r.figures[databaseCost] *= 1e6
	r.figures[nodeCost] *= 1e6
	return err
}

// observeGrowth notes the store's size at even steps through the load.
func observeGrowth(ctx context.Context, r *run) error {
	if r.store.url != "" {
		const reload = "SELECT pg_reload_conf()"
		r.onClose(func() error {
			return r.store.execute(context.WithoutCancel(ctx), "ALTER SYSTEM RESET autovacuum_naptime", reload)
		})
		if err := r.store.execute(ctx, "ALTER SYSTEM SET autovacuum_naptime = 1", reload); err != nil {
			return err
		}
	}
	if err := r.subscribe(ctx); err != nil {
		return err
	}
	start, seen := time.Now(), figures{}
	group, loading := errgroup.WithContext(ctx)
	group.Go(func() error { return r.deliver(loading) })
	group.Go(func() (err error) {
		for i, m := range sizes {
			if err := sleep(loading, r.AtLeast*time.Duration(i+1)/time.Duration(len(sizes))-time.Since(start)); err != nil {
				return err
			}
			if seen[m], err = r.store.size(loading); err != nil {
				return err
			}
		}
		seen[stillStored], err = r.store.number(loading, "SELECT count(*) FROM hookline.events")
		return err
	})
	err := group.Wait()
	for _, m := range sizes {
		r.figures[m] = seen[m] / mebibyte
	}
	r.figures[stillStored] = 100 * seen[stillStored] / float64(r.events)
	return err
}

func pageMetrics(pages []string) (metrics []metric) {
	for _, page := range pages {
		metrics = append(metrics, metric{"`" + page + "` ms", 2, true})
	}
	return metrics
}

// observeHistory times the list pages before the load, and a recovery after it.
func observeHistory(ctx context.Context, r *run) error {
	foreign := `{"events":[` + strings.Repeat(`,{"type":"`+foreignType+`","data":{}}`, 1000)[1:] + `]}`
	for range 3 {
		if err := r.call(http.MethodPost, r.url(0, "elsewhere", "events/batch"), func(req *fasthttp.Request) { req.SetBodyString(foreign) }); err != nil {
			return err
		}
	}
	err := errors.Join(r.timePages("", eventPages), r.timePages("subscriptions/"+r.store.seeded+"/", deliveryPages))
	if err != nil {
		return err
	}
	if err := r.load(ctx); err != nil {
		return err
	}
	return r.timeRecovery(ctx)
}

func (r *run) timePages(under string, pages []string) error {
	for i, m := range pageMetrics(pages) {
		times := make([]float64, 5)
		for try := range times {
			began := time.Now()
			if err := r.call(http.MethodGet, r.url(0, seedScope, under+pages[i]), nil); err != nil {
				return err
			}
			times[try] = milliseconds(time.Since(began))
		}
		r.figures[m] = median(times)
	}
	return nil
}

// timeRecovery kills the node during an attempt, and times a new one until it has made that delivery.
func (r *run) timeRecovery(ctx context.Context) error {
	delivered := r.receiver.count()
	r.receiver.hangAll.Store(true)
	if err := r.post(ctx, 0, r.scope(0), []hookline.NewEvent{{Type: eventType, Data: appendData(nil, 0, "")}}); err != nil {
		return err
	}
	if err := await(ctx, "the attempt to interrupt", func() bool { return r.receiver.total().hung >= r.Fanout }); err != nil {
		return err
	}
	r.nodes[0].Kill()
	r.receiver.hangAll.Store(false)
	began := time.Now()
	if _, err := r.startNode(ctx, r.nodes[0]); err != nil {
		return err
	}
	err := await(ctx, "the interrupted delivery", func() bool { return r.receiver.count() > delivered })
	r.figures[recovery] = milliseconds(r.receiver.total().last.Sub(began))
	return err
}

// A meter reads a running total.
type meter func(context.Context) (float64, error)

// increase returns by how much each meter rose during work.
func increase(ctx context.Context, meters map[metric]meter, work func(context.Context) error) (figures, error) {
	rise := figures{}
	add := func(sign float64) error {
		for m, read := range meters {
			value, err := read(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", m.Name, err)
			}
			rise[m] += sign * value
		}
		return nil
	}
	if err := add(-1); err != nil {
		return nil, err
	}
	if err := work(ctx); err != nil {
		return nil, err
	}
	return rise, add(1)
}

func (r *run) status() (procfs.ProcStatus, error) {
	process, err := procfs.NewProc(r.nodes[0].PID())
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return process.NewStatus()
}

func (r *run) nodeCPU(context.Context) (total float64, err error) {
	for _, n := range r.nodes {
		seconds, err := familyCPU(n.PID())
		if err != nil {
			return 0, err
		}
		total += seconds
	}
	return total, nil
}

func (r *run) databaseCPU(context.Context) (float64, error) { return familyCPU(r.lab.postmaster) }

// familyCPU returns the seconds of CPU time used by a process and its children, living or not.
func familyCPU(parent int) (seconds float64, err error) {
	processes, err := procfs.AllProcs()
	for _, process := range processes {
		// An error means that the process has just ended.
		if s, err := process.Stat(); err == nil && (s.PID == parent || s.PPID == parent) {
			s.UTime, s.STime = s.UTime+uint(s.CUTime), s.STime+uint(s.CSTime)
			seconds += s.CPUTime()
		}
	}
	return seconds, err
}
