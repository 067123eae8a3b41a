package pgtest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const loopback = "127.0.0.1"

// A runner runs one program at a time, unprivileged, in a temporary directory.
// Its janitor removes both if this process dies first.
type runner struct {
	dir     string
	account account
	janitor *janitor
	cmd     *exec.Cmd // nil while nothing runs
}

func newRunner() (*runner, error) {
	account, err := unprivileged()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "hookline-pgtest-")
	if err != nil {
		return nil, err
	}
	r := &runner{dir: dir, account: account}
	if err = account.own(dir); err == nil {
		r.janitor, err = startJanitor(dir)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return r, nil
}

// run runs a program to its end.
func (r *runner) run(ctx context.Context, program string, args ...string) error {
	return r.serve(ctx, "", program, args...)
}

// serve starts a program and returns once it prints ready or, if that is empty, once
// it has ended well. Unlike a probe of the port, this cannot mistake another server
// for it. Later output is dropped: both servers ignore a closed pipe.
func (r *runner) serve(ctx context.Context, ready, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	r.account.assume(cmd)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	defer output.Close()
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	r.cmd = cmd
	r.janitor.watch(cmd.Process.Pid)

	defer context.AfterFunc(ctx, func() { interrupt(cmd.Process, os.Interrupt) })()
	log, found := readUntil(output, ready)
	if found {
		return nil
	}
	if err := r.wait(); err != nil || ready != "" {
		return fmt.Errorf("%s ended (%s): %w", filepath.Base(program), cmd.ProcessState, errors.Join(ctx.Err(), errors.New(log)))
	}
	return nil
}

// stop ends the running program, if there is one, and waits for it.
func (r *runner) stop(signal os.Signal) error {
	if r.cmd == nil {
		return nil
	}
	interrupt(r.cmd.Process, signal)
	err := r.wait()
	if _, ended := errors.AsType[*exec.ExitError](err); ended {
		return nil
	}
	return err
}

func (r *runner) wait() error {
	err := r.cmd.Wait()
	r.cmd = nil
	r.janitor.watch(0)
	return err
}

// close removes the directory. Nothing may be running.
func (r *runner) close() error {
	defer r.janitor.dismiss()
	return os.RemoveAll(r.dir)
}

// interrupt signals a process, or kills it where the system has no such signal.
func interrupt(p *os.Process, signal os.Signal) {
	if p.Signal(signal) != nil {
		_ = p.Kill()
	}
}

// readUntil reads up to the first line that holds marker; an empty one matches no line.
func readUntil(r io.Reader, marker string) (text string, found bool) {
	var lines []string
	for scanner := bufio.NewScanner(r); !found && scanner.Scan(); {
		lines = append(lines, scanner.Text())
		found = marker != "" && strings.Contains(scanner.Text(), marker)
	}
	return strings.Join(lines, "\n"), found
}

// onFreePort starts a server on a free port, and tries again if it fails, since
// another process may have taken the port in between.
func onFreePort(start func(port int) error) (port int, err error) {
	for range 3 {
		if port, err = freePort(); err != nil {
			break
		}
		if err = start(port); err == nil {
			break
		}
	}
	return port, err
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return 0, err
	}
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port()), listener.Close()
}
