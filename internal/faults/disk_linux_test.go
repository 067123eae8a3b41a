package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/internal/store"
	"github.com/hookline/hookline/internal/testenv"
)

// disk is a way to make a store's writes fail that leaves the machine's own disk alone.
type disk struct {
	method     string
	fill, free func() error
}

// tmpfs returns a directory on a file system of its own, which fills by shrinking to what
// it holds. Where mounting is not permitted, it returns zero values.
func tmpfs(t *testing.T, size int64) (string, disk) {
	dir, err := os.MkdirTemp("", "hookline-tmpfs-") //nolint:usetesting // PostgreSQL's user must be able to reach it
	testenv.Check(t, err)
	t.Cleanup(func() { _ = os.Remove(dir) })
	mount := func(flags uintptr, size int64) error {
		return unix.Mount("tmpfs", dir, "tmpfs", flags, fmt.Sprint("mode=755,size=", size))
	}
	if err := mount(0, size); errors.Is(err, os.ErrPermission) {
		return "", disk{}
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	dismiss, err := servetest.IfOrphaned(`umount -l "$1" && rmdir "$1"`, dir)
	testenv.Check(t, err)
	t.Cleanup(dismiss)
	return filepath.Join(dir, "data"), disk{
		method: "tmpfs",
		fill: func() error {
			var fs unix.Statfs_t
			if err := unix.Statfs(dir, &fs); err != nil {
				return err
			}
			return mount(unix.MS_REMOUNT, int64(fs.Blocks-fs.Bfree)*int64(os.Getpagesize()))
		},
		free: func() error { return mount(unix.MS_REMOUNT, size) },
	}
}

// fileSizeLimit makes every write to a file fail in the processes. Unlike a full tmpfs, it also
// stops SQLite from reusing the room in its log, so that even a short fault is felt.
func fileSizeLimit(pids func() []int) disk {
	var limited []int
	set := func(size func(unix.Rlimit) uint64) (failures error) {
		for _, pid := range limited {
			var limit unix.Rlimit
			err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &limit)
			if limit.Cur = size(limit); err == nil {
				err = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
			}
			if !errors.Is(err, unix.ESRCH) { // It has ended meanwhile.
				failures = errors.Join(failures, err)
			}
		}
		return failures
	}
	return disk{
		method: "RLIMIT_FSIZE",
		fill: func() error {
			if limited = pids(); len(limited) == 0 {
				return errors.New("no process is running")
			}
			return set(func(unix.Rlimit) uint64 { return 0 })
		},
		free: func() error { return set(func(limit unix.Rlimit) uint64 { return limit.Max }) },
	}
}

func (r *rig) nodePIDs() (pids []int) {
	for _, n := range r.nodes {
		if pid := n.PID(); pid != 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// serverPIDs lists the workers of a PostgreSQL cluster that the test started.
func (db *database) serverPIDs() (pids []int) {
	rows, err := db.sql.Query(`SELECT pid FROM pg_stat_activity`) //nolint:rowserrcheck,sqlclosecheck // EachRow does both
	if err != nil || store.EachRow(rows, func(row store.Row) error {
		pids = append(pids, 0)
		return row.Scan(&pids[len(pids)-1])
	}) != nil {
		return nil
	}
	return pids
}
