package hookline_test

import (
	"net/http"
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/internal/enginetest"
)

// lull makes more uneventful commits than a node needs before it assumes that nothing has changed.
func (s *scope) lull(h *hook) {
	var last hookline.Event
	for range 150 {
		last = s.emit()
	}
	h.await(last, hookline.DeliveryDelivered)
}

func TestALongCalmHidesNoNewSubscription(t *testing.T) {
	n, url := onPostgres(t, hookline.Config{})
	s := n.scope(t)
	old := s.subscribe()
	s.lull(old)

	elsewhere := *s
	elsewhere.node = start(t, enginetest.Postgres(t, url), hookline.Config{NoSending: true})
	added := elsewhere.subscribe()
	e := s.emit()
	added.gotOnly(e)
	equal(t, len(old.await(e, hookline.DeliveryDelivered).Attempts), 1)
}

func TestALongCalmHidesNoLostLease(t *testing.T) {
	n, _ := onPostgres(t, hookline.Config{})
	s := n.scope(t)
	h := s.subscribe()
	s.lull(h)

	leases := make(chan int, 1)
	h.Handle(func(http.ResponseWriter, *http.Request) {
		var live int
		check(n.pool.QueryRow(`SELECT count(*) FROM hookline.nodes WHERE expires_at > hookline.now()`).Scan(&live))
		leases <- live
	})
	must(n.pool.Exec(`UPDATE hookline.nodes SET expires_at = 0`))
	h.await(s.emit(), hookline.DeliveryDelivered)
	equal(t, <-leases, 1)
}
