// Package cli is the hookline command. Each subcommand has a file of its name.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/hookline/hookline"
)

// Process is the command's surroundings, so that tests can run it in their own process.
type Process struct {
	Version        string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

type commands struct {
	Version kong.VersionFlag `help:"Show the version."`

	Demo   demoCmd   `cmd:"" group:"Run" help:"See events published, signed, delivered and retried, with no set-up."`
	Serve  serveCmd  `cmd:"" group:"Run" help:"Run the API, the portal and the workers."`
	Listen listenCmd `cmd:"" group:"Run" help:"Run a local receiver that verifies and prints what it gets."`

	Publish       publishCmd       `cmd:"" group:"Call the API" help:"Publish an event, or a file of them."`
	Subscriptions subscriptionsCmd `cmd:"" group:"Call the API" help:"Manage subscriptions."`
	Deliveries    deliveriesCmd    `cmd:"" group:"Call the API" help:"Read the delivery log, and resend."`
	Events        eventsCmd        `cmd:"" group:"Call the API" help:"Read, cancel and erase events."`
	Keys          keysCmd          `cmd:"" group:"Call the API" help:"Manage API keys."`
	Link          linkCmd          `cmd:"" group:"Call the API" help:"Print a short-lived link that signs in to the portal."`

	CheckURL   checkURLCmd   `cmd:"" group:"Operate" help:"Say whether webhooks may go to a URL, and why."`
	Backup     backupCmd     `cmd:"" group:"Operate" help:"Copy a live SQLite store."`
	Rekey      rekeyCmd      `cmd:"" group:"Operate" help:"Encrypt all secrets again under a new key."`
	Completion completionCmd `cmd:"" group:"Operate" help:"Print a shell's completion script."`
	Complete   completeCmd   `cmd:"" hidden:""`
}

// The exit codes other than 0.
const (
	exitFailed = 1
	exitUsage  = 2 // a bad argument or setting; nothing was done
)

// errReported fails a command whose output has said why.
var errReported = errors.New("failed")

// usageError is a bad argument.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs the command that args name until it is done or ctx ends, and returns its exit code.
func Run(ctx context.Context, args []string, p Process) int {
	answered := false // by --help or --version
	options := append(settingOptions(p.Getenv),
		kong.Name("hookline"),
		kong.Description("Hookline sends webhooks: signed, retried, logged, and never to a private address."),
		kong.Vars{"version": "hookline " + p.Version, "listen": defaultListen},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 120}),
		kong.Writers(p.Stdout, p.Stderr),
		kong.Exit(func(int) { answered = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(&p),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = append(args[1:len(args):len(args)], "--help")
	}
	command, err := kong.Must(&commands{}, options...).Parse(args)
	if answered {
		return 0
	}
	if err == nil {
		err = command.Run()
	}
	return p.report(err)
}

// report prints an error, if there is one, and returns the exit code.
func (p *Process) report(err error) int {
	if err == nil {
		return 0
	} else if errors.Is(err, errReported) {
		return exitFailed
	}
	code, message := exitFailed, err.Error()
	if bad, ok := errors.AsType[*hookline.FieldError](err); ok {
		flag := strings.ReplaceAll(bad.Field, "_", "-")
		code, message = exitUsage, fmt.Sprintf("%s (--%s): %s", variable(flag), flag, bad.Problem)
	} else if bad, ok := errors.AsType[*kong.ParseError](err); ok {
		command := "hookline"
		if bad.Context != nil && bad.Context.Selected() != nil {
			command = bad.Context.Selected().FullPath()
		}
		code, message = exitUsage, fmt.Sprintf("%s\nSee \"%s --help\".", message, command)
	} else if errors.As(err, new(usageError)) {
		code = exitUsage
	}
	fmt.Fprintln(p.Stderr, "hookline:", harmless(message, "\n"))
	return code
}
