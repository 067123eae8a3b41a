package cli

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
	"github.com/hookline/hookline/signature"
)

func parseServe(t *testing.T, e env, args ...string) (*serveCmd, *kong.Kong) {
	t.Helper()
	var c serveCmd
	getenv := func(name string) string { return e[strings.TrimPrefix(name, "HOOKLINE_")] }
	parser := kong.Must(&c, append(settingOptions(getenv), kong.Vars{"listen": defaultListen})...)
	_, err := parser.Parse(args)
	must(t, err)
	return &c, parser
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	typed := env{
		"LISTEN": "9001", "ROLE": " API\r", "PUBLIC_URL": `"HTTPS://example.com/hooks/"`, "API_KEY": "'k3y'", "LOG_LEVEL": "Warning",
		"ENCRYPTION_KEY": hooklinetest.EncryptionKey + "\n", "RETENTION": "2 Weeks", "ENABLED": "No", "VERIFICATION": "Challenge",
		"FORMAT": "X-Webhook", "MAX_SUBSCRIPTIONS": "\ufeff7", "IMMUTABLE_URLS": "YES", "RETRY_SCHEDULE": `"500ms, 1.5m ,1d12h,"`,
		"TIMEOUT": "5 s", "DISABLE_AFTER": "OFF", "USER_AGENT": `"Acme Hooks/2"`, "PRIVATE_TARGETS": "n8n:5678,",
		"ALLOWED_PORTS": "443, 8443,", "PROXY": "http://127.0.0.1:3128", "RESOLVE_ON_SAVE": "off", "CONNECTION_REUSE": "0",
	}
	want := hookline.Config{
		EncryptionKey: hooklinetest.EncryptionKey, APIKey: "k3y", Retention: 14 * day, Off: true, NoSending: true,
		Verification: hookline.VerifyChallenge, Format: signature.XWebhook, MaxSubscriptions: 7, ImmutableURLs: true,
		RetrySchedule: []time.Duration{500 * time.Millisecond, 90 * time.Second, 36 * time.Hour}, Timeout: 5 * time.Second,
		DisableAfter: hookline.Never, UserAgent: "Acme Hooks/2", PrivateTargets: "n8n:5678,", AllowedPorts: []uint16{443, 8443},
		Proxy: "http://127.0.0.1:3128", NoResolveOnSave: true, NoConnectionReuse: true,
	}
	var joined, apart []string
	overruled := env{}
	for name, value := range typed {
		flag := "--" + strings.ToLower(strings.ReplaceAll(name, "_", "-"))
		joined, apart, overruled[name] = append(joined, flag+"="+value), append(apart, flag, value), "overruled"
	}
	for name, given := range map[string]struct {
		env  env
		args []string
	}{"variables": {typed, nil}, "flags win": {overruled, joined}, "flags with spaces": {nil, apart}} {
		c, _ := parseServe(t, given.env, given.args...)
		got, err := c.config(nil)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", name, err, got, want)
		}
		if c.Listen != "127.0.0.1:9001" || c.PublicURL != "https://example.com/hooks" || c.LogLevel.String() != "WARN" {
			t.Errorf("%s: %+v", name, c)
		}
	}
}

func TestEverySettingIsDocumentedAndEmptyMeansUnset(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/settings.md")
	must(t, err)
	unset, parser := parseServe(t, nil)
	for _, empty := range []string{"", " \r", `""`} {
		blank := env{}
		for _, flag := range parser.Model.Flags[1:] { // after --help
			name := strings.TrimPrefix(variable(flag.Name), "HOOKLINE_")
			blank[name] = empty
			contains(t, string(manual), "| `"+name+"` |")
			if !flag.Tag.Has("setting") {
				t.Errorf("--%s is not a variable", flag.Name)
			}
		}
		if got, _ := parseServe(t, blank); !reflect.DeepEqual(got, unset) {
			t.Errorf("with %q: %+v", empty, got)
		}
	}
	if config, err := unset.config(nil); err != nil || !reflect.DeepEqual(config, hookline.Config{}) || unset.Listen != "127.0.0.1:8080" {
		t.Errorf("defaults: %+v, %v", config, err)
	}
}

func TestBadSettingsStopStartUp(t *testing.T) {
	t.Parallel()
	for name, values := range map[string][]string{
		"LISTEN":            {"localhost", "http://127.0.0.1:0", "127.0.0.1:70000", "s3cret@127.0.0.1:0"},
		"ROLE":              {"s3cret"},
		"PUBLIC_URL":        {"example.com", "https://me:s3cret@example.com", "https://example.com/?a=1"},
		"API_KEY":           {"s3cret and more"},
		"SMTP_URL":          {"http://me:s3cret@127.0.0.1", "smtp://me:s3cret%zz@127.0.0.1"},
		"LOG_LEVEL":         {"loud"},
		"DATA_DIR":          {tempFile(t, "a file")},
		"DATABASE_URL":      {"mysql://me:s3cret@127.0.0.1/db", "postgres://me:s3cret%zz@127.0.0.1/db", "postgres://s3cret:1/s3cret@127.0.0.1/db"},
		"ENCRYPTION_KEY":    {"s3cret", hooklinetest.EncryptionKey + ",s3cret", ","},
		"RETENTION":         {"0", "0d", "-1h", "30", "off", "99999999d"},
		"ENABLED":           {"maybe"},
		"CATALOG":           {"no-such-file.yaml", tempFile(t, "events: ["), tempFile(t, "events: {'not a type': {}}")},
		"VERIFICATION":      {"pong"},
		"FORMAT":            {"xml"},
		"MAX_SUBSCRIPTIONS": {"0", "-1", "1.5"},
		"IMMUTABLE_URLS":    {"2"},
		"RETRY_SCHEDULE":    {"30s,0s", "30s,-1m", "30s 2m", "30,60", ",", "400d"},
		"TIMEOUT":           {"0s", "-5s", "10", "2h", "s3cret"},
		"DISABLE_AFTER":     {"0", "0h", "-1ns"},
		"USER_AGENT":        {"a\nb"},
		"PRIVATE_TARGETS":   {"n8n", "0.0.0.0/0:80"},
		"ALLOWED_PORTS":     {"0", "65536", "https", "443 8443"},
		"PROXY":             {"ftp://me:s3cret@127.0.0.1", "http://me:s3cret%zz@127.0.0.1"},
		"RESOLVE_ON_SAVE":   {"nope"},
		"CONNECTION_REUSE":  {"nope"},
	} {
		for _, value := range values {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				dir := filepath.Join(t.TempDir(), "data")
				c := env{"LISTEN": "127.0.0.1:0", "DATA_DIR": dir}.with(env{name: value}).run(t, "serve")
				if got := c.await(`HOOKLINE_\w+ \(|msg=listening`); got != "HOOKLINE_"+name+" (" {
					t.Fatalf("%q gave:\n%s", value, c.output())
				}
				lacks(t, c.exits(exitUsage).output(), "s3cret")
				if _, err := os.Stat(dir); err == nil {
					t.Errorf("%q left a data folder", value)
				}
			})
		}
	}
}
