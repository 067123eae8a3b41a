package hookline

import (
	"cmp"
	"context"
	"crypto/x509"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/hookline/hookline/internal/catalog"
	"github.com/hookline/hookline/internal/dispatch"
	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/seal"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/upkeep"
	"github.com/hookline/hookline/signature"
)

// Never is the [Config.DisableAfter] that turns auto-disabling off.
const Never time.Duration = -1

// Verification is how a new URL shows that its owner wants the traffic.
type Verification string

// The ways of verifying.
const (
	VerifyPing      Verification = "ping"      // a signed event needs a 2xx
	VerifyChallenge Verification = "challenge" // the receiver must also answer a challenge
	VerifyOff       Verification = "off"
)

// Config holds an engine's settings. The zero value is safe, and is enough with SQLite.
type Config struct {
	// EncryptionKey seals secrets: 32 bytes in base64, or a comma-separated list of which
	// the first seals and all open. With SQLite it defaults to a key made beside the file.
	EncryptionKey string
	// APIKey is an operator key that is not stored, and cannot be revoked.
	APIKey string
	// Catalog, if set, lists the only event types and filters that are accepted.
	Catalog *Catalog

	// PrivateTargets opens private destinations: a comma-separated list of host:port,
	// IPv4[/CIDR]:port[-port] and [IPv6[/CIDR]]:port[-port].
	PrivateTargets string
	// AllowedPorts are the ports of public destinations. The default is 443 alone.
	AllowedPorts []uint16
	// Proxy is the URL of an egress proxy. The guard still judges each destination.
	Proxy string
	// NoResolveOnSave saves URLs without a DNS look-up. Every attempt still makes one.
	NoResolveOnSave bool
	// NoConnectionReuse gives every attempt its own DNS answer and connection.
	NoConnectionReuse bool

	// RetrySchedule lists the waits between attempts. Nil means 30s, 2m, 10m, 1h and 6h; empty means no retries.
	RetrySchedule []time.Duration
	// Timeout covers one attempt, from DNS to the answer. The default is 10 seconds.
	Timeout time.Duration
	// DisableAfter is how long every attempt must fail to disable a subscription. The default is 5 days.
	DisableAfter time.Duration
	// Retention is how long events and attempts are kept. The default is 30 days.
	Retention time.Duration

	// Verification defaults to [VerifyPing].
	Verification Verification
	// Format is that of subscriptions that name none. The default is [signature.Standard].
	Format signature.Format
	// UserAgent defaults to "Hookline-Webhooks/1".
	UserAgent string
	// MaxSubscriptions limits each scope. The default is 100.
	MaxSubscriptions int
	// ImmutableURLs forbids changing a subscription's URL.
	ImmutableURLs bool

	// Off is the global switch: publishing gives [ErrOff], and all that is queued is skipped.
	Off bool
	// NoSending makes a node that stores and routes events, and leaves sending to others.
	NoSending bool

	// Mail sends notices to subscriptions' contacts; see package mail. Nil sends none.
	Mail func(context.Context, Mail) error
	// Hooks feed metrics and traces; see package telemetry.
	Hooks Hooks
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// Resolver and RootCAs default to the system's.
	Resolver Resolver
	RootCAs  *x509.CertPool
	// Clock replaces [time.Now] for due times, expiry and ids, in tests. Leases,
	// rates, timeouts and the timestamps of signatures keep to real time.
	Clock func() time.Time
}

// Hooks watch an engine. Each may be nil, and must return quickly.
type Hooks struct {
	// Publish is called before events are stored, and done afterwards. The W3C traceparent
	// that it returns, if any, is kept with the events and comes back in their attempts.
	Publish func(ctx context.Context, scope string, events int) (traceParent string, done func(error))
	// Attempt is called when an attempt has ended.
	Attempt func(AttemptReport)
}

type (
	// AttemptReport describes an attempt that ended. It holds nothing secret.
	AttemptReport = dispatch.Report
	// Mail is a plain-text message with the fields To, Subject and Text.
	Mail = upkeep.Mail
	// Resolver looks up names as [net.Resolver] does.
	Resolver = egress.Resolver
)

// Config returns the engine's settings with their defaults filled in, and without its keys and proxy.
func (e *Engine) Config() Config {
	c := e.config
	c.EncryptionKey, c.APIKey, c.Proxy = "", "", ""
	c.RetrySchedule, c.AllowedPorts = slices.Clone(c.RetrySchedule), slices.Clone(c.AllowedPorts)
	return c
}

func (c *Config) fillDefaults() {
	if c.RetrySchedule == nil {
		c.RetrySchedule = []time.Duration{30 * time.Second, 2 * time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour}
	}
	if c.Clock == nil {
		c.Clock = time.Now
	}
	c.APIKey = strings.TrimSpace(c.APIKey)
	c.Timeout = cmp.Or(c.Timeout, 10*time.Second)
	c.DisableAfter = cmp.Or(c.DisableAfter, 5*24*time.Hour)
	c.Retention = cmp.Or(c.Retention, 30*24*time.Hour)
	c.Verification = cmp.Or(c.Verification, VerifyPing)
	c.Format = cmp.Or(c.Format, signature.Standard)
	c.UserAgent = cmp.Or(c.UserAgent, "Hookline-Webhooks/1")
	c.MaxSubscriptions = cmp.Or(c.MaxSubscriptions, 100)
	c.Logger = cmp.Or(c.Logger, slog.Default())
}

func (c *Config) check() error {
	const year = 365 * 24 * time.Hour
	switch {
	case strings.ContainsFunc(c.APIKey, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return invalid("api_key", "must be printable ASCII without spaces")
	case slices.Contains(c.AllowedPorts, 0):
		return invalid("allowed_ports", "0 is not a port")
	case len(c.RetrySchedule) > 100 || slices.ContainsFunc(c.RetrySchedule, func(d time.Duration) bool { return d <= 0 || d > year }):
		return invalid("retry_schedule", "must be at most 100 waits, each above zero and at most a year")
	case c.Timeout < 0 || c.Timeout > time.Hour:
		return invalid("timeout", "must be above zero and at most an hour")
	case c.DisableAfter < 0 && c.DisableAfter != Never:
		return invalid("disable_after", "must be above zero, or off")
	case c.Retention < 0:
		return invalid("retention", "must be above zero")
	case !slices.Contains([]Verification{VerifyPing, VerifyChallenge, VerifyOff}, c.Verification):
		return invalid("verification", "must be ping, challenge or off")
	case !httpguts.ValidHeaderFieldValue(c.UserAgent):
		return invalid("user_agent", "must be a header value, without line breaks")
	case c.MaxSubscriptions < 0:
		return invalid("max_subscriptions", "must be above zero")
	}
	return inField("format", c.Format.Check())
}

// Check returns the [FieldError] that [New] would give for a bad setting, as far as that needs no database.
func (c Config) Check() error {
	c.Logger = slog.New(slog.DiscardHandler)
	if strings.TrimSpace(c.EncryptionKey) == "" {
		c.EncryptionKey = seal.NewKey() // the database has one, or says that it needs one
	}
	d, err := c.build(nil)
	if err == nil {
		d.Client.Close()
	}
	return err
}

// build fills in the defaults, checks every setting, and makes the parts that they describe.
func (c *Config) build(db Database) (d *dispatch.Config, err error) {
	c.fillDefaults()
	if err := c.check(); err != nil {
		return nil, err
	}
	d = &dispatch.Config{
		DB: db, Clock: store.NewClock(c.Clock), Log: c.Logger, Faults: &loop.Faults{Log: c.Logger},
		Enabled: !c.Off, Sending: !c.Off && !c.NoSending, Challenge: c.Verification == VerifyChallenge,
		UserAgent: c.UserAgent, RetrySchedule: slices.Clone(c.RetrySchedule), Timeout: c.Timeout,
		DisableAfter: c.DisableAfter, Retention: c.Retention, OnAttempt: c.Hooks.Attempt,
		Policy: egress.Policy{Ports: slices.Clone(c.AllowedPorts)},
	}
	if d.Rules, err = catalog.Compile(c.Catalog); err != nil {
		return nil, inField("catalog", err)
	}
	if d.Policy.Private, err = egress.ParsePrivateTargets(c.PrivateTargets); err != nil {
		return nil, inField("private_targets", err)
	}
	if d.Keys, err = keyring(db, c.EncryptionKey); err != nil {
		return nil, err
	}
	d.Client, err = egress.NewClient(egress.Options{
		Policy: d.Policy, Resolver: c.Resolver, Proxy: c.Proxy, RootCAs: c.RootCAs, Timeout: c.Timeout, NoReuse: c.NoConnectionReuse,
	})
	if err != nil {
		return nil, inField("proxy", err)
	}
	if n := d.Policy.Private.Len(); n > 0 {
		c.Logger.Warn("the private allow-list lets webhooks reach private addresses", "entries", n)
	}
	return d, nil
}

func keyring(db Database, list string) (keys *seal.Keyring, err error) {
	if strings.TrimSpace(list) == "" {
		list, err = db.StoredKey()
	}
	if err == nil {
		keys, err = seal.ParseKeys(list)
	}
	return keys, inField("encryption_key", err)
}
