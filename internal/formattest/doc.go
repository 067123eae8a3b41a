// Package formattest holds Hookline to the stores that it has written. Each fixture in testdata
// is a plain SQL dump with every kind of row, beside what the engine read from it at the time.
//
// A released format's fixtures never change: a new schema is a new format, with a migration.
// To write those of the newest format:
//
//	go test ./internal/formattest -update
package formattest
