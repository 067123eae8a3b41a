// Package portal serves the pages on which customers manage their webhooks, and operators watch over all of them.
package portal

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/hookline/hookline"
)

// Options configures the portal. The zero value serves it at the root, with its own sessions.
type Options struct {
	// BasePath is where the portal is mounted, such as "/portal". Requests must arrive with it still in their path.
	BasePath string
	// Authenticate says who makes a request, in place of the portal's own links and sessions.
	Authenticate func(*http.Request) (hookline.Actor, error)
}

// New returns the portal's handler.
func New(engine *hookline.Engine, options Options) http.Handler {
	return http.NewServeMux()
}

// Link returns the address that signs in with a token from [hookline.Engine.CreateLink].
// The base URL is where people reach the portal, base path included: "https://example.com/portal".
func Link(baseURL, token string) string {
	return strings.TrimRight(baseURL, "/") + "/sign-in?token=" + url.QueryEscape(token)
}
