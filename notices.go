package hookline

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/store"
)

// NoticeKind says what a notice is about. The first two are also the event types of [SystemScope].
type NoticeKind string

// The kinds of notice.
const (
	NoticeFailing  NoticeKind = store.NoticeFailing // a delivery ran out of attempts; once a day at most
	NoticeDisabled NoticeKind = store.NoticeDisabled
	NoticeExpired  NoticeKind = store.NoticeExpired  // events expired before they were sent
	NoticeRejected NoticeKind = store.NoticeRejected // the catalogue refused events that were already stored
)

// Notice is something that a scope's owner should know.
type Notice struct {
	ID             string         `json:"id"`
	Kind           NoticeKind     `json:"kind"`
	SubscriptionID string         `json:"subscription_id,omitempty"`
	Reason         DisabledReason `json:"reason,omitempty"`
	Message        string         `json:"message"`
	CreatedAt      time.Time      `json:"created_at"`
}

// ListNotices lists a scope's notices.
func (e *Engine) ListNotices(ctx context.Context, scope string, page Page) (List[Notice], error) {
	if err := e.allow(ctx, scope, ActionRead); err != nil {
		return List[Notice]{}, err
	}
	return paged(page, func(p store.Page) ([]store.Notice, error) {
		return store.ListNotices(ctx, e.node.DB, scope, p, e.node.KeptSince())
	}, func(row *store.Notice) (Notice, store.ID) {
		n := Notice{ID: row.ID.String(), Kind: NoticeKind(row.Kind), Reason: DisabledReason(row.Reason), Message: row.Message, CreatedAt: row.ID.Time()}
		if row.Subscription != (store.ID{}) {
			n.SubscriptionID = row.Subscription.String()
		}
		return n, row.ID
	})
}
