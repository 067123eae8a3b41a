package dispatch

import (
	"math"
	"sync"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/render"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

// endpoint is a cached subscription. The writer alone touches its status, version and
// health; attempts read the rest, which never changes.
type endpoint struct {
	store.Subscription
	filter *match.Filter

	mu     sync.Mutex
	opened *opened
}

// opened is all that a request needs of a subscription, made on first use.
type opened struct {
	target   egress.Target
	headers  []egress.Header
	template *render.Template
	signer   *signature.Signer
	until    int64  // when the next grace ends
	failure  string // an error code, if no request can be made
}

func (e *endpoint) open(c *Config) *opened {
	e.mu.Lock()
	defer e.mu.Unlock()
	if now := c.Clock.Now(); e.opened == nil || e.opened.until <= now {
		e.opened = &opened{until: math.MaxInt64}
		e.opened.failure = e.opened.fill(c, &e.Subscription, now)
	}
	return e.opened
}

func (o *opened) fill(c *Config, s *store.Subscription, now int64) (failure string) {
	secrets, err := s.OpenSecrets(c.Keys)
	if err != nil {
		return ErrorSecretUnavailable
	}
	keys := signature.Keys{EndpointID: s.ID.String()}
	for _, secret := range secrets {
		if secret.Until != 0 {
			if secret.Until <= now {
				continue
			}
			o.until = min(o.until, secret.Until)
		}
		if s.Settings.Signing != store.SignEd25519 {
			keys.Secrets = append(keys.Secrets, secret.Secret)
		}
		if s.Settings.Signing != store.SignHMAC {
			keys.PrivateKeys = append(keys.PrivateKeys, secret.PrivateKey)
		}
	}
	if o.signer, err = signature.NewSigner(s.Settings.Format, keys); err != nil {
		return ErrorSecretUnavailable
	}
	private, err := s.OpenPrivate(c.Keys)
	if err != nil {
		return ErrorSecretUnavailable
	}
	if o.target, err = c.Policy.Parse(s.URL + private.Query); err != nil {
		return egress.ErrorBlocked // the policy has changed since it was saved
	}
	o.headers = []egress.Header{{Name: "Content-Type", Value: "application/json"}, {Name: "User-Agent", Value: c.UserAgent}}
	for _, name := range s.Settings.HeaderNames {
		o.headers = append(o.headers, egress.Header{Name: name, Value: private.Headers[name]})
	}
	if s.Settings.Template != "" {
		if o.template, err = render.Parse(s.Settings.Template); err != nil {
			return ErrorTemplate
		}
	}
	return ""
}
