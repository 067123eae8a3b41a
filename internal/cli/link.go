package cli

import (
	"context"
	"fmt"
)

type linkCmd struct {
	Operator bool   `help:"Sign in as the operator, who sees every scope."`
	In       scoped `embed:""`
}

func (*linkCmd) Help() string {
	return `Examples:

	hookline link --scope acme
	hookline link --operator`
}

func (c *linkCmd) Run(ctx context.Context, p *Process) error {
	// A scope that is empty by mistake must not give a customer the operator's link.
	var to connector = &c.In
	if c.Operator {
		to = &c.In.Client
	}
	return run(ctx, p, to, post("/portal-links", nothing{}), func(p *Process, link struct{ URL string }) {
		fmt.Fprintln(p.Stdout, harmless(link.URL, ""))
	})
}
