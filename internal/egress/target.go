package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	maxURLLength = 2048
	httpPort     = 80
	httpsPort    = 443
)

var (
	errURLTooLong = fmt.Errorf("the URL is longer than %d characters", maxURLLength)

	// punycode is idna.Lookup, except that it lets underscores through.
	punycode = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false))
)

// Target is a parsed, normalised URL. It is immutable and comparable; every policy refuses the zero value.
type Target struct {
	url       string
	authority string // the Host header
	resource  string // path and query
	host      string
	literal   netip.Addr // valid if the host is an IP address
	port      uint16
	secure    bool
}

// String returns the normalised URL: scheme and host in lower case, the host in punycode, no trailing
// dot or default port, and "/" for an empty path. The path and query keep their bytes, except that
// those outside ASCII are percent-encoded.
func (t Target) String() string { return t.url }

// Host returns the host name or IP address, without brackets or port.
func (t Target) Host() string { return t.host }

// parseTarget splits the URL itself because url.Parse hides an empty fragment, accepts bad ports,
// rewrites some paths and quotes the whole URL in its errors.
func parseTarget(raw string) (Target, error) {
	raw = strings.TrimSpace(raw)
	switch {
	case utf8.RuneCountInString(raw) > maxURLLength:
		return Target{}, errURLTooLong
	case !utf8.ValidString(raw):
		return Target{}, errors.New("the URL is not valid UTF-8")
	case strings.ContainsFunc(raw, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return Target{}, errors.New("the URL contains a space or a control character; percent-encode it")
	case strings.Contains(raw, "#"):
		return Target{}, errors.New("the URL may not have a # part")
	}

	scheme, rest, _ := strings.Cut(raw, "://")
	scheme = strings.ToLower(scheme)
	if scheme != "https" && scheme != "http" {
		return Target{}, errors.New("the URL must start with https://")
	}
	hostEnd := strings.IndexAny(rest, "/?")
	if hostEnd < 0 {
		hostEnd = len(rest)
	}

	t := Target{secure: scheme == "https"}
	if err := t.setAuthority(rest[:hostEnd]); err != nil {
		return Target{}, err
	}
	resource, err := parseResource(rest[hostEnd:])
	if err != nil {
		return Target{}, err
	}
	t.url = scheme + "://" + t.authority + resource
	t.resource = t.url[len(t.url)-len(resource):]
	if len(t.url) > maxURLLength {
		return Target{}, errURLTooLong
	}
	return t, nil
}

func (t *Target) setAuthority(authority string) error {
	if strings.Contains(authority, "@") {
		return errors.New("the URL may not carry a login; send credentials in a header")
	}
	host, portText, hasPort := cutPort(authority)
	if err := t.setHost(host); err != nil {
		return err
	}
	t.authority = t.host
	if t.literal.Is6() {
		t.authority = "[" + t.host + "]"
	}

	t.port = defaultPort(t.secure)
	if !hasPort {
		return nil
	}
	port, err := parsePort(portText)
	if err != nil {
		return err
	}
	if port != t.port {
		t.port = port
		t.authority += ":" + strconv.Itoa(int(port))
	}
	return nil
}

func (t *Target) setHost(text string) (err error) {
	host, bracketed := cutBrackets(text)
	if isLiteral(host, bracketed) {
		t.literal, err = parseLiteral(host, bracketed)
		t.host = t.literal.String()
		return err
	}
	if !isASCII(host) {
		if host, err = punycode.ToASCII(host); err != nil {
			return errors.New("the host is not a valid international domain name")
		}
	}
	t.host, err = parseName(strings.TrimSuffix(host, "."))
	return err
}

// parseResource returns a path and query as they go in a request line.
func parseResource(text string) (string, error) {
	path, _, _ := strings.Cut(text, "?")
	if _, err := url.PathUnescape(path); err != nil {
		return "", errors.New("the URL's path has a % that two hex digits do not follow")
	}
	var resource []byte
	if path == "" {
		resource = append(resource, '/')
	}
	for _, b := range []byte(text) {
		if b < utf8.RuneSelf {
			resource = append(resource, b)
		} else {
			resource = fmt.Appendf(resource, "%%%02X", b)
		}
	}
	return string(resource), nil
}

func defaultPort(secure bool) uint16 {
	if secure {
		return httpsPort
	}
	return httpPort
}
