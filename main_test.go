package hookline_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"go.uber.org/goleak"

	"github.com/hookline/hookline/internal/pgtest"
)

// TestMain also checks that no engine of any test left a goroutine behind when it was closed.
func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run than there are cores. The command line overrides this.
	_ = flag.Set("test.parallel", "10")
	code := pgtest.Main(m)
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}
