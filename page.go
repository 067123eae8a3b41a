package hookline

import (
	"cmp"
	"strings"

	"github.com/hookline/hookline/internal/store"
)

// Page asks for one page of a list. The zero value is the first 50 items.
type Page struct {
	After string // the NextCursor of the page before
	Limit int    // at most 100
}

// List is one page of a list, newest first.
type List[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor"` // empty on the last page
}

// paged reads one row more than the page holds, to know whether another follows.
func paged[R, T any](p Page, read func(store.Page) ([]R, error), show func(*R) (T, store.ID)) (list List[T], err error) {
	limit, before := cmp.Or(p.Limit, 50), store.MaxID()
	if limit < 1 || limit > 100 {
		return list, invalid("limit", "must be from 1 to 100")
	}
	if after := strings.TrimSpace(p.After); after != "" {
		if before, err = store.ParseID(after); err != nil {
			return list, invalid("after", "must be the next_cursor of an earlier page")
		}
	}
	rows, err := read(store.Page{Before: before, Limit: limit + 1})
	if err != nil {
		return list, err
	}
	list.Items = make([]T, min(len(rows), limit))
	for i := range list.Items {
		list.Items[i], before = show(&rows[i])
	}
	if len(rows) > limit {
		list.NextCursor = before.String()
	}
	return list, nil
}
