package hookline

import (
	"cmp"
	"context"
	"maps"
	"net/mail"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hookline/hookline/internal/egress"
	"github.com/hookline/hookline/internal/match"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/signature"
)

const (
	maxPatterns    = 32
	maxDescription = 200
	maxTemplate    = 64 << 10
	maxHeaders     = 32
	maxHeaderBytes = 8 << 10
	byteOrderMark  = "\ufeff"

	defaultConcurrency, maxConcurrency = 10, 10_000
	defaultRate, maxRate               = 100, 100_000_000
)

// apply checks settings and writes them over a row's, which is a new one if it has no URL.
// It reports whether the URL changed. The checks that need no network come first.
func (e *Engine) apply(ctx context.Context, row *store.Subscription, in Settings) (moved bool, err error) {
	s := &row.Settings
	for _, step := range []func(*store.Subscription, Settings) error{e.applyEvents, e.applyFilters, e.applyBody, applyContact} {
		if err := step(row, in); err != nil {
			return false, err
		}
	}
	operator := e.actor.Role == RoleOperator
	err = cmp.Or(
		applyLimit("max_concurrency", in.MaxConcurrency, &s.Limits.Concurrency, &s.Ceiling.Concurrency, defaultConcurrency, maxConcurrency, operator),
		applyLimit("rate_limit", in.RateLimit, &s.Limits.Rate, &s.Ceiling.Rate, defaultRate, maxRate, operator))
	if err != nil {
		return false, err
	}
	return e.applyDestination(ctx, row, in)
}

// applyEvents lets a subscription keep a pattern whose types were retired.
func (e *Engine) applyEvents(row *store.Subscription, in Settings) error {
	if len(in.Events) == 0 || len(in.Events) > maxPatterns {
		return invalid("events", `must hold 1 to %d types or patterns; "*" takes all`, maxPatterns)
	}
	var events []string
	for _, pattern := range in.Events {
		if pattern = strings.TrimSpace(pattern); slices.Contains(events, pattern) {
			return invalid("events", "holds %q twice", pattern)
		}
		if err := e.node.RulesFor(row.Scope).CheckPattern(pattern); err != nil && !slices.Contains(row.Settings.Events, pattern) {
			return inField("events", err)
		}
		events = append(events, pattern)
	}
	row.Settings.Events = events
	return nil
}

func (e *Engine) applyFilters(row *store.Subscription, in Settings) error {
	paths := map[string]string{}
	_, err := match.Compile(in.Filters, func(field string) (path string, err error) {
		path, err = e.node.FilterPath(row, field)
		paths[field] = path
		return path, err
	})
	row.Settings.Filters, row.Settings.FilterPaths = maps.Clone(in.Filters), paths
	return inField("filters", err)
}

func (e *Engine) applyBody(row *store.Subscription, in Settings) error {
	s := &row.Settings
	format, signing := cmp.Or(in.Format, s.Format, e.config.Format), cmp.Or(in.Signing, SignHMAC)
	switch {
	case format.Check() != nil:
		return inField("format", format.Check())
	case s.Format != "" && format != s.Format:
		return invalid("format", "is fixed at creation; create another subscription for %s", format)
	case signing != SignHMAC && signing != SignEd25519 && signing != SignBoth:
		return invalid("signing", "must be hmac, ed25519 or both")
	case signing != SignHMAC && format != signature.Standard:
		return invalid("signing", "must be hmac in the %s format", format)
	}
	s.Format, s.Signing, s.Template = format, string(signing), strings.TrimPrefix(in.Template, byteOrderMark)
	if strings.TrimSpace(s.Template) == "" {
		s.Template = ""
		return nil
	}
	_, err := e.PreviewTemplate(row.Scope, s.Events, s.Template)
	return err
}

func applyContact(row *store.Subscription, in Settings) error {
	if utf8.RuneCountInString(in.Description) > maxDescription {
		return invalid("description", "is longer than %d characters", maxDescription)
	}
	email := strings.TrimSpace(in.ContactEmail)
	if email != "" {
		if address, err := mail.ParseAddress(email); err != nil || address.Address != email {
			return invalid("contact_email", "must be one plain address, such as ops@example.com")
		}
	}
	row.Settings.Description, row.Settings.ContactEmail = in.Description, email
	return cmp.Or(checkText("description", in.Description, utf8.UTFMax*maxDescription), checkText("contact_email", email, 254))
}

// applyLimit sets one limit. What an operator sets is also the most that the scope's admin may set.
func applyLimit(field string, wanted int, limit, ceiling *int, standard, most int, operator bool) error {
	*ceiling = cmp.Or(*ceiling, standard)
	if wanted == 0 {
		if wanted = standard; !operator {
			wanted = min(standard, *ceiling)
		}
	}
	switch {
	case wanted < 1 || wanted > most:
		return invalid(field, "must be from 1 to %d", most)
	case operator && wanted != *limit:
		*ceiling = wanted
	case wanted > *ceiling:
		return refuse(ErrForbidden, field, "only an operator can raise it above %d", *ceiling)
	}
	*limit = wanted
	return nil
}

func (e *Engine) applyDestination(ctx context.Context, row *store.Subscription, in Settings) (moved bool, err error) {
	old, unreadable := row.OpenPrivate(e.node.Keys)
	if in.URL == row.URL+"?"+Mask && row.Settings.HasQuery {
		if in.URL = row.URL + old.Query; unreadable != nil {
			return false, invalid("url", "its query can no longer be decrypted; give the whole URL again")
		}
	}
	target, err := e.node.Policy.Parse(in.URL)
	if err != nil {
		return false, inField("url", err)
	}
	base, _, hasQuery := strings.Cut(target.String(), "?")
	private := store.Private{Query: target.String()[len(base):]}
	if private.Query == "?"+Mask {
		return false, invalid("url", "its query is the mask that lists show; give the whole URL")
	}
	moved = base != row.URL || hasQuery != row.Settings.HasQuery || unreadable == nil && private.Query != old.Query
	if moved && row.URL != "" && e.config.ImmutableURLs {
		return false, invalid("url", "cannot be changed here; create another subscription")
	}
	if private.Headers, err = keepHeaders(in.Headers, old.Headers, row.URL == "" || store.Host(row.URL) == store.Host(base)); err != nil {
		return false, err
	}
	if !e.config.NoResolveOnSave {
		if err := e.node.Client.CheckOnSave(ctx, target); err != nil {
			return false, cmp.Or(ctx.Err(), inField("url", err))
		}
	}
	row.URL, row.Settings.HasQuery, row.Settings.HeaderNames = base, hasQuery, slices.Sorted(maps.Keys(private.Headers))
	row.SealPrivate(e.node.Keys, private)
	return moved, nil
}

// keepHeaders checks headers, and puts stored values in the place of masks. A stored value never follows the URL to another host.
func keepHeaders(given, stored map[string]string, sameHost bool) (map[string]string, error) {
	if len(given) > maxHeaders {
		return nil, invalid("headers", "holds more than %d headers", maxHeaders)
	}
	values := map[string]string{}
	for name, value := range stored {
		values[strings.ToLower(name)] = value
	}
	headers, seen, size := map[string]string{}, map[string]bool{}, 0
	for name, value := range given {
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		folded := strings.ToLower(name)
		if seen[folded] {
			return nil, invalid("headers", "holds %.64q twice", name)
		}
		if seen[folded] = true; value == Mask {
			var known bool
			if value, known = values[folded]; !sameHost {
				continue
			} else if !known {
				return nil, invalid("headers", "%.64q has no stored value to keep; give its value", name)
			}
		}
		if err := cmp.Or(inField("headers", egress.CheckHeader(egress.Header{Name: name, Value: value})), checkText("headers", value, maxHeaderBytes)); err != nil {
			return nil, err
		}
		if headers[name], size = value, size+len(name)+len(value); size > maxHeaderBytes {
			return nil, invalid("headers", "are longer than 8 KiB together")
		}
	}
	return headers, nil
}
