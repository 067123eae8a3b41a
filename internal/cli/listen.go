package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/hookline/hookline/signature"
)

type listenCmd struct {
	Listen       string   `default:"127.0.0.1:9000" help:"Address to listen on. Port 0 picks a free one."`
	Secret       string   `setting:"text" placeholder:"whsec_..." help:"The subscription's secret."`
	PublicKey    []string `placeholder:"whpk_..." and:"ed25519" help:"The subscription's public key, for Ed25519 signatures."`
	Subscription string   `placeholder:"ID" and:"ed25519" help:"The subscription's id, which Ed25519 signatures cover."`
	Status       int      `default:"200" help:"The answer to accepted requests. Try 500 to see retries."`
}

func (*listenCmd) Help() string {
	return `It tells the format from the headers, answers challenges, and refuses a bad signature with 401.
The server must allow the address: HOOKLINE_PRIVATE_TARGETS=127.0.0.1:9000. Examples:

	hookline listen
	hookline listen --secret whsec_...`
}

func (c *listenCmd) Run(ctx context.Context, p *Process) error {
	address, err := parseAddress(tidy(c.Listen))
	if err != nil {
		return usage("--listen: %w", err)
	}
	if c.Status < 200 || c.Status > 599 {
		return usage("--status: must be from 200 to 599")
	}
	trusted := signature.Trusted{PublicKeys: c.PublicKey, EndpointID: tidy(c.Subscription)}
	if c.Secret != "" {
		trusted.Secrets = []string{c.Secret}
	}
	receiver, err := newReceiver(trusted, func(a *arrival) {
		if a.refusal == nil {
			a.status = c.Status
		}
		fmt.Fprintf(p.Stdout, "%s %s\n%s\n\n", p.paint(faint, time.Now().Format(time.TimeOnly)), a.summary(p), a.text())
	})
	if err != nil {
		return usage("--secret or --public-key: %w", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Fprintln(p.Stdout, "Listening on", localURL(listener.Addr().String()))
	if len(receiver.verifiers) == 0 {
		fmt.Fprintln(p.Stdout, p.paint(yellow, "Not verifying signatures: give --secret or --public-key."))
	}
	return serveHTTP(ctx, listener, http.MaxBytesHandler(receiver, maxWebhookBytes), time.Second, p.logger(slog.LevelWarn))
}
