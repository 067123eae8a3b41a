//go:build unix

package pgtest_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/hookline/hookline/internal/pgtest"
	"github.com/hookline/hookline/internal/testenv"
)

func TestNothingOutlivesAKilledProcess(t *testing.T) {
	const victimVariable = "PGTEST_VICTIM"
	if os.Getenv(victimVariable) != "" {
		server := pgtest.Private(t, pgtest.Options{}).URL()
		fmt.Println(server, value(t, connect(t, server), "SHOW data_directory"))
		_, _ = io.Copy(io.Discard, os.Stdin) // Waits to be killed.
		return
	}
	pgtest.Private(t, pgtest.Options{}) // Skips wherever the victim would.

	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1")
	_, err := victim.StdinPipe()
	testenv.Check(t, err)
	output, err := victim.StdoutPipe()
	testenv.Check(t, err)
	testenv.Check(t, victim.Start())
	var server, data string
	_, err = fmt.Fscan(output, &server, &data)
	testenv.Check(t, err)
	conn := connect(t, server)

	testenv.Check(t, victim.Process.Kill())
	_ = victim.Wait()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(filepath.Dir(data)); os.IsNotExist(err) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the directory is still there")
		}
	}
	if conn.Ping(t.Context()) == nil {
		t.Error("the server is still there")
	}
}
