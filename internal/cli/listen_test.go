package cli

import (
	"net/http"
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/signature"
)

func listen(t *testing.T, args ...string) (c *command, url string) {
	c = env{}.run(t, append([]string{"listen", "--listen", "127.0.0.1:0"}, args...)...)
	return c, c.await(`Listening on (\S+)`)
}

func TestListen(t *testing.T) {
	t.Parallel()
	s := serve(t, env{"VERIFICATION": "challenge"})
	for _, format := range []signature.Format{signature.Standard, signature.Hex, signature.XWebhook} {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			in, secret := s.with(env{"SCOPE": string(format)}), signature.NewSecret(format)
			l, url := listen(t, "--secret", secret)
			id := decoded[hookline.WithSecret](in.run(t, "subscriptions", "create", url, "-e", "*", "--format", string(format), "--secret", secret, "--json")).Subscription.ID
			in.run(t, "publish", "-t", "a.b", "-d", `{"n":1}`).exits(0)
			delivery := l.await(`a\.b  (\S+)  ` + string(format) + `  verified, answered 200\n.*"n":1`)
			in.eventually(t, "delivered", "deliveries", "get", delivery)
			in.run(t, "deliveries", "resend", delivery).exits(0)
			l.await(delivery + ".* a repeat")
			in.run(t, "subscriptions", "rotate", id).exits(0)
			in.run(t, "subscriptions", "test", id, "-t", "a.b").exits(exitFailed, "401")
			l.await("refused: no webhook signature matches")
			l.stop()
		})
	}
	t.Run("no secret, then a public key", func(t *testing.T) {
		t.Parallel()
		open, url := listen(t)
		open.await("Not verifying")
		made := decoded[hookline.WithSecret](s.run(t, "subscriptions", "create", url, "-e", "*", "--signing", "ed25519", "--json")).Subscription
		s.run(t, "subscriptions", "verify", made.ID).exits(0, "active")
		browse(t, http.MethodPost, url, "\x1b[2J\r\u009b\u202e\x9b\nend", http.Header{"Webhook-Id": {"a\u0085b"}})
		open.await(`a\\u0085b.*not verified.*\n  \\x1b\[2J\\r\\u009b\\u202e\x{fffd}\n  end`)

		keyed, url := listen(t, "--public-key", made.PublicKey, "--subscription", made.ID)
		s.run(t, "subscriptions", "update", made.ID, "--url", url).exits(0)
		s.run(t, "subscriptions", "verify", made.ID).exits(0, "active")
		keyed.await("standard  verified")
	})
}
