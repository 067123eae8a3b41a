// Package manualtest holds the manual's examples to the code. Its Go snippets are
// excerpts of snippets_test.go, and its SQL, catalogue, filters and templates are run.
package manualtest
