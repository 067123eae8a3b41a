package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hookline/hookline/internal/seal"
)

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	live, restored := serve(t, nil, "--role", "api"), t.TempDir()
	receiver, _ := live.subscribe(t)
	live.run(t, "publish", "-t", "before.backup", "-d", "{}").exits(0)
	file, keyFile := filepath.Join(restored, "hookline.db"), filepath.Join(live.env["DATA_DIR"], "hookline.db.key")
	live.run(t, "backup", file).exits(0, keyFile)
	live.run(t, "publish", "-t", "after.backup", "-d", "{}").exits(0)
	live.run(t, "backup", file).exits(exitFailed, "exists already")
	live.stop()

	key, err := os.ReadFile(keyFile)
	must(t, err)
	must(t, os.WriteFile(file+".key", key, 0o600))
	s := serve(t, env{"DATA_DIR": restored})
	contains(t, string(receiver.Next(t).Body), "before.backup")
	lacks(t, s.run(t, "events", "list").exits(0, "before.backup").output(), "after.backup")
}

func TestBackupAndRekeyCreateNoStore(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mistyped := env{"DATA_DIR": filepath.Join(dir, "data")}
	mistyped.run(t, "backup", filepath.Join(dir, "copy")).exits(exitUsage, "HOOKLINE_DATA_DIR", "no store")
	mistyped.run(t, "rekey").exits(exitUsage, "HOOKLINE_DATA_DIR", "no store")
	if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Error(files, err)
	}
}

func TestRekey(t *testing.T) {
	t.Parallel()
	first, second, third := seal.NewKey(), seal.NewKey(), seal.NewKey()
	s := serve(t, env{"ENCRYPTION_KEY": first})
	_, id := s.subscribe(t)
	s.stop()
	with := func(keys string) env { return s.with(env{"ENCRYPTION_KEY": keys}) }
	lacks(t, with(second).run(t, "serve").exits(exitUsage, "HOOKLINE_ENCRYPTION_KEY", "rekey --lost").output(), second)
	with(second+","+first).run(t, "rekey").exits(0, "1 subscription ", "no other key")
	s = serve(t, with(second))
	s.run(t, "subscriptions", "test", id, "-t", "a").exits(0)
	s.stop()

	with(third).run(t, "rekey").exits(exitUsage, "does not fit")
	with(third).run(t, "rekey", "--lost").exits(0, "No key given opens 1 subscription")
	s = serve(t, with(third))
	s.run(t, "subscriptions", "test", id, "-t", "a").exits(exitFailed, "secret_unavailable")
	s.run(t, "subscriptions", "rotate", id).exits(0)
	s.run(t, "subscriptions", "test", id, "-t", "a").exits(0)
}
