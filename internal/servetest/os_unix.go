//go:build unix

package servetest

import (
	"os/exec"
	"syscall"
)

const executableSuffix = ""

// Freeze suspends the process, as a paused virtual machine would be.
func (n *Node) Freeze() error { return n.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (n *Node) Thaw() error { return n.Signal(syscall.SIGCONT) }

// IfOrphaned has a shell run script with the arguments if this process ends before dismiss
// is called. The shell waits on a pipe, which closes however this process ends, and also
// if dismiss is dropped and collected.
func IfOrphaned(script string, args ...string) (dismiss func(), err error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", "read -r _ || { " + script + "; }", "servetest-janitor"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Out of reach of Ctrl-C.
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() {
		_, _ = pipe.Write([]byte("\n"))
		_ = cmd.Wait()
	}, cmd.Start()
}
