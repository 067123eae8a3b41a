package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/api"
	"github.com/hookline/hookline/mail"
	"github.com/hookline/hookline/portal"
	"github.com/hookline/hookline/signature"
)

const defaultListen = "127.0.0.1:8080"

// Settings whose default is the engine's show it as their placeholder.
type serveCmd struct {
	Listen    string     `group:"Server" setting:"address" default:"${listen}" help:"Address to serve on. Port 0 picks a free one."`
	Role      role       `group:"Server" setting:"role" default:"all" help:"all, api (sends nothing) or worker (serves only health and metrics)."`
	PublicURL string     `group:"Server" setting:"url" placeholder:"URL" help:"Where people reach this server, for portal links."`
	APIKey    string     `group:"Server" setting:"text" placeholder:"KEY" help:"An operator key. If unset, one is made at first start and shown once."`
	SMTPURL   string     `group:"Server" setting:"text" name:"smtp-url" placeholder:"URL" help:"Mail server for notices: smtp://user:password@host:587?from=address."`
	LogLevel  slog.Level `group:"Server" setting:"level" default:"info" help:"debug, info, warn or error."`

	Store         storeSettings `group:"Storage" embed:""`
	EncryptionKey string        `group:"Storage" setting:"text" placeholder:"KEYS" help:"32 bytes in base64, or a list of which the first seals. Generated with SQLite."`
	Retention     time.Duration `group:"Storage" setting:"duration" placeholder:"30d" help:"How long events and attempts are kept."`

	Enabled          bool                  `group:"Events and subscriptions" setting:"switch" default:"true" help:"False captures nothing and skips all that is queued. Default true."`
	Catalog          *hookline.Catalog     `group:"Events and subscriptions" setting:"catalog" placeholder:"FILE" help:"YAML or JSON file of the event types and filters."`
	Verification     hookline.Verification `group:"Events and subscriptions" setting:"word" placeholder:"ping" help:"How a new URL is verified: ping, challenge or off."`
	Format           signature.Format      `group:"Events and subscriptions" setting:"word" placeholder:"standard" help:"Of subscriptions that name none: standard, hex or x-webhook."`
	MaxSubscriptions int                   `group:"Events and subscriptions" setting:"count" placeholder:"100" help:"Most subscriptions in one scope."`
	ImmutableURLs    bool                  `group:"Events and subscriptions" setting:"switch" name:"immutable-urls" help:"Forbid changing a subscription's URL."`

	RetrySchedule   []time.Duration `group:"Sending" setting:"schedule" sep:"none" placeholder:"30s,2m,10m,1h,6h" help:"Waits between attempts, or off."`
	Timeout         time.Duration   `group:"Sending" setting:"duration" placeholder:"10s" help:"Limit of one attempt, from DNS to the answer."`
	DisableAfter    time.Duration   `group:"Sending" setting:"or-never" placeholder:"5d" help:"Disable a subscription that has failed for this long, or off."`
	UserAgent       string          `group:"Sending" setting:"text" placeholder:"Hookline-Webhooks/1" help:"The User-Agent header."`
	Policy          policySettings  `group:"Sending" embed:""`
	Proxy           string          `group:"Sending" setting:"text" placeholder:"URL" help:"An egress proxy."`
	ResolveOnSave   bool            `group:"Sending" setting:"switch" default:"true" help:"Look up a URL's host when it is saved. Default true."`
	ConnectionReuse bool            `group:"Sending" setting:"switch" default:"true" help:"Share connections and DNS answers between attempts. Default true."`
}

func (*serveCmd) Help() string {
	return `Every flag is also a variable, and the flag wins. Examples:

	hookline serve
	hookline serve --private-targets 127.0.0.1:9000 --retry-schedule 5s,1m
	HOOKLINE_DATABASE_URL=postgres://... HOOKLINE_ENCRYPTION_KEY=... hookline serve --role worker`
}

// role is a node's share of the work.
type role string

const (
	roleAll    role = "all"
	roleAPI    role = "api"
	roleWorker role = "worker"
)

func parseRole(text string) (role, error) {
	if r := role(strings.ToLower(text)); r == roleAll || r == roleAPI || r == roleWorker {
		return r, nil
	}
	return "", errors.New("must be all, api or worker")
}

func (c *serveCmd) Run(ctx context.Context, p *Process) error {
	err := c.run(ctx, p, func(engine *hookline.Engine, baseURL string) error {
		if c.Role == roleWorker {
			return nil
		}
		return showFirstKey(ctx, p, engine, baseURL)
	})
	if errors.Is(err, context.Canceled) {
		return nil // stopped while starting
	}
	return err
}

// run serves until ctx ends. It calls ready once, before the first request is answered.
func (c *serveCmd) run(ctx context.Context, p *Process, ready func(engine *hookline.Engine, baseURL string) error) error {
	config, err := c.config(p.logger(c.LogLevel))
	if err != nil {
		return err
	}
	log := config.Logger
	monitor, err := newMonitor(ctx, p, log)
	if err != nil {
		return err
	}
	defer monitor.close()
	config.Hooks = monitor.hooks()

	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return badSetting("listen", "%v", err)
	}
	defer listener.Close()
	db, err := c.Store.open(ctx, c.EncryptionKey, log)
	if err != nil {
		return err
	}
	defer db.Close()
	engine, err := hookline.New(ctx, db, config)
	if err != nil {
		return err
	}
	defer engine.Close() // gives running attempts their time, after the last request
	monitor.metrics.Watch(engine)
	go engine.Run(context.WithoutCancel(ctx)) //nolint:errcheck // fails only if called twice

	address := listener.Addr().String()
	if err := ready(engine, cmp.Or(c.PublicURL, localURL(address))); err != nil {
		return err
	}
	log.Info("listening", "address", address, "role", c.Role, "version", p.Version)
	err = serveHTTP(ctx, listener, c.handler(engine, monitor, p.Version), engine.Config().Timeout+5*time.Second, log)
	log.Info("stopping once running attempts have ended; signal again to stop now")
	return err
}

// config returns the engine's settings, checked, having created nothing.
func (c *serveCmd) config(log *slog.Logger) (config hookline.Config, err error) {
	config = hookline.Config{
		EncryptionKey: c.EncryptionKey, APIKey: c.APIKey, Catalog: c.Catalog,
		PrivateTargets: c.Policy.PrivateTargets, AllowedPorts: c.Policy.AllowedPorts, Proxy: c.Proxy,
		NoResolveOnSave: !c.ResolveOnSave, NoConnectionReuse: !c.ConnectionReuse,
		RetrySchedule: c.RetrySchedule, Timeout: c.Timeout, DisableAfter: c.DisableAfter, Retention: c.Retention,
		Verification: c.Verification, Format: c.Format, UserAgent: c.UserAgent,
		MaxSubscriptions: c.MaxSubscriptions, ImmutableURLs: c.ImmutableURLs,
		Off: !c.Enabled, NoSending: c.Role == roleAPI, Logger: log,
	}
	if c.SMTPURL != "" {
		if config.Mail, err = mail.New(c.SMTPURL); err != nil {
			return config, badSetting("smtp_url", "%v", err)
		}
	}
	return config, config.Check()
}

const portalPath = "/portal"

func (c *serveCmd) handler(engine *hookline.Engine, monitor *monitor, version string) http.Handler {
	options := api.Options{Metrics: monitor.handler(), Version: version, PortalLink: func(r *http.Request, token string) string {
		return portal.Link(cmp.Or(c.PublicURL, "http://"+r.Host)+portalPath, token)
	}}
	if c.Role == roleWorker {
		return api.Health(engine, options)
	}
	// A path in the public URL is one that a reverse proxy strips, so the portal gets it back.
	public, _ := url.Parse(c.PublicURL)
	home := public.Path + portalPath
	calls, pages := monitor.continueTraces(api.New(engine, options)), portal.New(engine, portal.Options{BasePath: home})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == "/" || path == portalPath:
			http.Redirect(w, r, home+"/", http.StatusFound)
		case strings.HasPrefix(path, portalPath+"/"):
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = public.Path+path, public.EscapedPath()+r.URL.EscapedPath()
			pages.ServeHTTP(w, r)
		default:
			calls.ServeHTTP(w, r)
		}
	})
}

// showFirstKey writes to standard output, so that the key stays out of the log.
func showFirstKey(ctx context.Context, p *Process, engine *hookline.Engine, baseURL string) error {
	key, err := engine.FirstKey(ctx)
	if err != nil || key == "" {
		return err
	}
	fmt.Fprintf(p.Stdout, "\nYour operator key is shown only this once:\n\n  export HOOKLINE_API_KEY=%s\n", key)
	return showSignIn(ctx, p, engine, baseURL, "")
}

func showSignIn(ctx context.Context, p *Process, engine *hookline.Engine, baseURL, scope string) error {
	link, err := engine.CreateLink(ctx, scope)
	if err != nil {
		return err
	}
	fmt.Fprintf(p.Stdout, "\nSign in to the portal as %s, within %.0f minutes:\n\n  %s\n",
		cmp.Or(scope, "the operator"), link.ExpiresAt.Sub(engine.Now()).Minutes(), portal.Link(baseURL+portalPath, link.Token))
	return nil
}
