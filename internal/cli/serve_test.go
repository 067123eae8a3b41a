package cli

import (
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/internal/pgtest"
)

func TestFirstStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, env{"API_KEY": "", "DATA_DIR": dir})
	key := s.await(`HOOKLINE_API_KEY=(\S+)`)
	lacks(t, s.err.String(), key)
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 && runtime.GOOS != "windows" {
		t.Errorf("data folder: %v, %v", info.Mode(), err)
	}
	if status, at, _ := browse(t, http.MethodGet, s.await(`http\S+token=\S+`), "", nil); status != http.StatusOK || strings.Contains(at, "sign-in") {
		t.Errorf("the link led to %s, with %d", at, status)
	}
	if _, at, _ := browse(t, http.MethodGet, s.url, "", nil); !strings.HasPrefix(at, "/portal/") {
		t.Errorf("/ led to %s", at)
	}
	_, _, metrics := browse(t, http.MethodGet, s.url+"/metrics", "", http.Header{"Authorization": {"Bearer " + key}})
	contains(t, metrics, "go_goroutines", "hookline_store_up 1")
	env{"LISTEN": strings.TrimPrefix(s.url, "http://"), "DATA_DIR": dir}.run(t, "serve").exits(exitUsage, "HOOKLINE_LISTEN")
	s.stop()

	s = serve(t, env{"API_KEY": "", "DATA_DIR": dir})
	if out := s.out.String(); out != "" {
		t.Errorf("the second start printed %q", out)
	}
	env{"LISTEN": strings.TrimPrefix(s.url, "http://"), "API_KEY": key}.run(t, "keys", "list").exits(0, "operator")
}

func TestPortalBehindAProxyThatStripsAPath(t *testing.T) {
	t.Parallel()
	front := httptest.NewUnstartedServer(nil)
	t.Cleanup(front.Close)
	s := serve(t, env{"PUBLIC_URL": "http://" + front.Listener.Addr().String() + "/hooks"})
	back, err := url.Parse(s.url)
	must(t, err)
	front.Config.Handler = http.StripPrefix("/hooks", httputil.NewSingleHostReverseProxy(back))
	front.Start()
	link := strings.TrimSpace(s.run(t, "link").exits(0, front.URL+"/hooks/portal/").output())
	if status, at, _ := browse(t, http.MethodGet, link, "", nil); status != http.StatusOK || strings.Contains(at, "sign-in") {
		t.Errorf("the link led to %s, with %d", at, status)
	}
}

func TestShutdownLetsAnAttemptFinish(t *testing.T) {
	t.Parallel()
	s := serve(t, env{"TIMEOUT": "1m"})
	receiver, id := s.subscribe(t)
	release := make(chan struct{})
	receiver.Handle(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	s.run(t, "publish", "-t", "a", "-d", "{}").exits(0)
	receiver.Next(t)
	s.signal()
	s.await("stopping")
	close(release)
	s.exits(0)

	s = serve(t, s.env, "--role", "api")
	log := decoded[hookline.List[hookline.Delivery]](s.run(t, "deliveries", "list", id, "--json")).Items
	if len(log) != 1 || log[0].Status != hookline.DeliveryDelivered || log[0].AttemptCount != 1 {
		t.Errorf("%+v", log)
	}
}

func TestRolesOnPostgreSQL(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	shared := env{"DATABASE_URL": database, "ENCRYPTION_KEY": hooklinetest.EncryptionKey}
	front := serve(t, shared, "--role", "api")
	receiver, id := front.subscribe(t)
	front.run(t, "publish", "-t", "a", "-d", "{}").exits(0)
	if log := decoded[hookline.List[hookline.Delivery]](front.run(t, "deliveries", "list", id, "--json")).Items; log[0].AttemptCount != 0 {
		t.Errorf("an api node sent: %+v", log)
	}
	worker := serve(t, shared.with(env{"ROLE": "worker"}))
	receiver.Next(t)
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/metrics": 200, "/v1/keys": 404, "/portal/": 404} {
		if got, _, _ := browse(t, http.MethodGet, worker.url+path, "", asOperator()); got != want {
			t.Errorf("a worker answered %s with %d", path, got)
		}
	}
	if _, err := os.Stat(front.env["DATA_DIR"]); err == nil {
		t.Error("PostgreSQL made a data folder")
	}

	front.run(t, "rekey").exits(0, "1 subscription ")
	front.run(t, "backup", filepath.Join(t.TempDir(), "copy")).exits(exitUsage, "pg_dump")
	front.with(env{"ENCRYPTION_KEY": ""}).run(t, "serve").exits(exitUsage, "HOOKLINE_ENCRYPTION_KEY", "required")
	stranger, err := url.Parse(database)
	must(t, err)
	stranger.User = url.UserPassword("s3cret-user", "s3cret")
	for _, bad := range []string{stranger.String(), stranger.String() + "&connect_timeout=soon"} {
		lacks(t, front.with(env{"DATABASE_URL": bad}).run(t, "serve").exits(exitUsage, "HOOKLINE_DATABASE_URL").output(), "s3cret")
	}
}

func TestWaitsForPostgreSQL(t *testing.T) {
	t.Parallel()
	database, err := url.Parse(pgtest.URL(t))
	must(t, err)
	starting := newGate(t, database.Host)
	database.Host = starting.Addr().String()
	settings := env{"LISTEN": "127.0.0.1:0", "DATABASE_URL": database.String(), "ENCRYPTION_KEY": hooklinetest.EncryptionKey}
	impatient := settings.run(t, "serve")
	impatient.await("waiting for PostgreSQL")
	impatient.stop()

	patient := settings.run(t, "serve")
	patient.await("waiting for PostgreSQL")
	starting.open.Store(true)
	patient.await("msg=listening")
}

// gate hangs up on connections until it is open, and then passes them on.
type gate struct {
	net.Listener
	open atomic.Bool
}

func newGate(t *testing.T, target string) *gate {
	g := &gate{Listener: listenOnLoopback(t)}
	pass := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from)
	}
	go func() {
		for front, err := g.Accept(); err == nil; front, err = g.Accept() {
			if !g.open.Load() {
				front.Close()
			} else if back, err := net.Dial("tcp", target); err == nil {
				go pass(front, back)
				go pass(back, front)
			}
		}
	}()
	return g
}

func TestTraces(t *testing.T) {
	collector := hooklinetest.NewReceiver(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL) // the exporter reads the real environment
	s := serve(t, env{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL})
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	header := asOperator()
	header.Set("Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
	if status, _, body := browse(t, http.MethodPost, s.url+"/v1/scopes/acme/events", `{"type":"a","data":{}}`, header); status != http.StatusAccepted {
		t.Fatal(status, body)
	}
	s.stop()
	export := collector.Next(t)
	contains(t, export.URL, "/v1/traces")
	contains(t, hex.EncodeToString(export.Body), traceID)
}
