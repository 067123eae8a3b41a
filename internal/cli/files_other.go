//go:build !unix

package cli

import "math"

func openFileLimit() uint64 { return math.MaxUint64 }
