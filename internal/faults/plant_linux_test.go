package faults

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/servetest"
	"github.com/hookline/hookline/internal/testenv"
)

var plantFlag = flag.Bool("plant", false, "build engines with planted bugs, and require that the suite catches them")

func TestSuiteCatchesPlantedBugs(t *testing.T) {
	if !*plantFlag {
		t.Skip("each bug takes a build and a run of its own; ask with -plant")
	}
	for _, bug := range []struct {
		name, file, right, wrong string
		breaks                   Rule
	}{
		{"a failed commit is acknowledged", "dispatch/commit.go", "w.answer(b.requests, err)", "w.answer(b.requests, nil)", Lost},
		{"an edit does not wait", "dispatch/news.go", "err == nil && !settling", "err == nil || !settling", Barrier},
		{"one attempt too many at once", "dispatch/lane.go", "l.running >= l.endpoint", "l.running > l.endpoint", Concurrency},
	} {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			planted := plant(t, bug.file, bug.right, bug.wrong)
			s := newSuite(t, onSQLite)
			s.binary = planted
			s.run()
			if cases := s.judge().Broken[bug.breaks]; len(cases) == 0 {
				t.Errorf("the rule %q held", bug.breaks)
			} else {
				t.Logf("the rule %q was broken %d times, first by %s", bug.breaks, len(cases), cases[0])
			}
		})
	}
}

// plant builds the binary with one change to a file under internal, and leaves the source as it is.
func plant(t *testing.T, file, right, wrong string) string {
	root, err := servetest.Source(t.Context())
	testenv.Check(t, err)
	dir := t.TempDir()
	original, planted, overlay := filepath.Join(root, "internal", file), filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
	source, err := os.ReadFile(original)
	testenv.Check(t, err)
	if n := strings.Count(string(source), right); n != 1 {
		t.Fatalf("%s has %q %d times, so choose another place for this bug", file, right, n)
	}
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: planted}})
	testenv.Check(t, err)
	testenv.Check(t, os.WriteFile(planted, []byte(strings.Replace(string(source), right, wrong, 1)), 0o600))
	testenv.Check(t, os.WriteFile(overlay, replacements, 0o600))
	path, err := servetest.Build(t.Context(), dir, "-overlay", overlay)
	testenv.Check(t, err)
	return path
}
