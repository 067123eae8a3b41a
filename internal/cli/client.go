package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"
)

// client holds the flags of every command that calls the API.
type client struct {
	Server string `group:"Connection" setting:"url" placeholder:"URL" help:"The server. By default HOOKLINE_LISTEN, or http://${listen}."`
	APIKey string `group:"Connection" setting:"text" placeholder:"KEY" help:"An API key."`
	JSON   bool   `help:"Print the API's JSON."`
}

// scoped is a client for commands that work within one scope.
type scoped struct {
	Scope  string `short:"s" setting:"text" help:"The customer's scope."`
	Client client `embed:""`
}

// id is an argument that is known to be safe in a path.
type id struct{ uuid.UUID }

func (i *id) UnmarshalText(text []byte) (err error) {
	if i.UUID, err = uuid.Parse(tidy(string(text))); err != nil {
		return errors.New("must be an id, which is a UUID")
	}
	return nil
}

// remote is a server, or one of its scopes, and where its answers are printed.
type remote struct {
	*Process
	server, key, prefix string
	json                bool
}

func (c *client) connect(p *Process) (*remote, error) {
	server := c.Server
	if server == "" {
		address, err := parseAddress(cmp.Or(tidy(p.Getenv(variable("listen"))), defaultListen))
		if err != nil {
			return nil, usage("%s: %w", variable("listen"), err)
		}
		server = localURL(address)
	}
	if c.APIKey == "" {
		return nil, badSetting("api_key", "is required; \"hookline serve\" shows a key at its first start")
	}
	return &remote{Process: p, server: server, key: c.APIKey, prefix: "/v1", json: c.JSON}, nil
}

func (s *scoped) connect(p *Process) (*remote, error) {
	if s.Scope == "" || s.Scope == "." || s.Scope == ".." {
		return nil, badSetting("scope", "is required: the id of a customer, such as acme")
	}
	r, err := s.Client.connect(p)
	if err == nil {
		r.prefix += "/scopes/" + url.PathEscape(s.Scope)
	}
	return r, err
}

// request is a call to the API. Its path is below the remote's prefix.
type request struct {
	method, path string
	body         []byte
	header       http.Header
}

func get(path string) request    { return request{method: http.MethodGet, path: path} }
func remove(path string) request { return request{method: http.MethodDelete, path: path} }
func post[T any](path string, body T) request {
	return request{method: http.MethodPost, path: path, body: encode(body)}
}

func patch[T any](path string, body T) request {
	return request{method: http.MethodPatch, path: path, body: encode(body)}
}

// encode is for this package's own types, which always have a JSON form.
func encode[T any](value T) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(b.Bytes())
}

// problem is the API's refusal.
type problem struct {
	status int
	Detail string `json:"detail"`
}

func (p *problem) Error() string {
	status := fmt.Sprint(p.status, " ", http.StatusText(p.status))
	if p.Detail == "" {
		return "the server answered " + status + "; check HOOKLINE_URL"
	}
	return p.Detail + " (" + status + ")"
}

const (
	// callTimeout is long because an edit waits for running attempts.
	callTimeout    = 5 * time.Minute
	maxAnswerBytes = 64 << 20
)

// send returns the body of a 2xx answer. It follows no redirect, which could turn a change into another call.
func (r *remote) send(ctx context.Context, call request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, call.method, r.server+r.prefix+call.path, bytes.NewReader(call.body))
	if err != nil {
		return nil, err
	}
	if call.header != nil {
		req.Header = call.header
	}
	req.Header.Set("Authorization", "Bearer "+r.key)
	req.Header.Set("User-Agent", "hookline/"+r.Version)
	if call.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s (HOOKLINE_URL): %w", r.server, err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	if err != nil || resp.StatusCode/100 == 2 {
		return body, err
	}
	refusal := &problem{status: resp.StatusCode}
	_ = json.Unmarshal(body, refusal) // a proxy's answer has only its status
	return nil, refusal
}

// fetch sends a request and decodes its answer.
func fetch[T any](ctx context.Context, r *remote, call request) (answer T, raw json.RawMessage, err error) {
	if raw, err = r.send(ctx, call); err == nil && len(raw) > 0 {
		if err = json.Unmarshal(raw, &answer); err != nil {
			err = fmt.Errorf("%s did not answer as Hookline does: %w", r.server, err)
		}
	}
	return answer, raw, err
}

// printJSON prints an answer as it came. An empty one is {}.
func (r *remote) printJSON(raw []byte) {
	fmt.Fprintln(r.Stdout, cmp.Or(strings.TrimSpace(string(raw)), "{}"))
}

// A connector is a client or a scoped one.
type connector interface {
	connect(*Process) (*remote, error)
}

// show makes one call, and prints its answer as JSON or for people.
func show[T any](ctx context.Context, p *Process, to connector, call request, forPeople func(*Process, T)) (T, error) {
	r, err := to.connect(p)
	if err != nil {
		return *new(T), err
	}
	answer, raw, err := fetch[T](ctx, r, call)
	switch {
	case err != nil:
	case r.json:
		r.printJSON(raw)
	default:
		forPeople(p, answer)
	}
	return answer, err
}

// run is show for a command whose success does not depend on the answer.
func run[T any](ctx context.Context, p *Process, to connector, call request, forPeople func(*Process, T)) error {
	_, err := show(ctx, p, to, call, forPeople)
	return err
}

// nothing is a body with no fields.
type nothing struct{}

func confirm(message string) func(*Process, nothing) {
	return func(p *Process, _ nothing) { fmt.Fprintln(p.Stdout, harmless(message, "")) }
}
