package main

import (
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/testenv"
)

func TestMain(m *testing.M) {
	serveIfBaseline()
	os.Exit(m.Run())
}

func TestTinyRun(t *testing.T) {
	o, err := parse(strings.Fields("-senders relay,sqlite -rounds 1 -duration 100ms -scale 0.0001 -publishers 2" +
		" single https tx cli schema hung-many subscriptions backlog scheduled million"))
	testenv.Check(t, err)
	l, err := openLab(t.Context(), o, false)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, l.close()) })

	for _, p := range choose(o.names, o.senders) {
		t.Run(p.Name, func(t *testing.T) {
			if p.Observe != nil && runtime.GOOS != "linux" {
				t.Skip("it reads /proc")
			}
			medians, err := l.runPlan(t.Context(), p, io.Discard)
			testenv.Check(t, err)
			for _, c := range p.cells {
				for _, m := range slices.Concat(p.Tables...) {
					if _, ok := medians[c][m]; !ok && m != idleDatabaseCPU {
						t.Errorf("%v has no figure for %s", c, m.Name)
					}
				}
			}
		})
	}

	t.Run("a missing delivery fails the run", func(t *testing.T) {
		l.drain = time.Millisecond
		_, err := l.measure(t.Context(), scenario{Settings: `,"filters":{"region":"nowhere"}`}, sqliteSender, nil)
		if err == nil || !strings.Contains(err.Error(), "deliveries are missing") {
			t.Errorf("got %v, want an error about missing deliveries", err)
		}
	})
}

func TestReportJudgesFloorsByMedians(t *testing.T) {
	rounds := func(m metric, a, b, c float64) figures { return medianFigures([]figures{{m: a}, {m: b}, {m: c}}) }
	var out strings.Builder
	choose([]string{"workloads"}, allSenders)[0].report(&out, map[cell]figures{
		{"single", relaySender}:     rounds(rate, 1000, 9000, 900),
		{"single", sqliteSender}:    rounds(rate, 10, 600, 700),
		{"single", riverSender}:     {rate: 100},
		{"single", postgresSender}:  {rate: 390},
		{"latency", relaySender}:    {p50: 1},
		{"latency", sqliteSender}:   {p50: 5},
		{"latency", postgresSender}: {p50: 2},
		{"noisy", postgresSender}:   {p50: 3},
	})
	for _, want := range []string{
		"| sqlite | 600 (0.60×) |",
		"| sqlite | deliveries/s ≥ 0.6 × `single` on relay | 0.60 | yes |",
		"| postgres | deliveries/s ≥ 4 × `single` on river | 3.90 | **NO** |",
		"| sqlite | p50 ms ≤ 4 × `latency` on relay | 5.00 | **NO** |",
		"| postgres | p50 ms ≤ 2 × `latency` on postgres | 1.50 | yes |",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "`latency` on river") {
		t.Errorf("a floor was judged without its baseline:\n%s", &out)
	}
}
