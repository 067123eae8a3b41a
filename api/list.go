package api

import "github.com/hookline/hookline"

const defaultLimit = 50

type list[T any] struct {
	Items      []T     `json:"items" nullable:"false" doc:"One page of the list."`
	NextCursor *string `json:"next_cursor" doc:"Pass it as after to get the next page. Null on the last page."`
}

// pageQuery is the input of a list with no filters.
type pageQuery struct {
	Limit int    `query:"limit" minimum:"1" maximum:"100"`
	After string `query:"after"`
}

func (q *pageQuery) page() hookline.Page { return hookline.Page{After: q.After, Limit: q.Limit} }

func showList[E, T any](page hookline.List[E], show func(E) T) *reply[list[T]] {
	return &reply[list[T]]{list[T]{Items: showEach(page.Items, show), NextCursor: orNull(page.NextCursor)}}
}

// showEach never returns nil, which JSON would show as null.
func showEach[E, T any](items []E, show func(E) T) []T {
	shown := make([]T, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
