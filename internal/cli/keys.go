package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/hookline/hookline"
)

type keysCmd struct {
	Create keysCreate `cmd:"" help:"Make an API key, and show it once."`
	List   keysList   `cmd:"" help:"List the stored keys."`
	Revoke keysRevoke `cmd:"" help:"End a key, on every node."`
}

func (*keysCmd) Help() string {
	return `Examples:

	hookline keys create --role publisher
	hookline keys create --role admin --scope acme`
}

// What a key may do is never taken from the environment.
type keysCreate struct {
	Role   string  `json:"role" required:"" help:"operator, admin or publisher."`
	Scope  *string `json:"scope,omitempty" short:"s" help:"Confine the key to a scope. An admin needs one."`
	Client client  `json:"-" embed:""`
}

func (c *keysCreate) Run(ctx context.Context, p *Process) error {
	if c.Scope != nil && strings.TrimSpace(*c.Scope) == "" {
		return usage("--scope: is empty; for a key to all scopes, leave it out")
	}
	c.Role = strings.ToLower(c.Role)
	return run(ctx, p, &c.Client, post("/keys", c), func(p *Process, k hookline.Key) {
		p.fields([]field{{"ID", k.ID}, {"Role", string(k.Role)}, {"Scope", k.Scope}})
		fmt.Fprintf(p.Stdout, "\nThe key is shown only this once:\n\n  %s\n", harmless(k.Key, ""))
	})
}

type keysList struct {
	Paging paging `embed:""`
	Client client `embed:""`
}

func (c *keysList) Run(ctx context.Context, p *Process) error {
	return list(ctx, p, &c.Client, "/keys", nil, c.Paging, columns[hookline.Key]{
		[]string{"ID", "ROLE", "SCOPE", "CREATED"},
		func(k hookline.Key) []string { return []string{k.ID, string(k.Role), k.Scope, stamp(k.CreatedAt)} },
	})
}

type keysRevoke struct {
	ID     id     `arg:"" help:"The key's id."`
	Client client `embed:""`
}

func (c *keysRevoke) Run(ctx context.Context, p *Process) error {
	return run(ctx, p, &c.Client, remove("/keys/"+c.ID.String()), confirm("Revoked "+c.ID.String()+"."))
}
