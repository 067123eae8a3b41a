package hookline

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/hookline/hookline/internal/seal"
	"github.com/hookline/hookline/internal/store"
)

// keyCheck names a sealed value by which a node knows that its key fits the store.
const keyCheck = "key_check"

func newKeyCheck(keys *seal.Keyring) string {
	return base64.StdEncoding.EncodeToString(keys.Seal(nil, keyCheck))
}

func checkEncryptionKey(ctx context.Context, db Database, keys *seal.Keyring) error {
	var check string
	err := write(ctx, db, func(tx store.Tx) (err error) {
		if err = tx.Run(ctx, store.InitMeta(keyCheck, newKeyCheck(keys))); err == nil {
			check, err = store.Meta(ctx, tx, keyCheck, "")
		}
		return err
	})
	if err != nil {
		return err
	}
	sealed, err := base64.StdEncoding.DecodeString(check)
	if err == nil {
		_, err = keys.Open(sealed, keyCheck)
	}
	if err != nil {
		return invalid("encryption_key", "does not fit this store. Use the key that sealed it, alone or after a new key and a comma. "+
			"If that key is lost, run `hookline rekey --lost`, rotate every subscription's secret, and give its headers and its URL's query again")
	}
	return nil
}

// Rekeyed counts the subscriptions that [Rekey] went through.
type Rekeyed struct {
	Resealed int `json:"resealed"`
	// Unreadable ones send nothing until their secret is rotated, or the key that sealed them is back in the list.
	Unreadable int `json:"unreadable"`
}

// Rekey seals every subscription under the first key of a comma-separated list, after which the
// others can be dropped. Nodes may keep running, once they all have the same list.
// With lost, it accepts that no key fits the store, and leaves what it cannot open as it is.
func Rekey(ctx context.Context, db Database, encryptionKey string, lost bool) (done Rekeyed, err error) {
	keys, err := keyring(db, encryptionKey)
	if err != nil {
		return done, err
	}
	if err := store.Migrate(ctx, db); err != nil {
		return done, err
	}
	if err := checkEncryptionKey(ctx, db, keys); err != nil && !lost {
		return done, err
	}
	for page := (store.Page{Before: store.MaxID(), Limit: 100}); ; {
		rows, err := store.ListSubscriptions(ctx, db, store.SubscriptionFilter{}, page)
		if err != nil {
			return done, err
		}
		if len(rows) == 0 {
			return done, write(ctx, db, deferring(store.SetMeta(keyCheck, newKeyCheck(keys))))
		}
		before := done
		err = write(ctx, db, func(tx store.Tx) error {
			done = before
			return reseal(ctx, tx, keys, rows, &done)
		})
		if err != nil {
			return before, err
		}
		page.Before = rows[len(rows)-1].ID
	}
}

func reseal(ctx context.Context, tx store.Tx, keys *seal.Keyring, rows []store.Subscription, done *Rekeyed) error {
	for i := range rows {
		if err := tx.Run(ctx, store.TouchScope(rows[i].Scope)); err != nil {
			return err
		}
		row, err := store.LockSubscription(ctx, tx, rows[i].Scope, rows[i].ID)
		if errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		secrets, secretsErr := row.OpenSecrets(keys)
		if secretsErr == nil {
			row.SealSecrets(keys, secrets)
		}
		private, privateErr := row.OpenPrivate(keys)
		if privateErr == nil {
			row.SealPrivate(keys, private)
		}
		if tx.Defer(store.SaveSubscription(&row)); secretsErr == nil && privateErr == nil {
			done.Resealed++
		} else {
			done.Unreadable++
		}
	}
	return nil
}
