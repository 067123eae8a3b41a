package servetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// The keys of every node whose settings name no others. They are no secret.
const (
	APIKey        = "servetest-operator-key-0123456789abcdef"
	EncryptionKey = "dGhpcyBrZXkgaXMgb25seSBnb29kIGZvciB0ZXN0cyE="
)

// ErrDown means that the node's process is not running.
var ErrDown = errors.New("the node is down")

// Node is a server that can be started again and again, each time on a free port. Set the
// fields before the first start. It is safe for concurrent use, but for one start at a time.
type Node struct {
	Binary string
	// Args follow "serve".
	Args []string
	// Env holds settings such as "HOOKLINE_DATA_DIR=/tmp/x"; none is inherited. Unless they say
	// otherwise, the node may send to 127.0.0.1 and verifies no subscription.
	Env []string

	process atomic.Pointer[process]
	log     transcript
}

// process is one life of a node.
type process struct {
	*os.Process
	url   atomic.Value  // a string, once it listens
	ended chan struct{} // closed once exit is set
	exit  error
}

// Start returns once the node listens; ctx bounds only the start.
func (n *Node) Start(ctx context.Context) error {
	if n.running() != nil {
		return errors.New("the node is running already")
	}
	cmd := exec.Command(n.Binary, append([]string{"serve"}, n.Args...)...)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HOOKLINE_") })
	cmd.Env = slices.Concat(inherited, []string{
		"HOOKLINE_LISTEN=127.0.0.1:0", "HOOKLINE_API_KEY=" + APIKey, "HOOKLINE_ENCRYPTION_KEY=" + EncryptionKey,
		"HOOKLINE_PRIVATE_TARGETS=127.0.0.1:1-65535", "HOOKLINE_VERIFICATION=off",
	}, n.Env)
	cmd.Stdout, cmd.Stderr = &n.log, &n.log
	address := n.log.restart()
	if err := cmd.Start(); err != nil {
		return err
	}
	p := &process{Process: cmd.Process, ended: make(chan struct{})}
	dismiss, err := IfOrphaned(`kill -KILL "$1"`, strconv.Itoa(p.Pid))
	if err != nil {
		return errors.Join(err, p.Kill(), cmd.Wait())
	}
	n.process.Store(p)
	go func() {
		p.exit = cmd.Wait()
		dismiss()
		close(p.ended)
	}()
	select {
	case address := <-address:
		p.url.Store("http://" + address)
		return nil
	case <-p.ended:
		return fmt.Errorf("hookline serve ended (%s): %s", cmd.ProcessState, n.log.latest())
	case <-ctx.Done():
		n.Kill()
		return fmt.Errorf("hookline serve did not start: %w: %s", ctx.Err(), n.log.latest())
	}
}

func (n *Node) running() *process {
	p := n.process.Load()
	if p == nil {
		return nil
	}
	select {
	case <-p.ended:
		return nil
	default:
		return p
	}
}

// URL is where the node listens, such as "http://127.0.0.1:41234", or empty while it does not.
func (n *Node) URL() (url string) {
	if p := n.running(); p != nil {
		url, _ = p.url.Load().(string)
	}
	return url
}

// PID is the process's id, or 0 while the node is down.
func (n *Node) PID() int {
	if p := n.running(); p != nil {
		return p.Pid
	}
	return 0
}

// Signal signals the process.
func (n *Node) Signal(signal os.Signal) error {
	if p := n.running(); p != nil {
		return p.Signal(signal)
	}
	return ErrDown
}

// Wait waits for the latest process to end, and gives an error unless its exit code was 0.
func (n *Node) Wait() error {
	p := n.process.Load()
	if p == nil {
		return ErrDown
	}
	<-p.ended
	return p.exit
}

// Stop sends SIGTERM and waits as [Node.Wait] does.
func (n *Node) Stop() error {
	if err := n.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return n.Wait()
}

// Kill is kill -9, and returns once the process is gone. It does nothing to a node that is down.
func (n *Node) Kill() {
	_ = n.Signal(os.Kill)
	_ = n.Wait()
}

// Log returns what all of the node's processes have printed.
func (n *Node) Log() string {
	n.log.mu.Lock()
	defer n.log.mu.Unlock()
	return n.log.text.String()
}

// listening finds the address in the line that a node logs once it serves.
var listening = regexp.MustCompile(`(?i)(?:listen|serving).*?(127\.0\.0\.1:[1-9]\d*)\D`)

// transcript gathers a node's output, and picks each new process's address from it.
type transcript struct {
	mu      sync.Mutex
	text    strings.Builder
	began   int         // where the latest process's output starts
	address chan string // nil once it is found
}

func (t *transcript) restart() (address <-chan string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.began, t.address = t.text.Len(), make(chan string, 1)
	return t.address
}

func (t *transcript) latest() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()[t.began:]
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.Write(p)
	if t.address != nil {
		if match := listening.FindStringSubmatch(t.text.String()[t.began:]); match != nil {
			t.address <- match[1]
			t.address = nil
		}
	}
	return len(p), nil
}
