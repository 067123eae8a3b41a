package upkeep

import (
	"context"
	"fmt"
	"time"

	"github.com/hookline/hookline/internal/store"
)

const (
	// A mail is retried for mailFor, each time after as long as it has waited already.
	minMailWait = time.Minute
	mailFor     = 24 * time.Hour
)

// Mail is a plain-text message to a subscription's contact.
type Mail struct {
	To, Subject, Text string
}

// mail sends one mail that is due.
func (u *Upkeep) mail(ctx context.Context) error {
	now := u.Clock.Now()
	n, err := store.NextMail(ctx, u.DB, now)
	if err != nil {
		return err
	}
	age := time.UnixMicro(now).Sub(n.ID.Time())
	var taken bool
	err = u.DB.Write(ctx, store.LockWait, func(tx store.Tx) error {
		taken, err = store.TakeMail(ctx, tx, n.ID, now, now+max(age, minMailWait).Microseconds())
		return err
	})
	if err != nil || !taken {
		return err
	}
	subject := map[string]string{
		store.NoticeFailing:  "Your webhooks are failing",
		store.NoticeDisabled: "Your webhooks were turned off",
		store.NoticeExpired:  "Some of your webhooks expired",
	}[n.Kind]
	text := fmt.Sprintf("%s\n\nAccount: %s\nSubscription: %s\n", n.Message, n.Scope, n.Subscription)
	if err := u.send(ctx, Mail{To: n.MailTo, Subject: subject, Text: text}); err != nil {
		u.Log.Warn("a notice could not be mailed", "notice", n.ID, "will_retry", age < mailFor, "error", err)
		if age < mailFor {
			return nil
		}
	}
	return u.Write(ctx, store.EndMail(n.ID))
}
