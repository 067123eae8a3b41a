//go:build unix

package pgtest

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"syscall"
)

// An account is the user that servers run as, since they refuse to run as root.
// The zero value is the current user.
type account struct{ credential *syscall.Credential }

func unprivileged() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return account{}, err
	}
	var uid, gid int64 // Negative on macOS.
	_, err = fmt.Sscan(nobody.Uid+" "+nobody.Gid, &uid, &gid)
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, err
}

func (a account) own(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Chown(path, int(a.credential.Uid), int(a.credential.Gid))
}

func (a account) assume(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
}

// A janitor is a shell that reads process ids from a pipe. The pipe closes however
// this process ends; the shell then stops the last one named and removes a directory.
type janitor struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

const janitorScript = `
pid=0
while read -r line; do pid=$line; done
if [ "$pid" != 0 ] && kill -INT "$pid"; then
	tries=100
	while kill -0 "$pid" && [ $((tries -= 1)) != 0 ]; do sleep 0.1; done
fi
rm -rf "$1"`

func startJanitor(dir string) (*janitor, error) {
	cmd := exec.Command("/bin/sh", "-c", janitorScript, "pgtest-janitor", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Out of reach of Ctrl-C.
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{cmd, pipe}, cmd.Start()
}

// watch names the process to stop, or none with 0.
func (j *janitor) watch(pid int) { _, _ = fmt.Fprintln(j.pipe, pid) }

func (j *janitor) dismiss() {
	_ = j.pipe.Close()
	_ = j.cmd.Wait()
}
