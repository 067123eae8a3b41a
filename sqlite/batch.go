package sqlite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookline/hookline/internal/store"
)

var (
	batchField = regexp.MustCompile(`batch\.\w+`)
	// A failed statement fails its transaction, so SQLite need not prepare to undo it alone.
	orFail = regexp.MustCompile(`^(INSERT|UPDATE) `)
	// plainRows matches an insert of a batch, or a look-up of its keys, which can take several rows at a time.
	plainRows = regexp.MustCompile(`(?s)^(INSERT .*|SELECT .* IN \()SELECT (.*) FROM batch(\))?$`)
	// echo asks only which rows of a batch changed something, and the count of changes says that at half the cost.
	echo = regexp.MustCompile(`RETURNING (batch\.\w+)$`)
)

// widths are how many rows such a statement takes.
var widths = [...]int{1, 4, 16}

// batchPlan runs a statement's batch row by row, as SQLite has no arrays.
type batchPlan struct {
	sql     []string // for each width that it can take
	columns []int    // of a row's parameters
	echo    int      // the column to return for a row that changed something, or -1
}

func planBatch(s store.Statement) *batchPlan {
	p := &batchPlan{echo: -1}
	column := func(field string) int {
		return slices.IndexFunc(s.Columns, func(c store.Column) bool { return "batch."+c.Name == field })
	}
	text := orFail.ReplaceAllString(translate(s.SQL), "$1 OR FAIL ")
	if m := echo.FindStringSubmatch(text); m != nil {
		text, p.echo = strings.TrimSuffix(text, m[0]), column(m[1])
	}
	text = batchField.ReplaceAllStringFunc(text, func(field string) string {
		p.columns = append(p.columns, column(field))
		return "?"
	})
	m := plainRows.FindStringSubmatch(text)
	if m == nil {
		p.sql = []string{store.BatchTable.ReplaceAllString(text, " $2")}
		return p
	}
	for _, width := range widths {
		p.sql = append(p.sql, m[1]+"VALUES "+strings.Repeat(", ("+m[2]+")", width)[2:]+m[3])
	}
	return p
}

func (s *session) runBatch(statement store.Statement) error {
	p := s.plans[statement.SQL]
	if p == nil {
		p = planBatch(statement)
		s.plans[statement.SQL] = p
	}
	each := statement.Each
	if p.echo >= 0 {
		each = nil
	}
	var args []any
	row, rows := 0, statement.Columns[0].Len
	for i, text := range slices.Backward(p.sql) {
		for width := widths[i]; row+width <= rows; row += width {
			args = args[:0]
			for r := row; r < row+width; r++ {
				for _, c := range p.columns {
					args = append(args, cell(statement.Columns[c], r))
				}
			}
			changed, err := s.execute(text, args, each)
			if err == nil && changed && p.echo >= 0 {
				err = statement.Each(echoed{cell(statement.Columns[p.echo], row)})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func cell(c store.Column, row int) any {
	switch values := c.Values.(type) {
	case []store.ID:
		return values[row][:]
	case []int64:
		return values[row]
	case []string:
		return values[row]
	default:
		return values.([][]byte)[row] //nolint:forcetypeassert // the last kind of column
	}
}

// echoed is a row of one id.
type echoed struct{ id any }

func (e echoed) Scan(dest ...any) error { return dest[0].(*store.ID).Scan(e.id) } //nolint:forcetypeassert // only ids are echoed
