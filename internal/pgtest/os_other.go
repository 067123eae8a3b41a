//go:build !unix

package pgtest

import "os/exec"

// Outside Unix, servers run as the current user and only Close removes them.
type (
	account struct{}
	janitor struct{}
)

func unprivileged() (account, error) { return account{}, nil }
func (account) own(string) error     { return nil }
func (account) assume(*exec.Cmd)     {}

func startJanitor(string) (*janitor, error) { return &janitor{}, nil }
func (*janitor) watch(int)                  {}
func (*janitor) dismiss()                   {}
