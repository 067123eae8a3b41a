package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const operatorKey = "an-operator-key-for-tests"

// env holds HOOKLINE_ variables, without their prefix, and OpenTelemetry's.
type env map[string]string

func (e env) with(more env) env {
	all := env{}
	maps.Copy(all, e)
	maps.Copy(all, more)
	return all
}

type screen struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *screen) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(b)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// command is a run of hookline, which ends with its test.
type command struct {
	t        *testing.T
	args     []string
	out, err screen
	signal   context.CancelFunc
	done     chan struct{}
	code     int
}

func (e env) start(t *testing.T, stdin io.Reader, args ...string) *command {
	c := &command{t: t, args: args, done: make(chan struct{})}
	ctx, cancel := context.WithCancel(context.Background())
	c.signal = cancel
	go func() {
		defer close(c.done)
		getenv := func(name string) string { return e[strings.TrimPrefix(name, "HOOKLINE_")] }
		c.code = Run(ctx, args, Process{Version: "1.2.3", Getenv: getenv, Stdin: stdin, Stdout: &c.out, Stderr: &c.err})
	}()
	t.Cleanup(func() { cancel(); <-c.done })
	return c
}

func (e env) run(t *testing.T, args ...string) *command {
	return e.start(t, strings.NewReader(""), args...)
}

func (c *command) output() string { return c.out.String() + c.err.String() }

// exits waits for the command, and checks its code and what it said.
func (c *command) exits(code int, says ...string) *command {
	c.t.Helper()
	if <-c.done; c.code != code {
		c.t.Fatalf("%q exited with %d, want %d:\n%s", c.args, c.code, code, c.output())
	}
	contains(c.t, c.output(), says...)
	return c
}

func (c *command) stop() {
	c.t.Helper()
	c.signal()
	c.exits(0)
}

// await waits for output, and returns the pattern's last group.
func (c *command) await(pattern string) string {
	c.t.Helper()
	var match []string
	re := regexp.MustCompile(pattern)
	hooklinetest.Eventually(c.t, "output like "+pattern, func() bool {
		select {
		case <-c.done:
			if !re.MatchString(c.output()) {
				c.t.Fatalf("%q exited with %d and no %s:\n%s", c.args, c.code, pattern, c.output())
			}
		default:
		}
		match = re.FindStringSubmatch(c.output())
		return match != nil
	})
	return match[len(match)-1]
}

func decoded[T any](c *command) (value T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.exits(0).out.String()), &value); err != nil {
		c.t.Fatalf("%q: %v:\n%s", c.args, err, c.output())
	}
	return value
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q in:\n%s", part, text)
		}
	}
}

// server is a running "hookline serve". Its env suits clients too.
type server struct {
	*command
	env
	url string
}

func serve(t *testing.T, settings env, args ...string) *server {
	t.Helper()
	settings = env{
		"LISTEN": "127.0.0.1:0", "DATA_DIR": filepath.Join(t.TempDir(), "data"), "API_KEY": operatorKey,
		"PRIVATE_TARGETS": "127.0.0.1:1-65535", "VERIFICATION": "off", "SCOPE": "acme",
	}.with(settings)
	c := settings.run(t, append([]string{"serve"}, args...)...)
	url := "http://" + c.await(`msg=listening address=(\S+)`)
	return &server{c, settings.with(env{"URL": url}), url}
}

// subscribe subscribes a new receiver to all events, and returns the subscription's id too.
func (s *server) subscribe(t *testing.T) (*hooklinetest.Receiver, string) {
	t.Helper()
	receiver := hooklinetest.NewReceiver(t)
	made := decoded[struct{ Subscription struct{ ID string } }](s.run(t, "subscriptions", "create", receiver.URL, "-e", "*", "--json"))
	return receiver, made.Subscription.ID
}

// browse follows redirects with cookies, and returns the last answer and its body.
func browse(t *testing.T, method, url, body string, header http.Header) (status int, at, text string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	maps.Copy(req.Header, header)
	jar, err := cookiejar.New(nil)
	must(t, err)
	resp, err := (&http.Client{Jar: jar}).Do(req)
	must(t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.StatusCode, resp.Request.URL.Path, string(page)
}

func asOperator() http.Header { return http.Header{"Authorization": {"Bearer " + operatorKey}} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// eventually repeats a command until it says something.
func (e env) eventually(t *testing.T, says string, args ...string) {
	t.Helper()
	hooklinetest.Eventually(t, says, func() bool { return strings.Contains(e.run(t, args...).exits(0).output(), says) })
}
