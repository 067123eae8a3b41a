// Package testenv finds the outside programs that tests run. A missing program
// skips the test on a developer's machine and fails it in CI, so a green CI run
// has skipped nothing for want of one.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// ErrMissing is wrapped by errors that mean a program is not installed.
var ErrMissing = errors.New("not installed")

// Find returns the path of a program on PATH or, failing that, in one of dirs.
// Each of dirs is a glob pattern whose last match, the newest version, wins.
func Find(program string, dirs ...string) (string, error) {
	candidates := []string{program}
	for _, pattern := range dirs {
		matches, err := filepath.Glob(pattern)
		if err != nil {
			return "", fmt.Errorf("look for %s in %s: %w", program, pattern, err)
		}
		for _, dir := range slices.Backward(matches) {
			candidates = append(candidates, filepath.Join(dir, program))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w", program, ErrMissing)
}

// Need is [Find] for a test, which it ends as [Check] does.
func Need(t testing.TB, program string, dirs ...string) string {
	t.Helper()
	path, err := Find(program, dirs...)
	Check(t, err)
	return path
}

// Check ends the test unless err is nil: as skipped if err wraps [ErrMissing]
// and the variable CI is unset, and as failed otherwise.
func Check(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case errors.Is(err, ErrMissing) && os.Getenv("CI") == "":
		t.Skip(err)
	default:
		t.Fatal(err)
	}
}
