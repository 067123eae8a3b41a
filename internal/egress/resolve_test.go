package egress

import (
	"context"
	"fmt"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's clock, so their waits take no time.

func TestAnswerIsSharedForOneSecond(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := networkTo("").resolveTo("")
		c := n.client(t, Options{})
		req := request("https://example.com")
		expect(t, c.Post(t.Context(), req), 0, ErrorDNS)

		n.resolveTo(publicIP)
		expect(t, c.Post(t.Context(), req), 0, ErrorConnection)
		n.resolveTo("::ffff:10.0.0.1")
		time.Sleep(time.Second - time.Nanosecond)
		expect(t, c.Post(t.Context(), req), 0, ErrorConnection)
		equal(t, "look-ups", n.lookupCount(), 2)

		retry := req
		retry.Fresh = true
		expect(t, c.Post(t.Context(), retry), 0, ErrorBlocked)
		time.Sleep(time.Nanosecond)
		expect(t, c.Post(t.Context(), req), 0, ErrorBlocked)
		equal(t, "dials", fmt.Sprint(n.dialled()), fmt.Sprintf("[%s:443 %[1]s:443]", publicIP))
	})
}

func TestMergedLookupOutlivesItsFirstCaller(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var lookups atomic.Int32
		release := make(chan struct{})
		c := networkTo("").client(t, Options{Resolver: resolverFunc(func(ctx context.Context, _ string) ([]netip.Addr, error) {
			lookups.Add(1)
			<-release
			return addresses("127.0.0.1"), ctx.Err()
		})})
		ctx, cancel := context.WithCancel(t.Context())
		first := postAsync(ctx, c, request(hookURL))
		synctest.Wait()
		second := postAsync(t.Context(), c, request(hookURL))
		synctest.Wait()

		cancel()
		expect(t, <-first, 0, ErrorInterrupted)
		close(release)
		expect(t, <-second, 0, ErrorConnection)
		equal(t, "look-ups", lookups.Load(), 1)
	})
}

func TestHungResolverTimesOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c := networkTo("").client(t, Options{Timeout: time.Second, Resolver: resolverFunc(func(ctx context.Context, _ string) ([]netip.Addr, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})})
		req := request("https://example.com")
		for _, req.Fresh = range []bool{false, true} {
			start := time.Now()
			expect(t, c.Post(t.Context(), req), 0, ErrorTimeout)
			equal(t, "time taken", time.Since(start), time.Second)
		}
		equal(t, "on save", c.CheckOnSave(t.Context(), req.Target), errNotPublic)
	})
}

func TestSharedAnswersAreBounded(t *testing.T) {
	t.Parallel()
	n := newNames(networkTo(""), patience)
	for i := range maxSharedNames + 1 {
		<-n.join(query{host: fmt.Sprint("host", i)}).done
	}
	if len(n.lookups) > maxSharedNames {
		t.Errorf("%d answers are kept", len(n.lookups))
	}
}
