// Command bench measures Hookline from outside, beside two baselines, and prints Markdown.
// It builds the binary and starts all that it needs on loopback.
//
//	go run -C bench . [flags] [suite | case | all]...
//
// Machines drift, so only ratios from one run carry over. Figures for memory and CPU need Linux.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The senders: two baselines, and Hookline on each store.
const (
	relaySender    = "relay"
	riverSender    = "river"
	sqliteSender   = "sqlite"
	postgresSender = "postgres"
)

var (
	allSenders = []string{relaySender, riverSender, sqliteSender, postgresSender}
	bothStores = []string{sqliteSender, postgresSender}
)

type options struct {
	names, senders  []string
	rounds          int
	duration        time.Duration
	drain, patience time.Duration
	scale           float64
	binary          string
	shape           scenario // overrides, where not zero
}

func main() {
	serveIfBaseline()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	o, err := parse(os.Args[1:])
	if err == nil {
		err = runSuites(ctx, o, os.Stdout, os.Stderr)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench: FAILED:", err)
		os.Exit(1)
	}
}

func parse(args []string) (o options, err error) {
	fs := flag.NewFlagSet("bench", flag.ExitOnError)
	senders := fs.String("senders", strings.Join(allSenders, ","), "the baselines and stores to run")
	fs.IntVar(&o.rounds, "rounds", 3, "runs of each case, interleaved")
	fs.DurationVar(&o.duration, "duration", 5*time.Second, "how long to publish; the hung and retention suites take longer")
	fs.DurationVar(&o.drain, "drain", 30*time.Second, "how long to wait for the last deliveries before failing")
	fs.DurationVar(&o.patience, "patience", 3*time.Second, "the same for a baseline beside hung receivers, which may leave some missing")
	fs.Float64Var(&o.scale, "scale", 1, "multiplies seeded rows, hung neighbours and the long suites' durations")
	fs.StringVar(&o.binary, "hookline", "", "a binary to measure (default: build the checkout's)")
	fs.IntVar(&o.shape.Scopes, "scopes", 0, "override the number of scopes")
	fs.IntVar(&o.shape.Fanout, "fanout", 0, "override the subscriptions per scope")
	fs.IntVar(&o.shape.DataBytes, "bytes", 0, "override the size of an event's data")
	fs.IntVar(&o.shape.Publishers, "publishers", 0, "override the publishing connections")
	fs.Usage = func() {
		fmt.Fprintf(fs.Output(), "usage: go run -C bench . [flags] [suite | case | all]...\n\n%s\n", listSuites())
		fs.PrintDefaults()
	}
	for err = fs.Parse(args); err == nil && fs.NArg() > 0; err = fs.Parse(fs.Args()[1:]) {
		o.names = append(o.names, fs.Arg(0))
	}
	if o.names == nil {
		o.names = []string{"workloads"}
	}
	o.senders = strings.Split(*senders, ",")
	return o, cmp.Or(err, o.check())
}

func (o options) check() error {
	for _, sender := range o.senders {
		if !slices.Contains(allSenders, sender) {
			return fmt.Errorf("no sender %q; there are %s", sender, strings.Join(allSenders, ", "))
		}
	}
	for _, name := range o.names {
		if len(choose([]string{name}, allSenders)) == 0 {
			return fmt.Errorf("no suite or case %q; there are:\n%s", name, listSuites())
		}
	}
	switch {
	case o.rounds < 1 || o.duration <= 0 || o.scale <= 0:
		return errors.New("-rounds, -duration and -scale must be above zero")
	case min(o.shape.Scopes, o.shape.Fanout, o.shape.DataBytes, o.shape.Publishers) < 0:
		return errors.New("-scopes, -fanout, -bytes and -publishers cannot be negative")
	case len(choose(o.names, o.senders)) == 0:
		return errors.New("none of the named cases runs on those senders")
	}
	return nil
}

func listSuites() string {
	var list strings.Builder
	for _, s := range suites() {
		fmt.Fprintf(&list, "  %-10s", s.Name)
		for _, c := range s.Cases {
			fmt.Fprint(&list, " ", c.Name)
		}
		fmt.Fprintln(&list)
	}
	return list.String()
}

// A cell is one case on one sender.
type cell struct{ Case, Sender string }

// A plan is the part of a suite that is to run.
type plan struct {
	suite
	cells []cell
}

func choose(names, senders []string) (plans []plan) {
	for _, s := range suites() {
		p := plan{suite: s}
		for _, c := range s.Cases {
			named := slices.ContainsFunc(names, func(name string) bool { return name == "all" || name == s.Name || name == c.Name })
			for _, sender := range s.Senders {
				if named && slices.Contains(senders, sender) && (!c.PostgresOnly || sender == postgresSender) {
					p.cells = append(p.cells, cell{c.Name, sender})
				}
			}
		}
		if p.cells != nil {
			plans = append(plans, p)
		}
	}
	return plans
}

// runSuites prints each suite as it ends. A failed run ends its own suite, and no other.
func runSuites(ctx context.Context, o options, out, progress io.Writer) (err error) {
	plans := choose(o.names, o.senders)
	l, err := openLab(ctx, o, slices.ContainsFunc(plans, func(p plan) bool {
		return slices.ContainsFunc(p.cells, func(c cell) bool { return onPostgres(c.Sender) })
	}))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	if err := l.describe(ctx, out); err != nil {
		return err
	}
	for _, p := range plans {
		medians, failure := l.runPlan(ctx, p, progress)
		if failure == nil {
			p.report(out, medians)
			continue
		}
		fmt.Fprintf(out, "\n## %s\n\n**FAILED:** %v\n", p.Name, failure)
		if err = errors.Join(err, failure); ctx.Err() != nil {
			break
		}
	}
	return err
}

func (l *lab) runPlan(ctx context.Context, p plan, progress io.Writer) (medians map[cell]figures, err error) {
	defer func() { err = errors.Join(err, l.dropKept()) }()
	rounds := map[cell][]figures{}
	for round := range l.rounds {
		for _, c := range p.cells {
			began := time.Now()
			f, err := l.measure(ctx, p.scenario(c.Case), c.Sender, p.Observe)
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", c.Case, c.Sender, err)
			}
			rounds[c] = append(rounds[c], f)
			fmt.Fprintf(progress, "round %d  %-14s %-8s %8s/s  p50 %7s ms  (%.1f s)\n",
				round+1, c.Case, c.Sender, f.text(rate), f.text(p50), time.Since(began).Seconds())
		}
	}
	medians = map[cell]figures{}
	for c, runs := range rounds {
		medians[c] = medianFigures(runs)
	}
	return medians, nil
}
