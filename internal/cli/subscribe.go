package cli

import (
	"context"
	"net/http"
	"strings"

	"github.com/hookline/hookline"
)

// subscriptionFields are both the flags and the body of a create or an update. What is not given is left out.
type subscriptionFields struct {
	Description    *string `json:"description,omitempty" help:"A note for people."`
	ContactEmail   *string `json:"contact_email,omitempty" placeholder:"ADDRESS" help:"Who is told when it is failing or disabled."`
	Template       *string `json:"template,omitempty" placeholder:"TEXT" help:"Mustache that replaces the body, or @FILE."`
	Signing        *string `json:"signing,omitempty" help:"hmac, ed25519 or both."`
	MaxConcurrency *int    `json:"max_concurrency,omitempty" placeholder:"10" help:"Most requests at once."`
	RateLimit      *int    `json:"rate_limit,omitempty" placeholder:"100" help:"Most requests a second."`

	Filter []string `json:"-" sep:"none" placeholder:"FIELD=A,B" help:"Send only events whose field has one of the values. Repeatable."`
	Header []string `json:"-" sep:"none" short:"H" placeholder:"'NAME: VALUE'" help:"An extra request header. Repeatable."`

	Filters hookline.Filters  `json:"filters,omitzero" kong:"-"`
	Headers map[string]string `json:"headers,omitzero" kong:"-"`
}

// prepare turns the flags into their fields. An empty --filter or --header stands for none.
func (f *subscriptionFields) prepare(p *Process) error {
	if f.Template != nil {
		text, err := p.textOf("--template", *f.Template)
		if err != nil {
			return err
		}
		f.Template = new(string(text))
	}
	var err error
	f.Filters, err = pairs(f.Filter, "=", "--filter: must be FIELD=VALUE or FIELD=A,B, with each field once", func(text string) hookline.Values {
		return hookline.OneOf(splitList(text)...)
	})
	if err != nil {
		return err
	}
	f.Headers, err = pairs(f.Header, ":", "--header: must be 'Name: value', with each name once", strings.TrimSpace)
	return err
}

func pairs[T any](flags []string, separator, complaint string, parse func(string) T) (map[string]T, error) {
	if flags == nil {
		return nil, nil
	}
	all := map[string]T{}
	for _, flag := range flags {
		if flag == "" {
			continue
		}
		name, value, ok := strings.Cut(flag, separator)
		name = strings.TrimSpace(name)
		if _, twice := all[name]; !ok || twice {
			return nil, usage("%s", complaint)
		}
		all[name] = parse(value)
	}
	return all, nil
}

type subscriptionsCreate struct {
	URL    string   `json:"url" arg:"" help:"Where to send events."`
	Events []string `json:"events" short:"e" required:"" placeholder:"TYPE" help:"Types or patterns, such as booking.* or *."`
	Format string   `json:"format,omitempty" help:"standard, hex or x-webhook."`
	subscriptionFields
	Secret         string `json:"secret,omitempty" help:"Keep this secret from another sender, or the one in @FILE. Operators only."`
	Verified       bool   `json:"verified,omitempty" help:"Skip verification. Operators only."`
	IdempotencyKey string `json:"-" placeholder:"KEY" help:"Makes a repeat return the first subscription."`
	In             scoped `json:"-" embed:""`
}

func (*subscriptionsCreate) Help() string {
	return `Examples:

	hookline subscriptions create -s acme https://example.com/hooks --events 'booking.*'
	hookline subscriptions create -s acme https://example.com/chat -e '*' --filter inbox.id=1,2 --template @chat.json`
}

func (c *subscriptionsCreate) Run(ctx context.Context, p *Process) error {
	if err := c.prepare(p); err != nil {
		return err
	}
	secret, err := p.textOf("--secret", c.Secret)
	if err != nil {
		return err
	}
	c.Secret, c.Events = string(secret), splitList(strings.Join(c.Events, ","))
	call := post("/subscriptions", c)
	if c.IdempotencyKey != "" {
		call.header = http.Header{"Idempotency-Key": {c.IdempotencyKey}}
	}
	return run(ctx, p, &c.In, call, showSecret)
}

type subscriptionsUpdate struct {
	oneSubscription `json:"-"`
	URL             *string  `json:"url,omitempty" help:"Where to send events. A new URL is verified again."`
	Events          []string `json:"events,omitzero" short:"e" placeholder:"TYPE" help:"Types or patterns, such as booking.* or *."`
	subscriptionFields
}

func (*subscriptionsUpdate) Help() string {
	return `--events, --filter and --header each replace the whole set, and an empty value clears a field. Example:

	hookline subscriptions update -s acme ID --events booking.created,booking.cancelled --filter ''`
}

func (c *subscriptionsUpdate) Run(ctx context.Context, p *Process) error {
	if err := c.prepare(p); err != nil {
		return err
	}
	if c.Events != nil {
		c.Events = splitList(strings.Join(c.Events, ","))
	}
	call := patch(c.path(), c)
	if string(call.body) == "{}" {
		return usage("give a field to change, such as --url or --events")
	}
	return run(ctx, p, &c.In, call, showSubscription)
}
