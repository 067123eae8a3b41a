// Package plantest asks each database how it runs the statements that a busy engine sends it,
// and fails if one reads all events or all deliveries. To see the plans:
//
//	go test ./internal/plantest -v
package plantest
