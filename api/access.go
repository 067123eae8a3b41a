package api

import (
	"net/http"
	"time"

	"github.com/hookline/hookline"
)

type (
	key struct {
		ID        string        `json:"id" format:"uuid" doc:"For revoking it."`
		Role      hookline.Role `json:"role" enum:"publisher,admin,operator" doc:"What it may do."`
		Scope     string        `json:"scope,omitempty" doc:"The one scope that it is for."`
		CreatedAt time.Time     `json:"created_at" doc:"When it was made."`
		Key       string        `json:"key,omitempty" example:"hl_..." doc:"The bearer token. Only in the answer that makes it."`
	}
	newKey struct {
		Role  hookline.Role `json:"role" enum:"publisher,admin,operator" doc:"What it may do."`
		Scope string        `json:"scope,omitempty" example:"acme" doc:"An admin needs one, a publisher may have one, and an operator has none."`
	}
	portalLink struct {
		URL       string    `json:"url" doc:"Signs in whoever opens it."`
		ExpiresAt time.Time `json:"expires_at" doc:"When it stops working."`
	}
)

func (s *server) accessRoutes() {
	route(s, endpoint{
		route: "POST /v1/keys", id: "createKey", tag: tagAccess, status: http.StatusCreated,
		summary: "Create a key", about: "The key is shown once; only its hash is kept.",
	}, func(c call, in *struct{ Body newKey }) (*reply[key], error) {
		made, err := c.engine.CreateKey(c, in.Body.Role, in.Body.Scope)
		return &reply[key]{key(made)}, err
	})
	route(s, endpoint{
		route: "GET /v1/keys", id: "listKeys", tag: tagAccess, summary: "List keys", about: "Newest first, without their tokens.",
	}, func(c call, in *pageQuery) (*reply[list[key]], error) {
		page, err := c.engine.ListKeys(c, in.page())
		return showList(page, func(k hookline.Key) key { return key(k) }), err
	})
	route(s, endpoint{
		route: "DELETE /v1/keys/{id}", id: "revokeKey", tag: tagAccess,
		summary: "Revoke a key", about: "When it answers, no node accepts the key or the sign-ins that came from it.",
	}, func(c call, _ *none) (*none, error) { return nil, c.engine.RevokeKey(c, c.id) })
	route(s, endpoint{
		route: "POST " + inScope + "/portal-links", id: "createPortalLink", tag: tagAccess, needs: hookline.ActionManage, status: http.StatusCreated,
		summary: "Create a portal link", about: "Signs its holder in to the portal as this scope's admin. It lasts 15 minutes.",
	}, s.createLink)
	route(s, endpoint{
		route: "POST /v1/portal-links", id: "createOperatorLink", tag: tagAccess, status: http.StatusCreated,
		summary: "Create an operator's portal link", about: "Signs its holder in to the portal as an operator. It lasts 15 minutes.",
	}, s.createLink)
	route(s, endpoint{
		route: "DELETE " + inScope, id: "eraseScope", tag: tagAccess, summary: "Erase a scope",
		about: "Hides its events, subscriptions and notices at once, ends its keys and sign-ins, and deletes it all in the background.",
	}, func(c call, _ *none) (*none, error) { return nil, c.engine.EraseScope(c, c.scope) })
}

func (s *server) createLink(c call, _ *none) (*reply[portalLink], error) {
	if s.PortalLink == nil {
		return nil, newProblem(http.StatusNotFound, "", "this server has no portal")
	}
	link, err := c.engine.CreateLink(c, c.scope)
	if err != nil {
		return nil, err
	}
	return &reply[portalLink]{portalLink{URL: s.PortalLink(c.request, link.Token), ExpiresAt: link.ExpiresAt}}, nil
}
