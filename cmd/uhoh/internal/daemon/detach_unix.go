//go:build unix

package daemon

import "syscall"

// detached keeps the daemon out of the terminal's session, and so of its signals.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
