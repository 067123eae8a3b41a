package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// table prints aligned columns. Cells hold other people's text, so they are made harmless.
func (p *Process) table(rows [][]string) {
	w := tabwriter.NewWriter(p.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(harmless(cell, ""), "-")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // as with all printing, there is nobody left to tell
}

type field struct{ name, value string }

// fields prints those that have a value.
func (p *Process) fields(all []field) {
	var rows [][]string
	for _, f := range all {
		if f.value != "" {
			rows = append(rows, []string{f.name + ":", f.value})
		}
	}
	p.table(rows)
}

// columns say how to print a list of T.
type columns[T any] struct {
	heading []string
	row     func(T) []string
}

func (c columns[T]) print(p *Process, items []T) {
	rows := [][]string{c.heading}
	for _, item := range items {
		rows = append(rows, c.row(item))
	}
	p.table(rows)
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// paging holds the flags of a list.
type paging struct {
	Limit int    `default:"50" help:"Most items to show."`
	All   bool   `help:"Show every item."`
	After string `placeholder:"CURSOR" help:"Start where an earlier list stopped."`
}

const maxPage = 100

type page struct {
	Items      []json.RawMessage `json:"items"`
	NextCursor *string           `json:"next_cursor"`
}

// list prints as many pages as were asked for, as one. Empty filters are left out.
func list[T any](ctx context.Context, p *Process, to connector, path string, filters map[string]string, want paging, c columns[T]) error {
	if want.Limit <= 0 {
		return usage("--limit: must be above zero")
	}
	r, err := to.connect(p)
	if err != nil {
		return err
	}
	query := url.Values{}
	for name, value := range filters {
		if value != "" {
			query.Set(name, value)
		}
	}
	if want.After != "" {
		query.Set("after", want.After)
	}
	all := page{Items: []json.RawMessage{}}
	for more := true; more; more = all.NextCursor != nil && (want.All || len(all.Items) < want.Limit) {
		size := maxPage
		if !want.All {
			size = min(size, want.Limit-len(all.Items))
		}
		query.Set("limit", strconv.Itoa(size))
		if all.NextCursor != nil {
			query.Set("after", *all.NextCursor)
		}
		next, _, err := fetch[page](ctx, r, get(path+"?"+query.Encode()))
		if err != nil {
			return err
		}
		all.Items, all.NextCursor = append(all.Items, next.Items...), next.NextCursor
	}
	if r.json {
		r.printJSON(encode(all))
		return nil
	}
	var items []T
	if err := json.Unmarshal(encode(all.Items), &items); err != nil {
		return err
	}
	if len(items) == 0 {
		fmt.Fprintln(p.Stdout, "None.")
	} else {
		c.print(p, items)
	}
	if all.NextCursor != nil {
		fmt.Fprintf(p.Stderr, "There are more: add --all, or --after %s\n", harmless(*all.NextCursor, ""))
	}
	return nil
}
