package api_test

import (
	"os"
	"testing"

	"github.com/hookline/hookline/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
