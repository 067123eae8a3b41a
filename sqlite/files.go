package sqlite

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/hookline/hookline/internal/seal"
	"github.com/hookline/hookline/internal/store"
)

// LockSending implements the store's database. The system drops the lock when its
// process dies, so a restart need not wait for the old lease to run out.
func (db *DB) LockSending() (sole bool, unlock func(), err error) {
	lock := flock.New(db.path + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = store.ErrBusy
	}
	return true, func() { _ = lock.Unlock() }, err
}

// StoredKey implements the store's database. The key is in a file named as the database, plus ".key".
func (db *DB) StoredKey() (string, error) {
	path := db.path + ".key"
	key, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		if err := writeOnce(path, seal.NewKey()+"\n"); err != nil {
			return "", err
		}
		key, err = os.ReadFile(path)
	}
	return string(key), err
}

// writeOnce makes a file appear whole and on disk, unless another process makes it first.
func writeOnce(path, content string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return syncFile(path)
}
