package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/egress"
)

type checkURLCmd struct {
	URL     string         `arg:"" help:"The URL to judge."`
	Resolve *string        `placeholder:"IP,IP" help:"Take this as the DNS answer. An empty value is no answer."`
	Policy  policySettings `embed:""`
}

func (*checkURLCmd) Help() string {
	return `It never connects to the URL. The exit code is 0 if allowed, 1 if refused and 2 for a bad setting. Examples:

	hookline check-url https://example.com/hooks
	hookline check-url http://n8n:5678/hook --resolve 10.0.0.7 --private-targets n8n:5678`
}

func (c *checkURLCmd) Run(ctx context.Context, p *Process) error {
	policy, err := c.Policy.policy()
	if err != nil {
		return err
	}
	var answer []netip.Addr
	if c.Resolve != nil && tidy(*c.Resolve) != "" {
		if answer, err = parseList(tidy(*c.Resolve), parseIP); err != nil {
			return usage("--resolve: %w", err)
		}
	}
	target, err := policy.Parse(c.URL)
	if err == nil && c.Resolve == nil {
		answer = lookUp(ctx, target)
	}
	if err == nil {
		err = policy.Check(target, answer)
	}
	if err != nil {
		fmt.Fprintln(p.Stdout, p.paint(red, "refused:"), harmless(err.Error(), ""))
		return errReported
	}
	why := "resolves only to public addresses"
	if (egress.Policy{Ports: policy.Ports}).Check(target, answer) != nil {
		why = "is a listed private target"
	}
	if len(answer) > 0 {
		why += fmt.Sprint(" ", answer)
	}
	fmt.Fprintln(p.Stdout, p.paint(green, "allowed:"), target.Host(), why)
	return nil
}

func parseIP(text string) (netip.Addr, error) {
	addr, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if err != nil {
		return addr, errors.New("must be an IP address")
	}
	return addr, nil
}

// lookUp asks DNS just as an attempt would. A failure is no answer.
func lookUp(ctx context.Context, target egress.Target) []netip.Addr {
	client, _ := egress.NewClient(egress.Options{}) // fails only on a proxy
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	answer, _ := client.Resolve(ctx, target)
	return answer
}
