package mail

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	netmail "net/mail"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
)

type security int

const (
	startTLS security = iota
	implicitTLS
	unencrypted
)

// server is what an SMTP URL says.
type server struct {
	address        string
	security       security
	tls            *tls.Config
	user, password string
	from           *netmail.Address
}

// parse quotes no part of the URL in its errors: a password that is not escaped can end up in any of them.
func parse(smtpURL string) (*server, error) {
	const escaping = "; in a password, write / ? # % as %2F %3F %23 %25"
	u, err := url.Parse(strings.TrimSpace(smtpURL))
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" || len(u.Path) > 1 || u.Fragment != "" {
		return nil, errors.New("must be smtp://user:password@host:port?from=address, or the same with smtps://" + escaping)
	}
	options, err := url.ParseQuery(u.RawQuery)
	for name, values := range options {
		if name != "from" && name != "starttls" || len(values) > 1 {
			err = errors.ErrUnsupported
		}
	}
	if err != nil {
		return nil, errors.New("its only options are from and starttls, each at most once" + escaping)
	}
	port := cmp.Or(u.Port(), map[string]string{"smtp": "587", "smtps": "465"}[u.Scheme])
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return nil, errors.New("its port must be from 1 to 65535")
	}
	s := &server{
		address: net.JoinHostPort(u.Hostname(), port), user: u.User.Username(),
		tls: &tls.Config{ServerName: u.Hostname(), MinVersion: tls.VersionTLS12},
	}
	if s.password, _ = u.User.Password(); s.password != "" && s.user == "" {
		return nil, errors.New("it has a password and no user")
	}
	if s.security, err = chooseSecurity(u, strings.ToLower(strings.TrimSpace(options.Get("starttls")))); err != nil {
		return nil, err
	}
	if s.from, err = chooseSender(strings.TrimSpace(options.Get("from")), s.user); err != nil {
		return nil, err
	}
	return s, nil
}

func chooseSecurity(u *url.URL, option string) (security, error) {
	switch {
	case u.Scheme == "smtps" && option != "":
		return 0, errors.New("starttls goes with smtp://, since smtps:// is encrypted from the start")
	case u.Scheme == "smtps":
		return implicitTLS, nil
	case option == "off", option == "" && isLoopback(u.Hostname()):
		return unencrypted, nil
	case option == "required", option == "":
		return startTLS, nil
	}
	return 0, errors.New("starttls must be required or off")
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func chooseSender(option, user string) (*netmail.Address, error) {
	if option != "" {
		from, err := netmail.ParseAddress(option)
		if err != nil {
			return nil, errors.New("from must be one address, such as webhooks@example.com or Webhooks <webhooks@example.com>; write + as %2B")
		}
		return from, nil
	}
	if from, err := netmail.ParseAddress(user); err == nil {
		return from, nil
	}
	machine, _ := os.Hostname()
	return &netmail.Address{Address: "hookline@" + cmp.Or(machine, "localhost")}, nil
}
