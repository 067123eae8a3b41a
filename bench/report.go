package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A metric is a column of a table.
type metric struct {
	Name     string
	Decimals int
	Compared bool // shown with its ratio
}

var (
	rate         = metric{"deliveries/s", 0, true}
	intake       = metric{"accepted/s", 0, true}
	p50          = metric{"p50 ms", 2, true}
	p99          = metric{"p99 ms", 2, false}
	missing      = metric{"missing", 0, false}
	duplicates   = metric{"duplicates", 0, false}
	hungRequests = metric{"hung requests", 0, false}
	startUp      = metric{"start-up ms", 0, false}
)

// figures is what a run measured.
type figures map[metric]float64

func (f figures) text(m metric) string {
	value, ok := f[m]
	if !ok {
		return "-"
	}
	return strconv.FormatFloat(value, 'f', m.Decimals, 64)
}

// ratio reports false if either figure was not measured.
func (f figures) ratio(m metric, base figures) (float64, bool) {
	value, ok := f[m]
	return value / base[m], ok && base[m] > 0
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// medianFigures takes each metric's median by itself.
func medianFigures(runs []figures) figures {
	values, medians := map[metric][]float64{}, figures{}
	for _, f := range runs {
		for m, value := range f {
			values[m] = append(values[m], value)
		}
	}
	for m := range values {
		medians[m] = median(values[m])
	}
	return medians
}

type bound string

const (
	atLeast bound = "≥"
	atMost  bound = "≤"
)

// A floor bounds a figure: as a multiple of another cell's or, if Of names no case, in its own unit.
type floor struct {
	cell
	Metric metric
	Bound  bound
	Limit  float64
	Of     cell
}

func onBothStores(m metric, b bound, limit float64, of string, cases ...string) (floors []floor) {
	for _, name := range cases {
		for _, sender := range bothStores {
			floors = append(floors, floor{cell{name, sender}, m, b, limit, cell{of, sender}})
		}
	}
	return floors
}

// judge returns the floor's row, or nil if a figure that it needs was not measured.
func (f floor) judge(medians map[cell]figures) []string {
	value, measured := medians[f.cell][f.Metric]
	wanted := fmt.Sprintf("%s %s %g", f.Metric.Name, f.Bound, f.Limit)
	if f.Of.Case != "" {
		value, measured = medians[f.cell].ratio(f.Metric, medians[f.Of])
		wanted += fmt.Sprintf(" × `%s` on %s", f.Of.Case, f.Of.Sender)
	}
	if !measured {
		return nil
	}
	holds := "yes"
	if f.Bound == atLeast && value < f.Limit || f.Bound == atMost && value > f.Limit {
		holds = "**NO**"
	}
	return []string{"`" + f.Case + "`", f.Sender, wanted, fmt.Sprintf("%.2f", value), holds}
}

func (p plan) report(out io.Writer, medians map[cell]figures) {
	against := p.Against
	if against == "" {
		against = "`" + p.Cases[0].Name + "` on the same store"
	}
	fmt.Fprintf(out, "\n## %s\n\n%s Ratios are to %s.\n", p.Name, p.About, against)
	for _, metrics := range p.Tables {
		header := []string{"Case", "Sender"}
		for _, m := range metrics {
			header = append(header, m.Name)
		}
		var rows [][]string
		for _, c := range p.cells {
			rows = append(rows, p.row(c, metrics, medians))
		}
		printTable(out, header, rows)
	}
	var verdicts [][]string
	for _, f := range p.Floors {
		if row := f.judge(medians); row != nil {
			verdicts = append(verdicts, row)
		}
	}
	if verdicts != nil {
		printTable(out, []string{"Case", "Sender", "Floor", "Measured", "Holds"}, verdicts)
	}
}

func (p plan) row(c cell, metrics []metric, medians map[cell]figures) []string {
	base := cell{p.Cases[0].Name, c.Sender}
	if p.Against != "" {
		base = cell{c.Case, p.Against}
	}
	row := []string{fmt.Sprintf("`%s`: %s", c.Case, p.scenario(c.Case).About), c.Sender}
	for _, m := range metrics {
		text := medians[c].text(m)
		if ratio, ok := medians[c].ratio(m, medians[base]); ok && m.Compared && c != base {
			text += fmt.Sprintf(" (%.2f×)", ratio)
		}
		row = append(row, text)
	}
	return row
}

func printTable(out io.Writer, header []string, rows [][]string) {
	fmt.Fprintf(out, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Fprintf(out, "| %s |\n", strings.Join(row, " | "))
	}
}
