// Package servetest builds the hookline binary, and starts, signals and calls real
// "hookline serve" processes on loopback. On Unix none outlives the calling process,
// however that ends.
package servetest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const module = "github.com/hookline/hookline"

// Build compiles the binary into dir as it is released, whatever GOFLAGS says, and returns its path.
// The flags go to "go build".
func Build(ctx context.Context, dir string, flags ...string) (string, error) {
	source, err := Source(ctx)
	if err != nil {
		return "", err
	}
	binary, err := filepath.Abs(filepath.Join(dir, "hookline"+executableSuffix))
	if err != nil {
		return "", err
	}
	args := append([]string{"build", "-C", source, "-buildvcs=false", "-ldflags=-s -w", "-o", binary}, flags...)
	_, err = goTool(ctx, append(args, "./cmd/hookline")...)
	return binary, err
}

// Source returns the directory of Hookline's module, as the working directory's module sees it.
func Source(ctx context.Context) (string, error) {
	return goTool(ctx, "list", "-m", "-f", "{{.Dir}}", module)
}

func goTool(ctx context.Context, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOFLAGS=", "CGO_ENABLED=0"), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}
