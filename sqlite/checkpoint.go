package sqlite

import (
	"context"
	"time"

	"github.com/hookline/hookline/internal/loop"
	"github.com/hookline/hookline/internal/store"
)

const (
	// The write-ahead log is moved into the database at shortLog pages, as commits are quicker in a file that
	// no longer grows. Under load it may reach longLog, so that a page that many commits change is moved once.
	shortLog, longLog = 500, 6000
	logAge            = 500 * time.Millisecond
	passes            = 4
)

// checkpoints moves the log into the database beside the writer, which SQLite's own
// checkpoints stall for the whole copy and sync. Those remain as a backstop, so errors are dropped.
func (db *DB) checkpoints(ctx context.Context) {
	s := &session{pool: db.pool, setUp: "PRAGMA busy_timeout = 50"}
	defer s.close()
	var moved time.Time
	for rest := time.Duration(0); loop.Sleep(ctx, time.Hour, db.committed) && loop.Sleep(ctx, rest, nil); {
		if rest = 20 * time.Millisecond; s.connect(ctx) != nil {
			continue
		}
		if pages, _ := s.checkpoint(ctx, "NOOP"); pages < shortLog || pages < longLog && time.Since(moved) < logAge {
			continue
		}
		// Only a pass that no commit overtakes syncs the database, and each is shorter than the last.
		for range passes {
			s.checkpoint(ctx, "PASSIVE")
		}
		// The log starts afresh only after a pass with no writer at all, for which little is left.
		_ = use(ctx, db.writer, func(*session) error {
			if _, blocked := s.checkpoint(ctx, "RESTART"); blocked {
				rest = time.Second // a long read, such as a backup
			}
			return nil
		})
		moved = time.Now()
	}
}

func (s *session) checkpoint(ctx context.Context, mode string) (pages int, blocked bool) {
	err := s.Run(ctx, store.Statement{SQL: "PRAGMA wal_checkpoint(" + mode + ")", Each: func(row store.Row) error {
		return row.Scan(&blocked, &pages, new(int))
	}})
	return pages, blocked || err != nil
}
