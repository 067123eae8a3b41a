package egress

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const maxHeaderLength = 8 << 10

var (
	reservedHeaders = []string{
		"accept-encoding", "connection", "expect", "host", "http2-settings", "keep-alive",
		"te", "trailer", "transfer-encoding", "upgrade", "user-agent",
	}
	reservedHeaderPrefixes = []string{"content-", "proxy-", "webhook-", "x-webhook-"}
)

// Header is one request header.
type Header struct{ Name, Value string }

// CheckHeader says why a user may not add h to requests. The error never repeats the value.
func CheckHeader(h Header) error {
	if len(h.Name)+len(h.Value) > maxHeaderLength {
		return fmt.Errorf("a header may be %d bytes long at most", maxHeaderLength)
	}
	if err := h.checkSyntax(); err != nil {
		return err
	}
	// CGI-style servers do not tell underscores from hyphens.
	name := strings.ReplaceAll(strings.ToLower(h.Name), "_", "-")
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	if slices.Contains(reservedHeaders, name) || slices.ContainsFunc(reservedHeaderPrefixes, hasPrefix) {
		return fmt.Errorf("the header %s is reserved: it is set by the sender or controls the connection", h.Name)
	}
	return nil
}

func (h Header) checkSyntax() error {
	switch {
	case !httpguts.ValidHeaderFieldName(h.Name):
		return errors.New("a header name must be one or more letters, digits or characters of !#$%&'*+-.^_`|~")
	case !httpguts.ValidHeaderFieldValue(h.Value):
		return fmt.Errorf("the value of the header %s contains a line break or another control character", h.Name)
	}
	return nil
}
