package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/servetest"
)

// A lab is what all runs share.
type lab struct {
	options
	cleanUps
	dir          string
	certificate  tls.Certificate
	cluster      *pgtest.Cluster  // nil if no run needs one
	postmaster   int              // the cluster's process id
	seedReceiver *httptest.Server // outlives runs, as seeded stores do
	kept         map[cell]*storage
	runs         int
}

// cleanUps releases things in the reverse of the order in which they were taken.
type cleanUps []func() error

func (c *cleanUps) onClose(release func() error) { *c = append(*c, release) }

func (c *cleanUps) close() (err error) {
	for _, release := range slices.Backward(*c) {
		err = errors.Join(err, release())
	}
	*c = nil
	return err
}

func openLab(ctx context.Context, o options, withPostgres bool) (*lab, error) {
	l := &lab{options: o, kept: map[cell]*storage{}}
	if err := l.prepare(ctx, withPostgres); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

func (l *lab) prepare(ctx context.Context, withPostgres bool) (err error) {
	if l.dir, err = os.MkdirTemp("", "hookline-bench-"); err != nil {
		return err
	}
	l.onClose(func() error { return os.RemoveAll(l.dir) })
	if l.binary == "" {
		if l.binary, err = servetest.Build(ctx, l.dir, "-buildvcs=auto"); err != nil {
			return err
		}
	}
	if l.certificate, err = newCertificate(l.certificateFile()); err != nil {
		return err
	}
	l.seedReceiver = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == deadPath {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	l.onClose(func() error { l.seedReceiver.Close(); return nil })
	if !withPostgres {
		return nil
	}
	if l.cluster, err = pgtest.Start(ctx, pgtest.Options{}); err != nil {
		return err
	}
	l.onClose(l.cluster.Close)
	l.postmaster, err = queryOne[int](ctx, "pgx", l.cluster.URL(), `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int`)
	return err
}

func (l *lab) certificateFile() string { return filepath.Join(l.dir, "ca.pem") }

// describe prints the hardware, the versions and the flags.
func (l *lab) describe(ctx context.Context, out io.Writer) error {
	hardware := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := proc.CPUInfo(); err == nil && len(cpus) > 0 {
			hardware += ", " + cpus[0].ModelName
		}
		if memory, err := proc.Meminfo(); err == nil && memory.MemTotalBytes != nil {
			hardware += fmt.Sprintf(", %.0f GiB", float64(*memory.MemTotalBytes)/(1<<30))
		}
	}
	version, err := exec.CommandContext(ctx, l.binary, "--version").Output()
	if err != nil {
		return fmt.Errorf("%s --version: %w", l.binary, err)
	}
	versions := []string{strings.TrimSpace(string(version)), runtime.Version()}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "modernc.org/sqlite" || module.Path == "github.com/riverqueue/river" {
				versions = append(versions, module.Path+" "+module.Version)
			}
		}
	}
	if l.cluster != nil {
		server, err := queryOne[string](ctx, "pgx", l.cluster.URL(), "SELECT current_setting('server_version')")
		if err != nil {
			return err
		}
		versions = append(versions, "PostgreSQL "+server)
	}
	fmt.Fprintf(out, "# Hookline benchmark\n\n- Hardware, shared by senders, storage, load and receiver: %s\n- Versions: %s\n"+
		"- Medians of %d rounds of %v at scale %g, with fsync on\n", hardware, strings.Join(versions, ", "), l.rounds, l.duration, l.scale)
	if l.scale != 1 {
		fmt.Fprintln(out, "- Cases are described at full size; their seeded rows, hung neighbours and long durations were scaled")
	}
	if s := l.shape; s.Scopes+s.Fanout+s.DataBytes+s.Publishers > 0 {
		fmt.Fprintf(out, "- Shapes overridden, where not 0: -scopes %d -fanout %d -bytes %d -publishers %d\n", s.Scopes, s.Fanout, s.DataBytes, s.Publishers)
	}
	return nil
}
