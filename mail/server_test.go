package mail

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	netmail "net/mail"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/hookline/hookline/hooklinetest"
)

const (
	testUser     = "sender"
	testPassword = "s3cret/?#@ word"
	testLogin    = testUser + ":s3cret%2F%3F%23%40%20word@"
)

// letter is a mail as the server took it.
type letter struct {
	from      string
	to        []string
	user      string
	encrypted bool
	raw       []byte
}

func (l letter) read(t *testing.T) (header netmail.Header, subject, text string) {
	t.Helper()
	message, err := netmail.ReadMessage(bytes.NewReader(l.raw))
	if err != nil {
		t.Fatal(err)
	}
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	if err := errors.Join(subjectErr, err); err != nil {
		t.Fatal(err)
	}
	return message.Header, subject, strings.ReplaceAll(string(body), "\r\n", "\n")
}

// postOffice is an SMTP server on loopback.
type postOffice struct {
	address   string
	roots     *x509.CertPool
	mechanism string
	refusals  atomic.Int32 // how many more mails get a 451
	open      atomic.Int32 // sessions

	mu      sync.Mutex
	letters []letter
}

func newPostOffice(t *testing.T, offers security, mechanism string) *postOffice {
	t.Helper()
	certified := httptest.NewTLSServer(nil) // for its certificate of 127.0.0.1
	certified.Close()
	config := &tls.Config{Certificates: certified.TLS.Certificates}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &postOffice{address: listener.Addr().String(), roots: x509.NewCertPool(), mechanism: mechanism}
	p.roots.AddCert(certified.Certificate())
	s := smtp.NewServer(p)
	s.AllowInsecureAuth, s.ErrorLog = true, log.New(io.Discard, "", 0)
	if offers == startTLS {
		s.TLSConfig = config
	}
	if offers == implicitTLS {
		listener = tls.NewListener(listener, config)
	}
	go s.Serve(listener) //nolint:errcheck // it ends with Close
	t.Cleanup(func() { _ = s.Close() })
	return p
}

func (p *postOffice) all() []letter {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.letters)
}

// nth waits for the nth letter, counted from 1.
func (p *postOffice) nth(t *testing.T, n int) letter {
	t.Helper()
	hooklinetest.Eventually(t, "a mail", func() bool { return len(p.all()) >= n })
	return p.all()[n-1]
}

func (p *postOffice) NewSession(conn *smtp.Conn) (smtp.Session, error) {
	p.open.Add(1)
	_, encrypted := conn.TLSConnectionState()
	return &session{office: p, letter: letter{encrypted: encrypted}}, nil
}

type session struct {
	office *postOffice
	letter
}

func (s *session) AuthMechanisms() []string { return []string{s.office.mechanism} }

func (s *session) Auth(mechanism string) (sasl.Server, error) {
	if mechanism == sasl.Login {
		return s, nil
	}
	return sasl.NewPlainServer(func(_, user, password string) error { return s.admit(user, password) }), nil
}

// Next is the server's side of LOGIN.
func (s *session) Next(response []byte) (challenge []byte, done bool, err error) {
	switch {
	case response == nil:
		return []byte("Username:"), false, nil
	case s.user == "":
		s.user = string(response)
		return []byte("Password:"), false, nil
	}
	return nil, true, s.admit(s.user, string(response))
}

func (s *session) admit(user, password string) error {
	if s.user = user; user != testUser || password != testPassword {
		return &smtp.SMTPError{Code: 535, Message: "no account has the password " + password}
	}
	return nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	s.from = from
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) (err error) {
	if s.raw, err = io.ReadAll(r); err != nil {
		return err
	}
	if s.office.refusals.Add(-1) >= 0 {
		return &smtp.SMTPError{Code: 451, Message: "try again later"}
	}
	s.office.mu.Lock()
	defer s.office.mu.Unlock()
	s.office.letters = append(s.office.letters, s.letter)
	return nil
}

func (s *session) Reset() { s.to = nil }

func (s *session) Logout() error {
	s.office.open.Add(-1)
	return nil
}
