package interop

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hookline/hookline/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) string { return string(must(os.ReadFile(path))) }

// workspace is a temporary folder to run programs in.
type workspace struct {
	t   *testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace { return workspace{t, t.TempDir()} }

func (w workspace) withPackages() workspace {
	w.t.Helper()
	modules := must(filepath.Abs("node_modules"))
	if _, err := os.Stat(modules); err != nil {
		testenv.Check(w.t, fmt.Errorf(`the npm packages are %w: run "npm ci" in internal/interop`, testenv.ErrMissing))
	}
	testenv.Check(w.t, os.Symlink(modules, filepath.Join(w.dir, "node_modules")))
	return w
}

// write returns the file's name.
func (w workspace) write(name, text string) string {
	w.t.Helper()
	testenv.Check(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
	return name
}

func (w workspace) run(input []byte, program string, args ...string) string {
	w.t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(w.t.Context(), testenv.Need(w.t, program), args...)
	command.Dir, command.Stdin, command.Stderr = w.dir, bytes.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		w.t.Fatalf("%s %v: %v\n%s%s", program, args, err, output, &complaints)
	}
	return string(output)
}
