package hooklinetest_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTheExample(t *testing.T) { checkReminder(t) }

func TestEnginesOpenOneAddressAndAskNoDNS(t *testing.T) {
	engine := hooklinetest.New(t, hookline.Config{})
	if hosts, ok := engine.Config().Resolver.(hooklinetest.Hosts); !ok || len(hosts) > 0 {
		t.Fatalf("the resolver is %v", engine.Config().Resolver)
	}
	if _, err := engine.CreateSubscription(t.Context(), "acme", hookline.Settings{URL: "http://127.0.0.2:1/", Events: []string{"*"}}, nil); err == nil {
		t.Error("another private address was accepted")
	}
}

func TestAHangingReceiverDoesNotHoldUpTheEndOfATest(t *testing.T) {
	engine := hooklinetest.New(t, hookline.Config{Timeout: time.Hour})
	receiver, _ := engine.Subscribe(t, "acme")
	receiver.Handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if _, err := engine.Publish(t.Context(), "acme", hookline.NewEvent{Type: "a", Data: []byte(`{}`)}); err != nil {
		t.Fatal(err)
	}
	if receiver.Next(t).DeliveryID() == "" {
		t.Error("the request has no delivery id")
	}
}

func TestReceiver(t *testing.T) {
	receiver := hooklinetest.NewReceiver(t)
	expect := func(body string, wantStatus int, wantReply string) {
		t.Helper()
		response, err := http.Post(receiver.URL+"hook?a=1", "text/plain", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if reply, _ := io.ReadAll(response.Body); response.StatusCode != wantStatus || string(reply) != wantReply {
			t.Errorf("got %d %q, want %d %q", response.StatusCode, reply, wantStatus, wantReply)
		}
	}
	expect("1", 200, "")
	receiver.Answer(503)
	expect("2", 503, "")
	receiver.Handle(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	expect("3", 200, "3")
	receiver.Handle(nil)
	expect("4", 200, "")

	var got string
	for _, r := range slices.Concat(receiver.Take(t, 3), []hooklinetest.Request{receiver.Next(t)}, receiver.Requests()) {
		if got += string(r.Body); r.URL != "/hook?a=1" {
			t.Errorf("the URL is %s", r.URL)
		}
	}
	if got != "12341234" {
		t.Errorf("the bodies are %s", got)
	}
}

func TestHosts(t *testing.T) {
	hosts := hooklinetest.Hosts{"app": {netip.IPv6Loopback()}}
	if answer, err := hosts.LookupNetIP(t.Context(), "ip", "app."); err != nil || !slices.Equal(answer, hosts["app"]) {
		t.Errorf("got %v, %v", answer, err)
	}
	_, err := hosts.LookupNetIP(t.Context(), "ip", "localhost")
	if failure, ok := errors.AsType[*net.DNSError](err); !ok || !failure.IsNotFound {
		t.Errorf("got the error %v", err)
	}
}
