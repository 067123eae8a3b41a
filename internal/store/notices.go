package store

import (
	"context"
	"fmt"
	"time"
)

// The kinds of notice.
const (
	NoticeFailing  = "subscription.failing"
	NoticeDisabled = "subscription.disabled"
	NoticeExpired  = "delivery.expired"
	NoticeRejected = "event.rejected"
)

// Notice is something that a scope's owner should know.
type Notice struct {
	ID, Subscription      ID // a notice about no subscription has the zero id
	Scope                 string
	Kind, Reason, Message string
	MailTo                string
}

const noticeColumns = `id, subscription_id, scope, kind, reason, message, mail_to`

func (n *Notice) fields() []any {
	return []any{&n.ID, &n.Subscription, &n.Scope, &n.Kind, &n.Reason, &n.Message, &n.MailTo}
}

// InsertNotice stores a notice, and queues its mail if it has an address.
func InsertNotice(n Notice) Statement { return insertNotice(n, n.ID.String()) }

// InsertDailyNotice is InsertNotice, unless the scope had one of the kind on the topic that day.
func InsertDailyNotice(n Notice, topic string) Statement {
	return insertNotice(n, fmt.Sprintln(n.Scope, n.Kind, topic, n.ID.Time().Format(time.DateOnly)))
}

func insertNotice(n Notice, once string) Statement {
	var mailAt int64
	if n.MailTo != "" {
		mailAt = n.ID.Time().UnixMicro()
	}
	return statement(`INSERT INTO hookline.notices (`+noticeColumns+`, once, mail_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (once) DO NOTHING`, n.ID, n.Subscription, n.Scope, n.Kind, n.Reason, n.Message, n.MailTo, once, mailAt)
}

// ListNotices returns a scope's notices.
func ListNotices(ctx context.Context, c Conn, scope string, p Page, keptSince int64) ([]Notice, error) {
	return list(ctx, c, (*Notice).fields, statement(`SELECT `+noticeColumns+` FROM hookline.notices
		WHERE scope == $1 AND id < $2 AND id >= $3 ORDER BY scope DESC, id DESC LIMIT $4`, scope, p.Before, firstID(keptSince), p.Limit))
}

// NextMail returns a notice whose mail is due.
func NextMail(ctx context.Context, c Conn, now int64) (Notice, error) {
	return one(ctx, c, (*Notice).fields, statement(`SELECT `+noticeColumns+` FROM hookline.notices
		WHERE mail_at <> 0 AND mail_at <= $1 ORDER BY mail_at LIMIT 1`, now))
}

// TakeMail puts a due mail off until retryAt, so that no other node sends it, and reports whether it was due.
func TakeMail(ctx context.Context, tx Tx, notice ID, now, retryAt int64) (bool, error) {
	return exists(ctx, tx, statement(`UPDATE hookline.notices SET mail_at = $3
		WHERE id = $1 AND mail_at + 0 BETWEEN 1 AND $2 RETURNING 1`, notice, now, retryAt))
}

// EndMail stops trying a notice's mail.
func EndMail(notice ID) Statement {
	return statement(`UPDATE hookline.notices SET mail_at = 0, mail_to = '' WHERE id = $1`, notice)
}
