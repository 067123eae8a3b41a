package interop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/signature"
)

// trial is a request for a verifier to judge. The drivers in testdata read it as JSON.
type trial struct {
	Scheme, Key, Subscription, ID, Timestamp, Signatures string
	Body                                                 []byte

	name string
	good bool
}

// trials returns real deliveries in every format, made during a rotation's grace, and forgeries of them.
func trials(t *testing.T) (all []trial) {
	engine := hooklinetest.New(t, hookline.Config{})
	for _, kind := range []struct {
		scheme  string
		format  signature.Format
		signing hookline.Signing
	}{
		{"standard", signature.Standard, hookline.SignHMAC}, {"standard", signature.Standard, hookline.SignBoth},
		{"ed25519", signature.Standard, hookline.SignEd25519}, {"ed25519", signature.Standard, hookline.SignBoth},
		{"hex", signature.Hex, hookline.SignHMAC}, {"hex", signature.XWebhook, hookline.SignHMAC},
	} {
		scope, receiver := fmt.Sprintf("%s.%s.%s", kind.scheme, kind.format, kind.signing), hooklinetest.NewReceiver(t)
		settings := hookline.Settings{URL: receiver.URL, Events: []string{"*"}, Format: kind.format, Signing: kind.signing}
		old := must(engine.CreateSubscription(t.Context(), scope, settings, nil))
		current := must(engine.RotateSecret(t.Context(), scope, old.Subscription.ID, time.Hour))
		must(engine.Publish(t.Context(), scope, hookline.NewEvent{Type: "a", Data: []byte(`{"n": 1.10, "s":"<é😀>&"}`)}))
		request, names := receiver.Next(t), kind.format.Headers()

		privateKey, publicKey := signature.NewKeyPair()
		oldKey, key, otherKey, other := old.Secret, current.Secret, signature.NewSecret(kind.format), signature.Keys{EndpointID: old.Subscription.ID}
		if kind.scheme == "ed25519" {
			oldKey, key, otherKey, other.PrivateKeys = old.Subscription.PublicKey, current.Subscription.PublicKey, publicKey, []string{privateKey}
		} else {
			other.Secrets = []string{otherKey}
		}
		add := func(name string, good bool, change func(*trial)) {
			c := trial{
				kind.scheme, key, old.Subscription.ID, request.DeliveryID(), request.Header.Get(names.Timestamp), request.Header.Get(names.Signature),
				request.Body, scope + ": " + name, good,
			}
			change(&c)
			all = append(all, c)
		}
		signedAt := func(offset time.Duration) func(*trial) {
			return func(c *trial) {
				at := time.Now().Add(offset).Unix()
				c.Key, c.Timestamp, c.Signatures = otherKey, strconv.FormatInt(at, 10), must(signature.NewSigner(kind.format, other)).Sign(c.ID, at, c.Body)
			}
		}
		add("as sent", true, func(*trial) {})
		add("the key in its grace", true, func(c *trial) { c.Key = oldKey })
		add("another key", false, func(c *trial) { c.Key = otherKey })
		add("another body", false, func(c *trial) { c.Body = bytes.Replace(c.Body, []byte("1.10"), []byte("1.1"), 1) })
		add("another id", kind.scheme == "hex", func(c *trial) { c.ID += "0" })
		add("another timestamp", false, func(c *trial) { c.Timestamp = strconv.Itoa(must(strconv.Atoi(c.Timestamp)) - 1) })
		add("no timestamp", false, func(c *trial) { c.Timestamp = "" })
		add("no signature", false, func(c *trial) { c.Signatures = "" })
		add("junk", false, func(c *trial) { c.Signatures = "v1,é v1=é v2a,AAAA" })
		add("four minutes ahead", true, signedAt(4*time.Minute))
		add("six minutes old", false, signedAt(-6*time.Minute))
		add("an hour ahead", false, signedAt(time.Hour))
	}
	return all
}

func snippet(language string) string {
	_, code, _ := strings.Cut(read("../../docs/receivers.md"), "```"+language+"\n")
	code, _, _ = strings.Cut(code, "```")
	return code
}

func TestVerifiersTakeRealDeliveriesAndRefuseForgeries(t *testing.T) {
	t.Parallel()
	all := trials(t)
	for _, verifier := range []struct {
		name, lacks string
		run         func(w workspace, input []byte) string
	}{
		{"npm standardwebhooks", "hex", func(w workspace, input []byte) string {
			return w.withPackages().run(input, "node", w.write("main.mjs", read("testdata/official.mjs")+read("testdata/driver.mjs")))
		}},
		{"Go snippet", "", func(w workspace, input []byte) string {
			return w.run(input, "go", "run", w.write("snippet.go", snippet("go")), w.write("main.go", read("testdata/driver.go")))
		}},
		{"Node snippet", "", func(w workspace, input []byte) string {
			return w.run(input, "node", w.write("main.mjs", snippet("js")+read("testdata/driver.mjs")))
		}},
		{"Python snippet", "ed25519", func(w workspace, input []byte) string {
			return w.run(input, "python3", w.write("main.py", snippet("python")+read("testdata/driver.py")))
		}},
	} {
		t.Run(verifier.name, func(t *testing.T) {
			t.Parallel()
			cases := slices.DeleteFunc(slices.Clone(all), func(c trial) bool { return c.Scheme == verifier.lacks })
			verdicts := strings.Fields(verifier.run(newWorkspace(t), must(json.Marshal(cases))))
			if len(verdicts) != len(cases) {
				t.Fatalf("%d verdicts on %d requests", len(verdicts), len(cases))
			}
			for i, c := range cases {
				if verdicts[i] != strconv.FormatBool(c.good) {
					t.Errorf("%s: got %s", c.name, verdicts[i])
				}
			}
		})
	}
}
