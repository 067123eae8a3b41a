// Package mail sends Hookline's notices through an SMTP server.
package mail

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"slices"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/hookline/hookline"
)

// timeout covers one mail, from the connection to the server's last word.
const timeout = 20 * time.Second

// New returns a sender for [hookline.Config.Mail]. It connects only when there is mail.
//
//	smtp://user:password@host:587?from=webhooks@example.com   STARTTLS
//	smtps://user:password@host:465?from=webhooks@example.com  TLS from the start
//
// All but the host is optional. STARTTLS is required unless the host is loopback;
// starttls=required or starttls=off says otherwise. Without from, the sender is the user
// if that is an address, and else hookline at this machine's name. No error holds the password.
func New(smtpURL string) (func(context.Context, hookline.Mail) error, error) {
	s, err := parse(smtpURL)
	if err != nil {
		return nil, err
	}
	return s.send, nil
}

func (s *server) send(ctx context.Context, m hookline.Mail) error {
	message, err := s.compose(m)
	if err != nil {
		return err
	}
	// The library heeds no context once connected, and leaves a connection open
	// when its greeting or login fails. The end of this context closes it.
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	options := []gomail.Option{
		gomail.WithTimeout(timeout), gomail.WithTLSConfig(s.tls), gomail.WithTLSPolicy(gomail.NoTLS),
		gomail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return s.dial(ctx) }),
	}
	if s.security == startTLS {
		options = append(options, gomail.WithTLSPolicy(gomail.TLSMandatory))
	}
	if s.user != "" {
		options = append(options, gomail.WithSMTPAuthCustom(&login{server: s}))
	}
	client, err := gomail.NewClient(s.tls.ServerName, options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	switch {
	case message.IsDelivered(): // whatever became of the goodbye, a retry would send it twice
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("mail through %s: %w", s.address, ctx.Err())
	case s.password != "": // a server may quote what it was sent
		err = errors.New(strings.ReplaceAll(err.Error(), s.password, hookline.Mask))
	}
	return fmt.Errorf("mail through %s: %w", s.address, err)
}

// compose leaves all encoding to the library, so no text can become a header or end the message.
func (s *server) compose(m hookline.Mail) (*gomail.Msg, error) {
	to, err := netmail.ParseAddress(m.To)
	if err != nil {
		return nil, errors.New("mail: the recipient is not one address")
	}
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(s.from)
	message.ToMailAddress(to)
	message.Subject(m.Subject)
	message.SetGenHeader("Auto-Submitted", "auto-generated") // RFC 3834: asks for no out-of-office reply
	message.SetBodyString(gomail.TypeTextPlain, m.Text)
	return message, nil
}

func (s *server) dial(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if s.security == implicitTLS {
		return tls.Client(conn, s.tls), nil
	}
	return conn, nil
}

// login is PLAIN where the server offers it, and else LOGIN.
// Whether it may go unencrypted was settled by the URL.
type login struct {
	smtp.Auth
	server *server
}

func (l *login) Start(info *smtp.ServerInfo) (string, []byte, error) {
	switch s := l.server; {
	case slices.Contains(info.Auth, "PLAIN"):
		l.Auth = smtp.PlainAuth("", s.user, s.password, info.Name, true)
	case slices.Contains(info.Auth, "LOGIN"):
		l.Auth = smtp.LoginAuth(s.user, s.password, info.Name, true)
	default:
		return "", nil, errors.New("the server offers neither PLAIN nor LOGIN; it may want TLS first, or no login")
	}
	return l.Auth.Start(info)
}
