package testenv_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/hookline/hookline/internal/testenv"
)

func TestFindPrefersPathThenNewestVersion(t *testing.T) {
	const program = "tool.exe" // The suffix makes it a program on Windows too.
	root := t.TempDir()
	for _, dir := range []string{"path", "v15", "v17"} {
		testenv.Check(t, os.Mkdir(filepath.Join(root, dir), 0o755))
		testenv.Check(t, os.WriteFile(filepath.Join(root, dir, program), nil, 0o755))
	}
	for path, want := range map[string]string{"path": "path", "empty": "v17"} {
		t.Setenv("PATH", filepath.Join(root, path))
		got, err := testenv.Find(program, filepath.Join(root, "v*"))
		if err != nil || got != filepath.Join(root, want, program) {
			t.Errorf("with PATH=%s found %q, %v; want the one in %s", path, got, err, want)
		}
	}
}

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	outcome string
}

func (r *recorder) Skip(...any)  { r.outcome = "skipped" }
func (r *recorder) Fatal(...any) { r.outcome = "failed" }

func TestOnlyAMissingProgramOutsideCISkips(t *testing.T) {
	_, missing := testenv.Find("no-such-program")
	for _, c := range []struct {
		ci   string
		err  error
		want string
	}{
		{"", missing, "skipped"},
		{"true", missing, "failed"},
		{"", errors.New("broken"), "failed"},
		{"true", nil, ""},
	} {
		t.Setenv("CI", c.ci)
		r := &recorder{TB: t}
		testenv.Check(r, c.err)
		if r.outcome != c.want {
			t.Errorf("CI=%q, error %v: outcome %q, want %q", c.ci, c.err, r.outcome, c.want)
		}
	}
}
