package daemon

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps the daemon off the console, and so out of reach of its Ctrl-C.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
