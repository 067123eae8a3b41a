package pgtest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"github.com/hookline/hookline/internal/testenv"
)

// Options configure a cluster. The zero value gives a temporary one with
// PostgreSQL's default durability and room for 400 connections.
type Options struct {
	// Dir is a data directory that outlives the cluster; one from an earlier run is
	// reused. Under root, the user "nobody" is given it and must be able to reach it.
	Dir string
	// Settings are server parameters such as "shared_buffers=1GB".
	Settings []string
}

// Cluster is a PostgreSQL server on a loopback port. It is safe for concurrent use.
type Cluster struct {
	mu       sync.Mutex
	runner   *runner
	bin      string
	data     string
	port     int
	settings []string
}

// Start creates a cluster and returns once it accepts connections; ctx bounds only
// the start. If PostgreSQL is not installed, the error wraps [testenv.ErrMissing].
func Start(ctx context.Context, options Options) (*Cluster, error) {
	bin, err := findBinaries(ctx)
	if err != nil {
		return nil, err
	}
	r, err := newRunner()
	if err != nil {
		return nil, err
	}
	c := &Cluster{runner: r, bin: bin, settings: options.Settings}
	if err = c.initialise(ctx, cmp.Or(options.Dir, filepath.Join(r.dir, "data"))); err == nil {
		c.port, err = onFreePort(func(port int) error { return c.serve(ctx, port) })
	}
	if err != nil {
		return nil, errors.Join(err, r.close())
	}
	return c, nil
}

// URL is the superuser's URL for the database "postgres". Restarts do not change it.
func (c *Cluster) URL() string {
	return fmt.Sprintf("postgres://postgres@%s:%d/postgres?sslmode=disable", loopback, c.port)
}

// CreateDatabase makes an empty database and returns its URL.
func (c *Cluster) CreateDatabase(ctx context.Context) (string, error) {
	database, _, err := CreateDatabase(ctx, c.URL())
	return database, err
}

// Stop disconnects all clients and shuts down cleanly. A stopped cluster stays so.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.runner.stop(syscall.SIGINT)
}

// Crash shuts down without a checkpoint, so the next start recovers from the log.
func (c *Cluster) Crash() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.runner.stop(syscall.SIGQUIT)
}

// Restart stops the cluster if it is running, and returns once it accepts
// connections again on the same port.
func (c *Cluster) Restart(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.runner.stop(syscall.SIGINT); err != nil {
		return err
	}
	return c.serve(ctx, c.port)
}

// Close ends the cluster and removes its files, except for [Options.Dir].
func (c *Cluster) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.runner.stop(syscall.SIGQUIT), c.runner.close())
}

func (c *Cluster) initialise(ctx context.Context, dir string) (err error) {
	if c.data, err = filepath.Abs(dir); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(c.data, "PG_VERSION")); err == nil {
		return nil
	}
	if err := os.MkdirAll(c.data, 0o700); err != nil {
		return err
	}
	if err := c.runner.account.own(c.data); err != nil {
		return err
	}
	return c.runner.run(ctx, filepath.Join(c.bin, "initdb"), "--pgdata", c.data,
		"--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
}

func (c *Cluster) serve(ctx context.Context, port int) error {
	args := []string{
		"-D", c.data, "-h", loopback, "-p", strconv.Itoa(port),
		"-c", "unix_socket_directories=", "-c", "max_connections=400",
	}
	for _, setting := range c.settings {
		args = append(args, "-c", setting)
	}
	return c.runner.serve(ctx, "ready to accept connections", filepath.Join(c.bin, "postgres"), args...)
}

// findBinaries returns the directory that holds postgres and initdb.
func findBinaries(ctx context.Context) (string, error) {
	dirs := []string{
		"/usr/lib/postgresql/[1-9][0-9]/bin", // Debian
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin", // Homebrew on Intel
	}
	if dir, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil {
		dirs = append([]string{string(bytes.TrimSpace(dir))}, dirs...)
	}
	path, err := testenv.Find("postgres", dirs...)
	if err != nil {
		return "", err
	}
	path, err = filepath.EvalSymlinks(path)
	return filepath.Dir(path), err
}
