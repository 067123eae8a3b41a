package mail

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hookline/hookline"
	"github.com/hookline/hookline/hooklinetest"
)

var notice = hookline.Mail{To: "ops@example.com", Subject: "Subject", Text: "Text\n"}

// sendThrough sends to the post office, trusting its certificate. The URL has HOST for its address.
func sendThrough(t *testing.T, p *postOffice, url string, m hookline.Mail) error {
	t.Helper()
	s, err := parse(strings.Replace(url, "HOST", p.address, 1))
	if err != nil {
		t.Fatal(err)
	}
	s.tls.RootCAs = p.roots
	return s.send(t.Context(), m)
}

func TestURL(t *testing.T) {
	t.Parallel()
	machine, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	local := "<hookline@" + machine + ">"
	for url, want := range map[string]struct {
		address  string
		security security
		from     string
	}{
		"smtp://mail.example.com":                         {"mail.example.com:587", startTLS, local},
		" SMTPS://mail.example.com/\r\n":                  {"mail.example.com:465", implicitTLS, local},
		"smtp://10.0.0.1:25":                              {"10.0.0.1:25", startTLS, local},
		"smtp://localhost.example.com":                    {"localhost.example.com:587", startTLS, local},
		"smtp://relay:25?starttls=Off":                    {"relay:25", unencrypted, local},
		"smtp://LocalHost:25":                             {"LocalHost:25", unencrypted, local},
		"smtp://[::1]:25":                                 {"[::1]:25", unencrypted, local},
		"smtp://127.0.0.1:25?starttls=required":           {"127.0.0.1:25", startTLS, local},
		"smtp://hooks@example.com:pw@relay":               {"relay:587", startTLS, "<hooks@example.com>"},
		"smtp://a@example.com@relay?from=b%2Bc@d.example": {"relay:587", startTLS, "<b+c@d.example>"},
		"smtp://relay?from=Webhooks <hooks@example.com>":  {"relay:587", startTLS, `"Webhooks" <hooks@example.com>`},
	} {
		s, err := parse(url)
		if err != nil {
			t.Errorf("%q: %v", url, err)
		} else if s.address != want.address || s.security != want.security || s.from.String() != want.from {
			t.Errorf("%q gave %s, %v, %s; want %v", url, s.address, s.security, s.from, want)
		}
	}
}

func TestBadURLNamesTheCauseAndNotThePassword(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"":                                      "must be smtp://",
		"user:hunter2@relay:25":                 "must be smtp://",
		"https://user:hunter2@relay":            "must be smtp://",
		"smtp://user:hunter2@":                  "must be smtp://",
		"smtp://user:hunter2/x@relay":           "%2F",
		"smtp://user:25/hunter2@relay":          "%2F",
		"smtp://user:25?hunter2@relay":          "%3F",
		"smtp://user:25#hunter2@relay":          "%23",
		"smtp://user:hunter2%@relay":            "%25",
		"smtp://:hunter2@relay":                 "no user",
		"smtp://user:hunter2@relay:65536":       "port",
		"smtp://user:hunter2@relay?form=a@b":    "from and starttls",
		"smtp://relay?from=a@b&from=c@d":        "at most once",
		"smtp://user:hunter2@relay?from=a+b@c":  "%2B",
		"smtp://relay?from=a@b%0D%0ABcc:%20c@d": "one address",
		"smtp://relay?starttls=maybe":           "required or off",
		"smtps://relay?starttls=off":            "goes with smtp://",
	} {
		if _, err := New(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want an error with %q", url, err, want)
		}
	}
}

func TestSend(t *testing.T) {
	t.Parallel()
	const from = "?from=hooks@example.com"
	for name, c := range map[string]struct {
		offers               security
		mechanism, url, user string
	}{
		"no login":          {unencrypted, "PLAIN", "smtp://HOST" + from, ""},
		"login on loopback": {unencrypted, "PLAIN", "smtp://" + testLogin + "HOST" + from, testUser},
		"STARTTLS":          {startTLS, "PLAIN", "smtp://" + testLogin + "HOST" + from + "&starttls=required", testUser},
		"TLS with LOGIN":    {implicitTLS, "LOGIN", "smtps://" + testLogin + "HOST" + from, testUser},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			office := newPostOffice(t, c.offers, c.mechanism)
			if err := sendThrough(t, office, c.url, notice); err != nil {
				t.Fatal(err)
			}
			got := office.nth(t, 1)
			if got.from != "hooks@example.com" || !slices.Equal(got.to, []string{notice.To}) || got.user != c.user || got.encrypted != (c.offers != unencrypted) {
				t.Errorf("got from %q, to %q, user %q, encrypted %v", got.from, got.to, got.user, got.encrypted)
			}
		})
	}
}

func TestFailureSendsNothingAndClosesTheConnection(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		offers               security
		mechanism, url, want string
	}{
		"no STARTTLS":          {unencrypted, "PLAIN", "smtp://" + testLogin + "HOST?starttls=required", "does not support STARTTLS"},
		"wrong password":       {unencrypted, "PLAIN", "smtp://sender:s3cret@HOST", "535"},
		"no mechanism of ours": {unencrypted, "GSSAPI", "smtp://" + testLogin + "HOST", "neither PLAIN nor LOGIN"},
		"STARTTLS, untrusted":  {startTLS, "PLAIN", "smtp://" + testLogin + "HOST?starttls=required", "certificate"},
		"TLS, untrusted":       {implicitTLS, "PLAIN", "smtps://" + testLogin + "HOST", "certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			office := newPostOffice(t, c.offers, c.mechanism)
			send, err := New(strings.Replace(c.url, "HOST", office.address, 1))
			if err != nil {
				t.Fatal(err)
			}
			if err := send(t.Context(), notice); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("got %v, want an error with %q and without the password", err, c.want)
			}
			hooklinetest.Eventually(t, "the connection to close", func() bool { return office.open.Load() == 0 })
			if got := office.all(); len(got) != 0 {
				t.Errorf("the server took %d mails", len(got))
			}
		})
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	office := newPostOffice(t, unencrypted, "PLAIN")
	m := hookline.Mail{
		To:      "ops+hooks@example.com",
		Subject: "Zürich\r\nBcc: other@example.com\r\n\r\nbody",
		Text:    "<b>Zürich</b> =41\n.\nRCPT TO:<other@example.com>\n" + strings.Repeat("long ", 400) + "end\n",
	}
	if err := sendThrough(t, office, "smtp://HOST", m); err != nil {
		t.Fatal(err)
	}
	got := office.nth(t, 1)
	header, subject, text := got.read(t)
	if subject != m.Subject || text != m.Text || !slices.Equal(got.to, []string{m.To}) || header.Get("Bcc") != "" ||
		!strings.HasPrefix(header.Get("Content-Type"), "text/plain") || header.Get("Date") == "" || header.Get("Message-Id") == "" {
		t.Errorf("to %q:\n%s", got.to, got.raw)
	}
	for _, m.To = range []string{"", "a@example.com, b@example.com", "a@example.com>\r\nRCPT TO:<b@example.com"} {
		if err := sendThrough(t, office, "smtp://HOST", m); err == nil || !strings.Contains(err.Error(), "recipient") {
			t.Errorf("to %q: got %v", m.To, err)
		}
	}
}

func TestSilentServerEndsWithTheContext(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	send, err := New("smtp://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sent := make(chan error, 1)
	go func() { sent <- send(ctx, notice) }()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	cancel()
	if err := <-sent; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
