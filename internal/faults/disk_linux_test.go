package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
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
func fileSizeLimit(t *testing.T, pids func() []int) disk {
	prlimit := testenv.Need(t, "prlimit")
	var limited []int
	set := func(size string) (failures error) {
		for _, pid := range limited {
			proc := fmt.Sprint("/proc/", pid)
			var owner unix.Stat_t
			if unix.Stat(proc, &owner) != nil {
				continue // It has ended meanwhile.
			}
			cmd := exec.Command(prlimit, fmt.Sprint("--pid=", pid), "--fsize="+size+":")
			if os.Geteuid() == 0 { // In a container, root may change only its own user's limits.
				cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
			}
			if output, err := cmd.CombinedOutput(); err != nil && unix.Stat(proc, &owner) == nil {
				failures = errors.Join(failures, fmt.Errorf("%w: %s", err, output))
			}
		}
		return failures
	}
	return disk{
		method: "RLIMIT_FSIZE",
		fill: func() error {
			// A try that failed may have limited some already.
			if limited = append(limited, pids()...); len(limited) == 0 {
				return errors.New("no process is running")
			}
			return set("0")
		},
		free: func() error {
			defer func() { limited = nil }()
			return set("unlimited")
		},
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
	rows, err := db.sql.Query(`SELECT pid FROM pg_stat_activity`) //nolint:rowserrcheck // EachRow does
	if err != nil || store.EachRow(rows, func(row store.Row) error {
		pids = append(pids, 0)
		return row.Scan(&pids[len(pids)-1])
	}) != nil {
		return nil
	}
	return pids
}
