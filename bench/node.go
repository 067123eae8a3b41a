package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hookline/hookline/internal/servetest"
)

// addNode starts one more of the sender's processes, which is stopped when the run ends.
func (r *run) addNode(ctx context.Context) (err error) {
	n := &servetest.Node{Binary: r.lab.binary, Env: []string{
		"HOOKLINE_DATA_DIR=" + r.store.dir, "HOOKLINE_DATABASE_URL=" + r.store.url, "HOOKLINE_VERIFICATION=ping",
		"HOOKLINE_PRIVATE_TARGETS=" + r.privateTargets(), "SSL_CERT_FILE=" + r.lab.certificateFile(),
	}}
	if r.Retention > 0 {
		n.Env = append(n.Env, "HOOKLINE_RETENTION="+r.Retention.String())
	}
	if r.Catalogue != "" {
		file := filepath.Join(r.store.dir, "catalogue.json")
		n.Env, err = append(n.Env, "HOOKLINE_CATALOG="+file), os.WriteFile(file, []byte(r.Catalogue), 0o600)
	}
	if r.baseline() {
		n.Env = append(n.Env, baselineVariable+"="+r.sender)
		n.Binary, err = os.Executable()
	}
	if err != nil {
		return err
	}
	r.nodes = append(r.nodes, n)
	r.onClose(func() error { return r.stopNode(n) })
	took, err := r.startNode(ctx, n)
	r.figures[startUp] = milliseconds(took)
	return err
}

// startNode returns how long the node took to answer.
func (r *run) startNode(ctx context.Context, n *servetest.Node) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, awaitTimeout)
	defer cancel()
	began := time.Now()
	if err := n.Start(ctx); err != nil {
		return 0, err
	}
	err := r.call(http.MethodGet, n.URL()+"/healthz", nil)
	return time.Since(began), err
}

// stopNode lets Hookline give up its lease, which the next run on the store would wait for, and passes on its errors.
func (r *run) stopNode(n *servetest.Node) (err error) {
	if !r.baseline() {
		defer time.AfterFunc(awaitTimeout, n.Kill).Stop()
		err = n.Stop()
	}
	n.Kill()
	for line := range strings.Lines(n.Log()) {
		if strings.Contains(line, "ERROR") || strings.Contains(line, "webhook_cleanup_deferred") {
			fmt.Fprint(os.Stderr, line)
		}
	}
	if err != nil {
		return fmt.Errorf("stop the node: %w: %.2000s", err, n.Log())
	}
	return nil
}
