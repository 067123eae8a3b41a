package hookline_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	official "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/signature"
)

// signedBy asks the official Standard Webhooks library.
func signedBy(secret string, r hooklinetest.Request) bool {
	return must(official.NewWebhook(secret)).Verify(r.Body, r.Header) == nil
}

func mac(key []byte, text string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}

func hexSignature(secret, timestamp string, body []byte) string {
	return "v1=" + hex.EncodeToString(mac([]byte(secret), timestamp+"."+string(body)))
}

// secureReceiver is a receiver at https://example.com, and the configuration that trusts it.
func secureReceiver(t *testing.T) (*hooklinetest.Receiver, hookline.Config) {
	r := &hooklinetest.Receiver{}
	server := httptest.NewUnstartedServer(r)
	server.Config.ErrorLog = log.New(t.Output(), "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	host := fmt.Sprint("example.com:", netip.MustParseAddrPort(server.Listener.Addr().String()).Port())
	r.URL = "https://" + host + "/"
	config := hookline.Config{
		PrivateTargets: host + ",127.0.0.1:1024-65535", RootCAs: x509.NewCertPool(),
		Resolver: hooklinetest.Hosts{"example.com": {netip.MustParseAddr("127.0.0.1")}},
	}
	config.RootCAs.AddCert(server.Certificate())
	return r, config
}

func TestWire(t *testing.T) {
	n := onSQLite(t, hookline.Config{RetrySchedule: retries(1, time.Millisecond)})
	const data = `{"z": 1.10, "a":"<é>\u0026"}`
	for _, format := range []signature.Format{signature.Standard, signature.Hex, signature.XWebhook} {
		n.rule(string(format)+" byte for byte", func(t *testing.T, s *scope) {
			h := s.subscribeWith(hookline.Settings{Format: format, URL: "hook?a=%2F&b"}, nil)
			h.Handle(func(w http.ResponseWriter, r *http.Request) {
				equal(t, r.Method, http.MethodPost)
				w.WriteHeader(500)
			})
			began := time.Now().Unix()
			e := s.publish(event("booking.created", data))
			d, at := h.await(e, hookline.DeliveryFailed), e.CreatedAt.Format(time.RFC3339Nano)
			says(t, h.secret[:6], "whsec_")
			for i, r := range h.Take(t, 2) {
				stamp := r.Header.Get("Webhook-Timestamp") + r.Header.Get("X-Webhook-Timestamp")
				between(t, must(strconv.ParseInt(stamp, 10, 64)), began, r.At.Unix())
				want := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Hookline-Webhooks/1"}, "Content-Length": {strconv.Itoa(len(r.Body))}}
				body, prefix, signed := "", "Webhook-", hexSignature(h.secret, stamp, r.Body)
				key, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(h.secret[6:], "="))
				switch format {
				case signature.Standard:
					body = fmt.Sprintf(`{"id":%q,"event":"booking.created","created_at":%q,"data":%s}`, d.ID, at, data)
					key = must(base64.StdEncoding.DecodeString(h.secret[6:]))
					signed = "v1," + base64.StdEncoding.EncodeToString(mac(key, d.ID+"."+stamp+"."+body))
					want.Set("Webhook-Event-Id", e.ID)
				case signature.Hex:
					body = fmt.Sprintf(`{"id":%q,"type":"booking.created","occurredAt":%q,"data":%s}`, e.ID, at, data)
					want.Set("Webhook-Event-Id", e.ID)
				case signature.XWebhook:
					body = fmt.Sprintf(`{"id":%q,"subscriptionId":%q,"type":"booking.created","occurredAt":%q,"attempt":%d,"data":%s}`, d.ID, h.id, at, i+1, data)
					prefix = "X-Webhook-"
				}
				want.Set(prefix+"Id", d.ID)
				want.Set(prefix+"Timestamp", stamp)
				want.Set(prefix+"Signature", signed)
				equal(t, len(key), 32)
				equal(t, []string{r.URL, string(r.Body)}, []string{"/hook?a=%2F&b", body})
				equal(t, r.Header, want)
			}
		})
	}
	n.rule("Ed25519", func(t *testing.T, s *scope) {
		equal(t, s.subscribe().get().PublicKey, "")
		for signing, signatures := range map[hookline.Signing]int{hookline.SignEd25519: 1, hookline.SignBoth: 2} {
			s := n.scope(t)
			h := s.subscribeWith(hookline.Settings{Signing: signing}, nil)
			old := must(official.NewWebhookAsymmetric(h.id, []string{h.get().PublicKey}))
			s.emit()
			r := h.Next(t)
			check(old.Verify(r.Body, r.Header))
			equal(t, len(strings.Split(r.Header.Get("Webhook-Signature"), " ")), signatures)
			equal(t, signedBy(h.secret, r), signing == hookline.SignBoth)
			for _, grace := range []time.Duration{day, 0} {
				h.rotate(grace)
				s.emit()
				r = h.Next(t)
				check(must(official.NewWebhookAsymmetric(h.id, []string{h.get().PublicKey})).Verify(r.Body, r.Header))
				equal(t, old.Verify(r.Body, r.Header) == nil, grace > 0)
			}
		}
	})
	n.rule("imported secrets", func(t *testing.T, s *scope) {
		const standard, plain = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "a secret from another sender"
		a := s.subscribeWith(hookline.Settings{}, &hookline.CreateOptions{Secret: standard + "\r\n"})
		b := s.subscribeWith(hookline.Settings{Format: signature.Hex}, &hookline.CreateOptions{Secret: plain})
		s.emit()
		equal(t, signedBy(standard, a.Next(t)), true)
		r := b.Next(t)
		equal(t, r.Header.Get("Webhook-Signature"), hexSignature(plain, r.Header.Get("Webhook-Timestamp"), r.Body))
		blames(t, errOf(s.create(hookline.Settings{URL: a.URL + "2"}, &hookline.CreateOptions{Secret: plain})), "secret")
	})
	n.rule("a template replaces the body", func(t *testing.T, s *scope) {
		h := s.subscribeWith(hookline.Settings{
			Template: "\ufeff" + `["{{_event.type}}","{{_event.id}}","{{_event.created_at}}","{{_event.delivery_id}}",{{{a}}},{{{missing}}}]`,
		}, nil)
		e := s.publish(event("a.b", `{"a":{"b":[1]}}`))
		r := h.Next(t)
		equal(t, string(r.Body), fmt.Sprintf(`["a.b",%q,%q,%q,{"b":[1]},null]`, e.ID, e.CreatedAt.Format(time.RFC3339Nano), r.DeliveryID()))
	})
	n.rule("an event that renders badly fails at once, and can be resent after the fix", func(t *testing.T, s *scope) {
		h := s.subscribeWith(hookline.Settings{Template: `{"n":{{n}}}`}, nil)
		e := s.publish(event("a", `{"n":"1,\"admin\":true"}`))
		d := h.await(e, hookline.DeliveryFailed)
		equal(t, errorsOf(d), []hookline.ErrorCode{"template_error"})
		must(h.edit(func(s *hookline.Subscription) { s.Template = `{"n":"{{n}}"}` }))
		must(s.Resend(s.ctx, s.name, d.ID))
		equal(t, string(h.Next(t).Body), `{"n":"1,\"admin\":true"}`)
	})
	n.rule("the format and user agent are settings", func(t *testing.T, s *scope) {
		n.restart(func(c *hookline.Config) { c.Format, c.UserAgent = signature.XWebhook, "Acme/2" })
		h := s.subscribe()
		s.emit()
		equal(t, h.Next(t).Header.Get("User-Agent"), "Acme/2")
		equal(t, h.get().Format, signature.XWebhook)
	})
}

func TestDestinations(t *testing.T) {
	secure, config := secureReceiver(t)
	hosts := hooklinetest.Hosts{"example.com": {netip.MustParseAddr("127.0.0.1")}, "inside.example.org": {netip.MustParseAddr("127.0.0.2")}}
	config.Resolver, config.RetrySchedule = hosts, noRetries
	n := onSQLite(t, config)
	n.rule("a private name and a missing one get one message", func(t *testing.T, s *scope) {
		_, private := s.create(hookline.Settings{URL: "https://inside.example.org/"}, nil)
		_, missing := s.create(hookline.Settings{URL: "https://missing.example.org/"}, nil)
		blames(t, private, "url")
		equal(t, strings.ReplaceAll(private.Error(), "inside", "missing"), missing.Error())
	})
	n.rule("an untrusted certificate", func(t *testing.T, s *scope) {
		n.restart(func(c *hookline.Config) { c.RootCAs = x509.NewCertPool() })
		equal(t, s.attach(secure, hookline.Settings{}, nil).await(s.emit(), hookline.DeliveryFailed).LastError, "tls")
	})
	n.rule("every attempt is checked, and every edit but a bare pause", func(t *testing.T, s *scope) {
		h := s.subscribe()
		n.restart(func(c *hookline.Config) { c.PrivateTargets = "127.0.0.1:1" })
		equal(t, h.await(s.emit(), hookline.DeliveryFailed).LastError, "blocked")
		equal(t, must(s.SendTest(s.ctx, s.name, h.id, "a", nil)).Error, "blocked")
		blames(t, errOf(h.edit(func(s *hookline.Subscription) { s.Description, s.Active = "new", false })), "url")
		h.pause()
		blames(t, errOf(s.ResumeSubscription(s.ctx, s.name, h.id)), "url")
		equal(t, len(h.Requests()), 0)
	})
	n.rule("without a look-up on saving, the attempt still makes one", func(t *testing.T, s *scope) {
		n.restart(func(c *hookline.Config) { c.NoResolveOnSave, c.AllowedPorts = true, []uint16{843} })
		blames(t, errOf(s.create(hookline.Settings{URL: "https://missing.example.org/"}, nil)), "url", "port")
		h := s.attach(&hooklinetest.Receiver{URL: "https://missing.example.org:843/"}, hookline.Settings{}, nil)
		equal(t, h.await(s.emit(), hookline.DeliveryFailed).LastError, "dns")
	})
}
